// Runs a test on both back ends. A CUDA case has "cuda" in its name, and no other case does.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "slant/slant.hpp"

namespace slant::test {

/// Whether this back end is the GPU simulator.
bool simulated(DeviceKind kind);

/// Whether this back end runs under the simulator or a sanitizer, and so needs small inputs.
bool slow(DeviceKind kind);

Device make_device(DeviceKind kind, std::shared_ptr<Allocator> allocator = {});

/// Skips the running test if there is no such device, or fails it under SLANT_REQUIRE_CUDA=1.
void require_device(DeviceKind kind);

/// A test's parameter, or the base of one.
struct Case {
  DeviceKind kind = DeviceKind::cpu;
  std::string variant{};

  std::string name() const;
  friend std::ostream& operator<<(std::ostream& out, const Case& c) { return out << c.name(); }
};

inline const std::vector<Case> both_devices{{DeviceKind::cpu}, {DeviceKind::cuda}};
inline const std::vector<Case> only_gpu{{DeviceKind::cuda}};

template <class Parameter = Case>
class DeviceTest : public testing::TestWithParam<Parameter> {
protected:
  void SetUp() override {
    require_device(kind());
    if (!this->IsSkipped() && !this->HasFatalFailure()) device = make_device(kind());
  }

  DeviceKind kind() const { return this->GetParam().kind; }

  /// The first where the back end is slow, else the second.
  template <class T>
  T small_or_large(const T& small, const T& large) const {
    return slow(kind()) ? small : large;
  }

  Device device = Device::cpu();
};

}  // namespace slant::test

/// The area starts each case's name, which is how ctest divides them.
#define INSTANTIATE_CASES(area, suite, cases) \
  INSTANTIATE_TEST_SUITE_P(area, suite, testing::ValuesIn(cases), testing::PrintToStringParamName())
