#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "harness/memory_system.hpp"
#include "harness/table.hpp"

namespace slant::bench {
namespace {

TEST(Timing, MedianAndSpreadIgnoreAnOutlier) {
  const Timing timing = summarise({1000, 9, 10, 11, 8});
  EXPECT_DOUBLE_EQ(timing.median, 10);
  EXPECT_DOUBLE_EQ(timing.spread, 0.2);
  EXPECT_DOUBLE_EQ(timing.mean, 207.6);
  EXPECT_DOUBLE_EQ(summarise({1, 2}).median, 1.5);
}

TEST(Timing, ContendersTakeTurnsAfterAWarmUp) {
  std::string order;
  time_in_turn(Device::cpu(), {[&] { order += 'a'; }, [&] { order += 'b'; }}, {.rounds = 2});
  EXPECT_EQ(order, "aabbaabbaabb");
}

TEST(Timing, ASampleOfManyCallsGivesTheTimeOfOne) {
  int calls = 0;
  const Work nap = [&] {
    ++calls;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  double timed = 0;
  const double whole = wall_seconds_of(Device::cpu(), [&] {
    timed = time_in_turn(Device::cpu(), {nap}, {.sample_seconds = 0.05}).front().median;
  });
  constexpr int untimed_calls = 3;
  EXPECT_GE(timed, 0.001);
  EXPECT_LE(timed * (calls - untimed_calls), whole);
}

TEST(CopyProbe, EveryMethodCopiesEveryByteThatItCounts) {
  for (const Device& device : {Device::cpu({.threads = 3}), Device::best()}) {
    CopyProbe probe(device, 60'000);
    EXPECT_EQ(probe.traffic(), 7 * 2 * 4096);
    EXPECT_TRUE(probe.verify()) << device.description();
  }
}

TEST(Table, SaysWhatWasNotMeasuredOrNotVerified) {
  Row row{.name = "case", .verified = true};
  row.fail("the peer broke");
  const std::string line = table_line({}, row);
  for (const char* text : {"not measured", " NO ", "the peer broke"}) {
    EXPECT_NE(line.find(text), std::string::npos) << line;
  }
}

}  // namespace
}  // namespace slant::bench
