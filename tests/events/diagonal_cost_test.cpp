// What the simulator counts of arithmetic that stays diagonal, and such arithmetic in a graph.
#include "core/cuda_objects.hpp"
#include "events/diagonal_operands.hpp"
#include "simulator/control.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

class SimulatedDiagonals : public testing::Test {
protected:
  void SetUp() override {
    if (!simulator::active()) GTEST_SKIP();
  }

  static Matrix<double> varying(const Device& gpu, const GridStencil& grid, std::uint64_t seed) {
    return in_diagonals<double>(gpu, inexact(laplacian_on(grid), seed));
  }

  /// Returns the warp instructions for each of `events`.
  template <class Compute>
  static double cost_of(Index events, Compute compute) {
    simulator::reset_counters();
    const Matrix<double> result = compute();
    const simulator::Counters counted = simulator::counters();
    EXPECT_EQ(counted.launches, 1U);
    EXPECT_EQ(counted.host_waits, 0U);
    EXPECT_EQ(counted.stores.sectors, counted.stores.fewest_sectors);
    EXPECT_LE(counted.stores.sectors * 32, result.storage_bytes());
    EXPECT_LE(static_cast<double>(counted.loads.sectors), 1.3 * counted.loads.fewest_sectors);
    EXPECT_LE(counted.allocations, 10U);
    return static_cast<double>(counted.warp_instructions) / static_cast<double>(events);
  }
};

TEST_F(SimulatedDiagonals, AnOperationIsOneCoalescedLaunchAndNoWait) {
  const Device gpu = Device::cuda();
  for (const GridStencil& grid : {GridStencil{70, 70}, {16, 16, 16}, {12, 12, 12, true}}) {
    const Matrix<double> a = varying(gpu, grid, 1), b = varying(gpu, grid, 2);
    EXPECT_LE(cost_of(2 * a.nnz(), [&] { return add(a, b); }), 1.0);
    EXPECT_LE(cost_of(a.nnz(), [&] { return transpose(a); }), 1.4);
    EXPECT_LE(cost_of(count_products(a, b), [&] { return multiply(a, b); }), 1.45);
  }
}

TEST_F(SimulatedDiagonals, ConstantsTakeNoLaunch) {
  const Matrix<double> a = in_diagonals<double>(Device::cuda(), laplacian_on({70, 70}));
  simulator::reset_counters();
  const Matrix<double> result = evaluate(a + 0.1 * adjoint(a), {.execution = {.streams = 2}});
  EXPECT_EQ(simulator::counters().launches, 0U);
  EXPECT_EQ(simulator::counters().host_waits, 0U);
  EXPECT_EQ(result.structure().constant_diagonals, 5);
}

TEST_F(SimulatedDiagonals, RecomputingIsOnlyQueuedAfterAConstantBeginsToVary) {
  const Csr a = laplacian_on({30, 30});
  Matrix<double> matrix = in_diagonals<double>(Device::cuda(), a);
  auto product = plan_multiply(matrix, matrix);
  auto total = plan_add(1.0, product.result(), 1.0, matrix);
  EXPECT_TRUE(matrix.update_values(narrow<double>(inexact(a).values)).replanned);
  simulator::reset_counters();
  product.recompute();
  total.recompute();
  EXPECT_EQ(simulator::counters().launches, 2U);
  EXPECT_EQ(simulator::counters().host_waits, 0U);
  EXPECT_EQ(simulator::counters().allocations, 0U);
}

class DiagonalPlanInGraph : public DeviceTest<> {};

TEST_P(DiagonalPlanInGraph, FollowsAnOperandThatIsStoredAnew) {
  const Csr first = laplacian_on({30, 30});
  const CallersStream stream;
  const Device own = Device::cuda({.stream = stream});
  Matrix<double> a = in_diagonals<double>(own, first);
  auto square = plan_multiply(a, a);
  const CallersGraph graph(own.stream(), [&] { square.recompute(); });
  for (const std::uint64_t seed : {1U, 2U}) {
    const Csr next = real64.matrix(inexact(first, seed));
    a.update_values(narrow<double>(next.values));
    graph.launch();
    EXPECT_TRUE(same(csr_of(square.result()), plain_multiply(next, next)));
  }
}

INSTANTIATE_CASES(Events, DiagonalPlanInGraph, only_gpu);

}  // namespace
}  // namespace slant::test
