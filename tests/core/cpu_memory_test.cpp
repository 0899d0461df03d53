#include "core/cpu_memory.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "core/device_state.hpp"

namespace slant::test {
namespace {

using detail::huge_page;
using detail::LargeBlocks;

bool is_mapped(void* byte) {
  char* const page =
      static_cast<char*>(byte) - reinterpret_cast<std::uintptr_t>(byte) % getpagesize();
  return msync(page, 1, MS_ASYNC) == 0;
}

class IdleBlocks : public testing::Test {
protected:
  static inline std::size_t system_free = 0;

  void SetUp() override { system_free = std::size_t{1} << 40; }

  /// Holds blocks of these huge pages at once, frees them in order, and returns where they were.
  std::vector<void*> use(const std::vector<std::size_t>& sizes) {
    std::vector<void*> lent(sizes.size());
    for (std::size_t k = 0; k < sizes.size(); ++k) lent[k] = blocks.allocate(sizes[k] * huge_page);
    for (std::size_t k = 0; k < sizes.size(); ++k) blocks.deallocate(lent[k], sizes[k] * huge_page);
    return lent;
  }

  std::size_t idle_pages() const { return blocks.idle_bytes() / huge_page; }

  LargeBlocks blocks{[] { return system_free; }, {}};
};

TEST_F(IdleBlocks, ServeRequestsOfAboutTheirSize) {
  char* const first = static_cast<char*>(blocks.allocate(10 * huge_page));
  first[huge_page] = 42;
  blocks.deallocate(first, 10 * huge_page);
  EXPECT_EQ(idle_pages(), 10U);

  char* const second = static_cast<char*>(blocks.allocate(9 * huge_page));
  EXPECT_EQ(idle_pages(), 0U);
  EXPECT_EQ(first[huge_page], 42);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(second) % 64, 0U);
  EXPECT_FALSE(is_mapped(first + 10 * huge_page - 1));
  std::memset(second, 1, 9 * huge_page);
  blocks.deallocate(second, 9 * huge_page);

  use({1});
  EXPECT_EQ(idle_pages(), 10U);
}

TEST_F(IdleBlocks, RaiseThePeakByAnEighthAtMost) {
  use({4, 4, 4, 4});
  void* const larger = blocks.allocate(9 * huge_page);
  EXPECT_EQ(idle_pages(), 8U);
  blocks.deallocate(larger, 9 * huge_page);
}

TEST_F(IdleBlocks, AreBoundedAndTheOldestGoFirst) {
  const std::vector<void*> many = use(std::vector<std::size_t>(33, 1));
  EXPECT_EQ(idle_pages(), 32U);
  EXPECT_FALSE(is_mapped(many[0]));
  EXPECT_TRUE(is_mapped(many[1]));
  use({200, 201, 202, 600});
  EXPECT_EQ(idle_pages(), 403U);
}

TEST_F(IdleBlocks, GoBackAsTheSystemRunsShort) {
  use({2, 2, 2, 2, 2, 2});
  system_free = 16 * (9 * huge_page);
  const std::size_t idle = blocks.idle_bytes();
  EXPECT_EQ(blocks.available_bytes(), system_free + idle);
  EXPECT_EQ(idle_pages(), 8U);

  system_free = 16 * (5 * huge_page);
  use({2});
  EXPECT_EQ(idle_pages(), 4U);

  system_free = huge_page;
  void* const last = blocks.allocate(huge_page);
  EXPECT_EQ(idle_pages(), 0U);
  blocks.deallocate(last, huge_page);
  EXPECT_FALSE(is_mapped(last));
}

TEST_F(IdleBlocks, GoBackWhenARequestFails) {
  system_free = SIZE_MAX;
  use({2});
  EXPECT_EQ(blocks.allocate(std::size_t{1} << 62), nullptr);
  EXPECT_EQ(idle_pages(), 0U);
  EXPECT_EQ(blocks.allocate(SIZE_MAX), nullptr);
  EXPECT_EQ(blocks.allocate(SIZE_MAX - huge_page), nullptr);
}

TEST(CpuMemory, IsSharedWithLanesAndEndsWithTheDevice) {
  void* block = nullptr;
  {
    const Device device = Device::cpu();
    block = Buffer(Device(device.state().new_lane()), huge_page).data();
    EXPECT_TRUE(is_mapped(block));
    EXPECT_GE(device.state().idle_memory(), huge_page);
    EXPECT_EQ(device.memory_use().current, 0U);
  }
  EXPECT_FALSE(is_mapped(block));
}

TEST(CpuMemory, WhatOneDeviceFreedServesAnother) {
  const Device first = Device::cpu();
  const Device second = Device::cpu();
  static_cast<void>(Buffer(first, huge_page));
  const std::size_t idle = first.state().idle_memory();
  const Buffer again(second, huge_page);
  EXPECT_LT(first.state().idle_memory(), idle);
}

}  // namespace
}  // namespace slant::test
