#pragma once

#include <type_traits>

namespace slant::kernels::cuda {

/// Launches an operation's kernels, until one fails. It keeps their own status, because the
/// runtime's last error may be left from the caller's code.
struct Queue {
  cudaStream_t stream;
  cudaError_t status = cudaSuccess;

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), dim3 grid, unsigned threads,
              std::type_identity_t<Parameters>... arguments) {
    launch_entry(reinterpret_cast<const void*>(kernel), grid, threads, arguments...);
  }

  void clear(void* memory, std::size_t bytes) {
    if (status == cudaSuccess) status = cudaMemsetAsync(memory, 0, bytes, stream);
  }

  /// Nothing checks that the arguments fit the kernel.
  template <class... Arguments>
  void launch_entry(const void* entry, dim3 grid, unsigned threads, Arguments... arguments) {
    void* addresses[] = {static_cast<void*>(&arguments)...};
    if (status == cudaSuccess)
      status = cudaLaunchKernel(entry, grid, threads, addresses, 0, stream);
  }
};

}  // namespace slant::kernels::cuda
