// Code that a program loads at run time.
#include <elf.h>

#include <string_view>

#include "runtime/runtime.hpp"
#include "stop.hpp"

using namespace slant::simulator;

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code,
                                cudaJitOption* /*jit_options*/, void** /*jit_values*/,
                                unsigned jit_count, cudaLibraryOption* /*library_options*/,
                                void** /*library_values*/, unsigned library_count) {
  if (library == nullptr || code == nullptr) return fail(cudaErrorInvalidValue);
  if (jit_count + library_count != 0) stop("unknown call: cudaLibraryLoadData with options");
  const std::string_view ptx = static_cast<const char*>(code);
  if (ptx.starts_with(ELFMAG)) return fail(cudaErrorNoKernelImageForDevice);

  const LockedRuntime runtime;
  if (runtime->library_fault == LibraryFault::at_load) return fail(cudaErrorUnsupportedPtxVersion);
  *library = static_cast<cudaLibrary_t>(runtime->kernels.add_library(ptx));
  ++runtime->counters.library_loads;
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  if (kernel == nullptr || name == nullptr) return fail(cudaErrorInvalidValue);
  const void* handle = LockedRuntime()->kernels.find_in_library(library, name);
  if (handle == nullptr) return fail(cudaErrorSymbolNotFound);
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(handle));
  return cudaSuccess;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  const LockedRuntime runtime;
  runtime->wait_for_device();
  runtime->kernels.remove_library(library);
  return cudaSuccess;
}
