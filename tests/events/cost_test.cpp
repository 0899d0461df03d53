// What the simulator counts of sums and products.
#include "events/plain.hpp"
#include "simulator/control.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

class SimulatedEvents : public testing::Test {
protected:
  void SetUp() override {
    if (!simulator::active()) GTEST_SKIP();
  }
};

TEST_F(SimulatedEvents, ASumMovesLittleMoreThanItsStreamsWhateverTheRows) {
  const Device gpu = Device::cuda();
  const auto even = [](Index) { return 16; };
  const auto skewed = [](Index row) { return row == 700 ? 20000 : 6; };
  for (const auto length : {+even, +skewed}) {
    const auto a = stream_of<double>(gpu, random_rows(2000, 50000, length, 1));
    const auto b = stream_of<double>(gpu, random_rows(2000, 50000, length, 2));
    gpu.synchronize();
    simulator::reset_counters();
    const auto c = add(a, b);
    gpu.synchronize();
    const simulator::Counters counted = simulator::counters();
    EXPECT_LE(32.0 * counted.stores.sectors, 1.08 * c.bytes());
    // The columns are read twice, and a warp's share of each array may straddle a sector.
    EXPECT_LE(32.0 * counted.loads.sectors, 1.85 * (a.bytes() + b.bytes()));
  }
}

TEST_F(SimulatedEvents, RecomputingNeverWaits) {
  const Device gpu = Device::cuda();
  const auto a = stream_of<double>(gpu, random_uneven(100, 100, 1));
  auto sum_plan = plan_add(1.0, a, 1.0, a);
  auto product_plan = plan_multiply(a, a);
  auto transpose_plan = plan_transpose(a);
  simulator::reset_counters();
  sum_plan.recompute();
  product_plan.recompute();
  transpose_plan.recompute();
  EXPECT_EQ(simulator::counters().host_waits, 0U);
  EXPECT_EQ(simulator::counters().allocations, 0U);
  gpu.synchronize();
  EXPECT_GE(simulator::counters().launches, 3U);
}

}  // namespace
}  // namespace slant::test
