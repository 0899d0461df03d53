#include "fft/cufft_plan.hpp"

#include <vector>

#include "core/cuda_call.hpp"
#include "core/late_library.hpp"
#include "fft/back_ends.hpp"

namespace slant::detail {
namespace {

struct Cufft {
  LateLibrary library{"cuFFT", fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR)};
  decltype(&cufftCreate) create = SLANT_FIND(library, cufftCreate);
  decltype(&cufftSetAutoAllocation) set_allocation = SLANT_FIND(library, cufftSetAutoAllocation);
  decltype(&cufftMakePlanMany64) make_plan = SLANT_FIND(library, cufftMakePlanMany64);
  decltype(&cufftSetStream) set_stream = SLANT_FIND(library, cufftSetStream);
  decltype(&cufftSetWorkArea) set_work_area = SLANT_FIND(library, cufftSetWorkArea);
  decltype(&cufftExecC2C) execute = SLANT_FIND(library, cufftExecC2C);
  decltype(&cufftDestroy) destroy = SLANT_FIND(library, cufftDestroy);
};

const Cufft& cufft() {
  static const Cufft functions;
  return functions;
}

void check_cufft(cufftResult result, const char* doing) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_ALLOC_FAILED) {
    throw OutOfMemory(fmt::format("cuFFT ran out of memory while {}", doing));
  }
  throw DeviceError(
      fmt::format("cuFFT failed with error {} while {}", static_cast<int>(result), doing));
}

}  // namespace

void open_cufft() {
  cufft();
}

CufftPlan::CufftPlan(int gpu) : gpu_(gpu), destroy_(cufft().destroy) {
  const GpuBesideCaptures current(gpu_);
  check_cufft(cufft().create(&handle_), "starting");
}

// It delegates, so that the destructor runs if planning fails.
CufftPlan::CufftPlan(const Device& device, std::span<const Index> lengths, Index batch)
    : CufftPlan(device.location().index) {
  const GpuBesideCaptures current(gpu_);
  std::vector<long long> sizes(lengths.begin(), lengths.end());
  check_cufft(cufft().set_allocation(handle_, 0), "planning");
  // Null layouts mean contiguous transforms, whatever the strides and distances.
  check_cufft(cufft().make_plan(handle_, static_cast<int>(sizes.size()), sizes.data(), nullptr, 1,
                                0, nullptr, 1, 0, CUFFT_C2C, batch, &work_bytes_),
              "planning");
  check_cufft(cufft().set_stream(handle_, device.stream()), "planning");
}

CufftPlan::~CufftPlan() {
  const GpuBesideCaptures current(gpu_);
  destroy_(handle_);
}

void CufftPlan::operator()(kernels::Complex<float>* data, int direction, void* work) const {
  const CurrentGpu current(gpu_);
  auto* const array = reinterpret_cast<cufftComplex*>(data);
  const std::scoped_lock lock(queueing_);
  if (work_bytes_ > 0) check_cufft(cufft().set_work_area(handle_, work), "transforming");
  check_cufft(cufft().execute(handle_, array, array, direction), "transforming");
}

}  // namespace slant::detail
