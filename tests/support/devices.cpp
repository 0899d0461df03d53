#include "support/devices.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#ifdef SLANT_TESTS_HAVE_SIMULATOR
#include "simulator/control.hpp"
#endif

namespace slant::test {

bool simulated([[maybe_unused]] DeviceKind kind) {
#ifdef SLANT_TESTS_HAVE_SIMULATOR
  return kind == DeviceKind::cuda && simulator::active();
#else
  return false;
#endif
}

bool slow([[maybe_unused]] DeviceKind kind) {
#ifdef __SANITIZE_ADDRESS__
  return true;
#else
  return simulated(kind);
#endif
}

Device make_device(DeviceKind kind, std::shared_ptr<Allocator> allocator) {
  if (kind == DeviceKind::cpu) return Device::cpu({.allocator = std::move(allocator)});
  return Device::cuda({.allocator = std::move(allocator)});
}

void require_device(DeviceKind kind) {
  if (kind == DeviceKind::cpu || Device::cuda_count() > 0) return;
  const char* required = std::getenv("SLANT_REQUIRE_CUDA");
  if (required != nullptr && std::string_view(required) == "1") {
    FAIL() << "SLANT_REQUIRE_CUDA is set, but no GPU answers";
  }
  GTEST_SKIP() << "no GPU answers; slant-sim provides a simulated one";
}

std::string Case::name() const {
  return (kind == DeviceKind::cpu ? "cpu" : "cuda") + (variant.empty() ? "" : "_" + variant);
}

}  // namespace slant::test
