#pragma once

#include <functional>

#include "device_array.hpp"
#include "simulator/control.hpp"

namespace slant::simulator::test {

/// For tests of the simulator itself, whose planted bugs must never reach a real GPU.
class InSimulator : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_TRUE(active()) << "run this program under slant-sim";
    reset_counters();
  }
  void TearDown() override { cudaGetLastError(); }
};

inline void expect_stops(const char* message, const std::function<void()>& work) {
  EXPECT_DEATH((work(), cudaDeviceSynchronize()), message);
}

}  // namespace slant::simulator::test

/// Expects the expression, or the work that it queues, to stop the program with the message.
#define EXPECT_STOPS(message, ...) expect_stops(message, [&] { __VA_ARGS__; })
