#include "harness/gpu.hpp"

#include "harness/launch.cuh"
#include "simulator/control.hpp"

namespace slant::bench::gpu {
namespace {

class Event {
public:
  Event() { check(cudaEventCreate(&event_), "cudaEventCreate"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  void record(const Device& device) {
    check(cudaEventRecord(event_, device.stream()), "cudaEventRecord");
  }

  double seconds_since(const Event& start) const {
    check(cudaEventSynchronize(event_), "cudaEventSynchronize");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.event_, event_), "cudaEventElapsedTime");
    return 1e-3 * milliseconds;
  }

private:
  cudaEvent_t event_ = nullptr;
};

struct CopyWord {
  const uint4* from;
  uint4* to;

  __device__ void operator()(Index word) const { to[word] = from[word]; }
};

void queue_copy(const Device& device, const void* from, void* to, std::size_t bytes,
                cudaMemcpyKind kind) {
  check(cudaMemcpyAsync(to, from, bytes, kind, device.stream()), "cudaMemcpyAsync");
}

}  // namespace

bool simulated() {
  return simulator::active();
}

std::size_t cache_bytes(const Device& device) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, device.location().index),
        "cudaDeviceGetAttribute");
  return static_cast<std::size_t>(bytes);
}

double seconds(const Device& device, const std::function<void()>& work) {
  Event start;
  Event stop;
  start.record(device);
  work();
  stop.record(device);
  return stop.seconds_since(start);
}

void upload(const Device& device, const void* from, void* to, std::size_t bytes) {
  queue_copy(device, from, to, bytes, cudaMemcpyHostToDevice);
  device.synchronize();
}

void download(const Device& device, const void* from, void* to, std::size_t bytes) {
  queue_copy(device, from, to, bytes, cudaMemcpyDeviceToHost);
  device.synchronize();
}

void copy_by_runtime(const Device& device, const void* from, void* to, std::size_t bytes) {
  queue_copy(device, from, to, bytes, cudaMemcpyDeviceToDevice);
}

void copy_by_kernel(const Device& device, const void* from, void* to, std::size_t bytes) {
  launch(device, static_cast<Index>(bytes / sizeof(uint4)),
         CopyWord{static_cast<const uint4*>(from), static_cast<uint4*>(to)});
}

}  // namespace slant::bench::gpu
