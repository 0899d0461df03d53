#include "fft/spectral_inverse.hpp"

#include "core/checks.hpp"
#include "fft/back_ends.hpp"

namespace slant::detail {
namespace {

/// Empty if the device has the transforms.
std::string why_no_transforms(const Device& device) {
  if (device.kind() == DeviceKind::cpu) {
#ifndef SLANT_HAS_FFTW
    return "slant was built without FFTW; install libfftw3-dev and build with -DSLANT_FFTW=ON";
#endif
  }
#ifdef SLANT_HAS_CUDA
  try {
    if (device.kind() == DeviceKind::cuda) open_cufft();
  } catch (const DeviceError& error) {
    return fmt::format("{}; install the CUDA toolkit's cuFFT", error.what());
  }
#endif
  return {};
}

}  // namespace

bool has_spectral_inverse(const Device& device) {
  return why_no_transforms(device).empty();
}

void require_spectral_inverse(const Device& device) {
  const std::string reason = why_no_transforms(device);
  require(reason.empty(), "the FFT preconditioner is not available: {}, or use Chebyshev", reason);
}

std::unique_ptr<SpectralInverse> make_spectral_inverse(
    const Device& device, [[maybe_unused]] const AxisEigenvalues& eigenvalues,
    [[maybe_unused]] bool periodic) {
  require_spectral_inverse(device);
#ifdef SLANT_HAS_FFTW
  if (device.kind() == DeviceKind::cpu) return make_fftw_inverse(device, eigenvalues, periodic);
#endif
#ifdef SLANT_HAS_CUDA
  return make_cufft_inverse(device, eigenvalues, periodic);
#else
  return nullptr;  // Not reached: such a build has transforms for no other device.
#endif
}

}  // namespace slant::detail
