#pragma once

#include <functional>
#include <string>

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

inline void expect_stops(const std::string& message, const std::function<void()>& work) {
  EXPECT_DEATH((work(), cudaDeviceSynchronize()), message);
}

/// Matches a finding in the kernel that `launch` starts, by a thread of a one-dimensional block.
inline std::string fault_pattern(const std::string& problem, int thread,
                                 const std::string& launch) {
  return problem + ".*in kernel [a-z:]*" + launch.substr(0, launch.find('<')) +
         "\\(.*by thread \\(" + std::to_string(thread) + ",0,0\\) of block ";
}

}  // namespace slant::simulator::test

/// Expects the expression, or the work that it queues, to stop the program with the message.
#define EXPECT_STOPS(message, ...) expect_stops(message, [&] { __VA_ARGS__; })

/// The same for a launch, whose finding must also name the kernel and the thread.
#define EXPECT_FAULT(problem, thread, ...) \
  EXPECT_STOPS(fault_pattern(problem, thread, #__VA_ARGS__), __VA_ARGS__)
