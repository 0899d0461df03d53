#include <cuda_runtime_api.h>
#include <omp.h>

#include <cstring>
#include <mutex>

#include "core/checks.hpp"
#include "core/cuda_call.hpp"
#include "core/device_state.hpp"

namespace slant {
namespace {

/// Takes the error off the runtime's record too, so that no later call is blamed for it.
bool failed(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status != cudaSuccess;
}

void check(cudaError_t status, const char* doing) {
  if (!failed(status)) return;
  const std::string message = fmt::format("CUDA failed while {}: {} ({})", doing,
                                          cudaGetErrorString(status), cudaGetErrorName(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

/// Holds the projections of GMRES at its longest restart.
constexpr std::size_t staging_bytes = 32768;

class CudaState final : public detail::DeviceState {
public:
  explicit CudaState(CudaOptions options)
      : DeviceState({DeviceKind::cuda, options.index}, options.stream, omp_get_max_threads(),
                    std::move(options.allocator)) {
    const detail::CurrentGpu gpu(location().index);
    check(cudaMallocHost(&staging_, staging_bytes), "allocating pinned memory");
  }
  CudaState(const CudaState&) = delete;
  CudaState& operator=(const CudaState&) = delete;

  ~CudaState() override {
    const detail::CurrentGpu gpu(location().index);
    failed(cudaFreeHost(staging_));
  }

  std::string description() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, location().index), "naming the GPU");
    return properties.name;
  }

  std::size_t available_memory() const override {
    const detail::CurrentGpu gpu(location().index);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measuring free memory");
    return free;
  }

  void synchronize() const override {
    const detail::CurrentGpu gpu(location().index);
    check(cudaStreamSynchronize(stream()), "waiting for the stream");
  }

  void copy(void* to, const void* from, std::size_t bytes) const override {
    if (bytes == 0 || to == from) return;
    const detail::CurrentGpu gpu(location().index);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
  }

  // A copy to pageable memory may block and still needs a wait after it; a pinned one only queues.
  void read_results(void* to, const void* from, std::size_t bytes) const override {
    if (bytes > staging_bytes) return transfer(to, from, bytes);
    const std::scoped_lock lock(staging_mutex_);
    transfer(staging_, from, bytes);
    std::memcpy(to, staging_, bytes);
  }

private:
  void* system_allocate(std::size_t bytes) override {
    const detail::CurrentGpu gpu(location().index);
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    if (failed(status) && status == cudaErrorMemoryAllocation) return nullptr;
    check(status, "allocating");
    return block;
  }

  // cudaFree waits for the work that may still use the block.
  void system_deallocate(void* block, std::size_t /*bytes*/) noexcept override {
    const detail::CurrentGpu gpu(location().index);
    failed(cudaFree(block));
  }

  void* staging_ = nullptr;
  mutable std::mutex staging_mutex_;  // Threads may share a device.
};

}  // namespace

detail::CurrentGpu::CurrentGpu(int index) noexcept {
  int current = 0;
  if (cudaGetDevice(&current) == cudaSuccess && current != index &&
      cudaSetDevice(index) == cudaSuccess) {
    previous_ = current;
  }
}

detail::CurrentGpu::~CurrentGpu() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

void detail::check_cuda(int status, const char* doing) {
  check(static_cast<cudaError_t>(status), doing);
}

void detail::check_launch(int status) {
  check_cuda(status, "launching a kernel");
}

int Device::cuda_count() noexcept {
  int count = 0;
  return failed(cudaGetDeviceCount(&count)) ? 0 : count;
}

Device Device::cuda(CudaOptions options) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); failed(status)) {
    const char* cause = status == cudaErrorInsufficientDriver
                            ? "there is no NVIDIA driver, or it is too old for CUDA 13"
                            : cudaGetErrorString(status);
    throw DeviceError(fmt::format("no CUDA GPU is available: {}; use the CPU instead", cause));
  }
  if (options.index < 0 || options.index >= count) {
    throw DeviceError(
        fmt::format("there is no CUDA GPU {}: this machine has {}", options.index, count));
  }
  return Device(std::make_shared<CudaState>(std::move(options)));
}

}  // namespace slant
