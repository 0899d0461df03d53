// What stands in for timings without a GPU: the simulator's counts of launches, waits,
// allocations and memory sectors.
#include <algorithm>

#include "simulator/control.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

constexpr std::uint64_t sector_bytes = 32;

simulator::Counters cost_of(const std::function<void()>& action) {
  simulator::reset_counters();
  action();
  return simulator::counters();
}

class Cost : public DeviceTest<> {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!HasFatalFailure() && !simulated(kind())) GTEST_SKIP() << "only the simulator counts";
  }

  /// Each matrix value is read once and each element of y written once, in whole sectors.
  template <class M, class V>
  void expect_coalesced_product(Format format) const {
    constexpr Index rows = 2048;
    const Matrix<M> a(device, narrow<M>(banded(rows, rows + 64, {0, 1, 2, 31, 64})),
                      {.format = format});
    const Vector<V> x(device, a.cols(), V{1});
    Vector<V> y(device, rows);
    const simulator::Counters cost = cost_of([&] { a.multiply(x, y); });
    EXPECT_EQ(cost.launches, 1U);
    EXPECT_EQ(cost.host_waits, 0U);
    EXPECT_EQ(cost.allocations, 0U);

    const simulator::Traffic output = simulator::traffic(y.data());
    EXPECT_EQ(output.loads.requests, 0U);
    EXPECT_EQ(output.stores.sectors, output.stores.fewest_sectors);
    EXPECT_EQ(output.stores.sectors, rows * sizeof(V) / sector_bytes);

    const simulator::Accesses values = std::ranges::max(simulator::traffic_by_allocation(), {},
                                                        &simulator::AllocationTraffic::bytes)
                                           .traffic.loads;
    EXPECT_EQ(values.sectors, values.fewest_sectors);
    EXPECT_EQ(values.sectors, 5 * rows * sizeof(M) / sector_bytes);
  }

  /// Compares solves of different lengths, so that what a solve costs only once cancels.
  template <template <class> class Solver>
  void expect_cost_per_iteration(Symmetry symmetry, std::uint64_t most_launches) const {
    const Matrix<double> h(device, narrow<double>(hermitian(200, 0)));
    const auto a = LinearOperator<Complex>::shifted(1, {0, -1}, h, symmetry);
    const Vector<Complex> b(device, Random(1).values(200));
    const auto cost_of_iterations = [&](int iterations) {
      Solver<Complex> solver(a, {.restart = 50, .max_iterations = iterations});
      Vector<Complex> x(device, 200);
      return cost_of([&] { EXPECT_EQ(solver.solve(b, x).iterations, iterations); });
    };
    const simulator::Counters few = cost_of_iterations(4);
    const simulator::Counters many = cost_of_iterations(44);
    EXPECT_LE(many.launches - few.launches, 40 * most_launches);
    EXPECT_LE(many.host_waits - few.host_waits, 40U);
    EXPECT_EQ(many.allocations, 0U);
    EXPECT_LE(few.host_waits, 4U + 2);  // The first residual and the last.
  }
};

TEST_P(Cost, ProductIsOneLaunchAtTheCoalescedMinimum) {
  for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2}) {
    SCOPED_TRACE(to_string(format));
    expect_coalesced_product<float, float>(format);
    expect_coalesced_product<double, double>(format);
    expect_coalesced_product<std::complex<float>, std::complex<float>>(format);
    expect_coalesced_product<Complex, Complex>(format);
    expect_coalesced_product<double, Complex>(format);
  }
}

TEST_P(Cost, KgsOperatorReadsOneStoredDiagonalAndYOnce) {
  for (const std::vector<Index>& grid : {std::vector<Index>{64, 64}, {16, 16, 16}}) {
    constexpr Index rows = 4096;
    const Matrix<double> h(device, kgs::laplacian({.grid = grid}), {.varying_diagonals = {0}});
    const Vector<Complex> x(device, rows, 1.0);
    Vector<Complex> y(device, rows, 1.0);
    EXPECT_EQ(cost_of([&] { h.multiply(x, y, Complex{0, 1}, Complex{2}); }).launches, 1U);

    const simulator::Traffic output = simulator::traffic(y.data());
    EXPECT_EQ(output.loads.sectors, rows * sizeof(Complex) / sector_bytes);
    EXPECT_EQ(output.stores.sectors, rows * sizeof(Complex) / sector_bytes);

    auto allocations = simulator::traffic_by_allocation();
    std::erase_if(allocations, [&](const simulator::AllocationTraffic& allocation) {
      return allocation.pointer == x.data() || allocation.pointer == y.data();
    });
    const auto values = std::ranges::max(allocations, {}, &simulator::AllocationTraffic::bytes);
    EXPECT_EQ(values.traffic.loads.sectors, rows * sizeof(double) / sector_bytes);
  }
}

TEST_P(Cost, UpdateOfAStoredDiagonalDoesNotWait) {
  Matrix<double> a(device, narrow<double>(stencil(20, 20)));
  const Vector<double> diagonal(device, 400, 1.0);
  const simulator::Counters cost = cost_of([&] { a.update_diagonal(diagonal); });
  EXPECT_LE(cost.launches, 1U);
  EXPECT_EQ(cost.host_waits, 0U);
  EXPECT_EQ(cost.allocations, 0U);
}

TEST_P(Cost, GmresIterationIsAFewLaunchesAndOneWait) {
  expect_cost_per_iteration<Gmres>(Symmetry::general, 9);
}

TEST_P(Cost, ShortRecurrenceIterationIsAFewLaunchesAndOneWait) {
  expect_cost_per_iteration<TGmres>(Symmetry::hermitian, 4);
}

TEST_P(Cost, TimeLoopAllocatesNothingAndKeepsFieldsOnTheDevice) {
  for (const kgs::Solver solver : {kgs::Solver::tgmres, kgs::Solver::gmres}) {
    kgs::Simulation simulation(device, {.grid = {48, 48}, .tolerance = 1e-6, .solver = solver});
    for (int step = 0; step < 3; ++step) {
      const simulator::Counters cost = cost_of([&] {
        simulation.step();
        simulation.invariants();
      });
      EXPECT_EQ(cost.allocations, 0U);
      EXPECT_LT(cost.bytes_to_host + cost.bytes_to_device, sizeof(double) * 48 * 48 / 2);
    }
  }
}

TEST_P(Cost, KgsStepAddsLittleToItsIterations) {
  kgs::Simulation simulation(device, {.grid = {24, 24}});
  for (int step = 0; step < 12; ++step) {
    kgs::StepReport report;
    const simulator::Counters cost = cost_of([&] { report = simulation.step(); });
    const int iterations = report.psi.iterations + report.phi.iterations;
    EXPECT_LE(cost.launches, 4U * iterations + 10) << "step " << step;
    EXPECT_LE(cost.host_waits, iterations + 4U) << "step " << step;
    EXPECT_EQ(cost.allocations, 0U) << "step " << step;
  }
}

TEST_P(Cost, NoDeviceMemoryBypassesTheAllocator) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const std::uint64_t bytes_before = simulator::counters().live_bytes;
  const simulator::Counters cost = cost_of([&] {
    kgs::Simulation simulation(make_device(kind(), allocator), {.grid = {6, 7}});
    simulation.step();
    simulation.summary();
  });
  EXPECT_EQ(cost.peak_bytes - bytes_before, allocator->peak_bytes);
}

TEST_P(Cost, FailureOfEachRuntimeAllocationIsOutOfMemoryAndLeaksNothing) {
  const auto solve = [] {
    const Device gpu = Device::cuda();
    const Matrix<double> a(gpu, narrow<double>(hermitian(40, 100)));
    Vector<double> b(gpu, 40, 1.0), x(gpu, 40);
    EXPECT_TRUE(Gmres<double>(a).solve(b, x).converged());
  };
  const simulator::Counters success = cost_of(solve);
  ASSERT_GT(success.allocations, 0U);
  for (std::uint64_t n = 1; n <= success.allocations; ++n) {
    simulator::fail_allocation(n);
    EXPECT_THROW(solve(), OutOfMemory) << "allocation " << n;
    EXPECT_EQ(simulator::counters().live_allocations, success.live_allocations);
  }
  simulator::fail_allocation(0);
  solve();
}

INSTANTIATE_CASES(Simulated, Cost, only_gpu);

}  // namespace
}  // namespace slant::test
