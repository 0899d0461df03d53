// What the tests of the simulator's counts share.
#pragma once

#include <functional>

#include "simulator/control.hpp"
#include "support/devices.hpp"

namespace slant::test {

inline constexpr std::uint64_t sector_bytes = 32;

inline simulator::Counters cost_of(const std::function<void()>& action) {
  simulator::reset_counters();
  action();
  return simulator::counters();
}

class Counted : public DeviceTest<> {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!HasFatalFailure() && !simulated(kind())) GTEST_SKIP() << "only the simulator counts";
  }
};

}  // namespace slant::test
