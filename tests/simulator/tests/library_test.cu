// Code that is loaded at run time.
#include <string>

#include "in_simulator.hpp"

namespace slant::simulator::test {

constexpr const char* store_seven = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry store_seven(.param .u64 to)
{
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [to];
  cvta.to.global.u64 %rd2, %rd1;
  mov.u32 %r1, 7;
  st.global.u32 [%rd2], %r1;
  ret;
}
)";

class Libraries : public InSimulator {
protected:
  void TearDown() override {
    fail_libraries(LibraryFault::none);
    InSimulator::TearDown();
  }

  cudaError_t load(const std::string& code) {
    return cudaLibraryLoadData(&library, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  }

  void load_kernel() {
    check(load(store_seven));
    check(cudaLibraryGetKernel(&kernel, library, "store_seven"));
  }

  cudaError_t launch(int* to) const {
    void* arguments[] = {static_cast<void*>(&to)};
    return cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr);
  }

  const DeviceArray<int> value{std::vector{0}};
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
};

TEST_F(Libraries, RunPtxAfterItsTextIsGone) {
  load_kernel();
  check(launch(value.data()));
  EXPECT_EQ(value.to_host().front(), 7);
  EXPECT_EQ(counters().library_loads, 1U);
  EXPECT_EQ(counters().library_launches, 1U);
}

TEST_F(Libraries, RefuseMachineCodeAndUnknownNames) {
  EXPECT_EQ(load("\177ELF"), cudaErrorNoKernelImageForDevice);
  check(load(store_seven));
  EXPECT_EQ(cudaLibraryGetKernel(&kernel, library, "store_six"), cudaErrorSymbolNotFound);
}

TEST_F(Libraries, AreCheckedLikeOtherKernels) {
  load_kernel();
  EXPECT_STOPS("out of bounds.*store_seven", launch(value.data() + 1));
}

TEST_F(Libraries, CannotBeUsedOnceUnloaded) {
  load_kernel();
  check(cudaLibraryUnload(library));
  EXPECT_STOPS("not a kernel", launch(value.data()));
  EXPECT_STOPS("not loaded", cudaLibraryUnload(library));
}

TEST_F(Libraries, FailWhenPlanned) {
  fail_libraries(LibraryFault::at_load);
  EXPECT_EQ(load(store_seven), cudaErrorUnsupportedPtxVersion);
  fail_libraries(LibraryFault::at_first_use);
  load_kernel();
  EXPECT_EQ(launch(value.data()), cudaErrorUnsupportedPtxVersion);
}

}  // namespace slant::simulator::test
