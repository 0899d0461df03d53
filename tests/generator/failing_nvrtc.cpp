// An NVRTC of the toolkit's version that compiles nothing.
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <cstring>

namespace {

constexpr char error_log[] = "slant.cu(1): error: planted\n1 error detected";

template <class T>
nvrtcResult answer(T* result, T value) {
  *result = value;
  return NVRTC_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVRTC has its own style
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = CUDART_VERSION / 1000;
  return answer(minor, CUDART_VERSION % 1000 / 10);
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return answer(count, 1);
}

nvrtcResult nvrtcGetSupportedArchs(int* known) {
  return answer(known, 90);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* /*program*/, const char* /*source*/,
                               const char* /*name*/, int /*count*/, const char* const* /*headers*/,
                               const char* const* /*header_names*/) {
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* /*program*/) {
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram /*program*/, int /*count*/,
                                const char* const* /*options*/) {
  return NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, std::size_t* size) {
  return answer(size, sizeof(error_log));
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* log) {
  std::memcpy(log, error_log, sizeof(error_log));
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
