#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "threaded_product.hpp"

namespace slant::test {
namespace {

bool holds_in_a_child(const auto& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A hang fails the test, and leaves no process behind.
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Fork, ChildAndParentGoOnAfterAThreadedProduct) {
  const ThreadedProduct product(3);
  const auto is_right = [&] { return product.is_right(); };
  EXPECT_TRUE(is_right());
  EXPECT_TRUE(holds_in_a_child([&] { return is_right() && holds_in_a_child(is_right); }));
  EXPECT_TRUE(is_right());
}

TEST(Fork, AChildCanMultiplyAfterTheProgramsOwnRegion) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  EXPECT_EQ(threads, 2);
  EXPECT_TRUE(holds_in_a_child([] { return ThreadedProduct(2).is_right(); }));
}

TEST(Fork, AChildCanAllocateWhileAnotherThreadUsedTheDevice) {
  const Device device = Device::cpu();
  const std::jthread asking([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      static_cast<void>(device.available_memory());
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    }
  });
  for (int child = 0; child < 50; ++child)
    ASSERT_TRUE(holds_in_a_child([&] { return Buffer(device, 4 << 20).data() != nullptr; }));
}

}  // namespace
}  // namespace slant::test
