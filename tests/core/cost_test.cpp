// What stands in for timings without a GPU: the simulator's counts of launches, waits,
// allocations and memory sectors.
#include <algorithm>
#include <numeric>

#include "core/counted.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

kgs::Options unpreconditioned(kgs::Options options) {
  options.preconditioner = kgs::Preconditioner::none;
  return options;
}

/// The loads from the largest live allocation but these, which holds a matrix's values.
simulator::Accesses value_loads(const std::vector<const void*>& vectors) {
  auto allocations = simulator::traffic_by_allocation();
  std::erase_if(allocations, [&](const simulator::AllocationTraffic& allocation) {
    return std::ranges::count(vectors, allocation.pointer) != 0;
  });
  return std::ranges::max(allocations, {}, &simulator::AllocationTraffic::bytes).traffic.loads;
}

/// The benchmarks' patterns in small. Every run of entries fills whole warps.
std::vector<NamedMatrix> benchmark_patterns() {
  constexpr Index rows = 1024;
  std::vector<Index> many(27);
  std::iota(many.begin(), many.end(), 0);
  const auto outside_the_gap = [](Index row) { return row < 160 || row >= 736; };
  return {{"5 diagonals", banded(rows, rows + 64, {0, 1, 2, 31, 64})},
          {"7 diagonals", banded(rows, rows + 200, {0, 90, 99, 100, 101, 110, 200})},
          {"27 diagonals", banded(rows, rows + 26, many)},
          {"far offsets", banded(rows, rows, {-672, -352, 0, 352, 672})},
          {"long gaps",
           from_diagonals(rows, rows + 9,
                          {{0}, {1, false, outside_the_gap}, {9, false, outside_the_gap}})}};
}

class Cost : public Counted {
protected:
  /// Each matrix value is read once and each element of y written once, in whole sectors.
  template <class M, class V>
  void expect_coalesced_product(const Csr& csr, Format format) const {
    const Matrix<M> a(device, narrow<M>(csr), {.format = format});
    const Vector<V> x(device, a.cols(), V{1});
    Vector<V> y(device, a.rows());
    const simulator::Counters cost = cost_of([&] { a.multiply(x, y); });
    EXPECT_EQ(cost.launches, 1U);
    EXPECT_EQ(cost.host_waits, 0U);
    EXPECT_EQ(cost.allocations, 0U);

    const simulator::Traffic output = simulator::traffic(y.data());
    EXPECT_EQ(output.loads.requests, 0U);
    EXPECT_EQ(output.stores.sectors, output.stores.fewest_sectors);
    EXPECT_EQ(output.stores.sectors, a.rows() * sizeof(V) / sector_bytes);

    const simulator::Accesses values = value_loads({x.data(), y.data()});
    EXPECT_EQ(values.sectors, values.fewest_sectors);
    EXPECT_EQ(values.sectors, a.nnz() * sizeof(M) / sector_bytes);
  }
};

TEST_P(Cost, ProductIsOneLaunchAtTheCoalescedMinimum) {
  for (const auto& [name, csr] : benchmark_patterns()) {
    for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2}) {
      SCOPED_TRACE(name + " in " + std::string(to_string(format)));
      expect_coalesced_product<float, float>(csr, format);
      expect_coalesced_product<double, double>(csr, format);
      expect_coalesced_product<std::complex<float>, std::complex<float>>(csr, format);
      expect_coalesced_product<Complex, Complex>(csr, format);
      expect_coalesced_product<double, Complex>(csr, format);
    }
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
    EXPECT_EQ(value_loads({x.data(), y.data()}).sectors, rows * sizeof(double) / sector_bytes);
  }
}

// This covers the fused products, Gram-Schmidt, the combinations and assembly.
TEST_P(Cost, KgsStepWritesEveryFieldAtTheCoalescedMinimum) {
  constexpr std::size_t field_bytes = sizeof(double) * 64 * 64;
  for (const kgs::Solver solver : {kgs::Solver::tgmres, kgs::Solver::gmres}) {
    kgs::Simulation simulation(
        device, unpreconditioned({.grid = {64, 64}, .tolerance = 1e-6, .solver = solver}));
    cost_of([&] { simulation.step(); });
    std::uint64_t sectors = 0;
    for (const auto& [pointer, bytes, traffic] : simulator::traffic_by_allocation()) {
      if (traffic.stores.fewest_sectors * sector_bytes < field_bytes) continue;
      EXPECT_EQ(traffic.stores.sectors, traffic.stores.fewest_sectors) << bytes << " bytes";
      sectors += traffic.stores.sectors;
    }
    EXPECT_GE(sectors * sector_bytes, 4 * field_bytes) << "psi, phi and phi_t all change";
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

TEST_P(Cost, TimeLoopAllocatesNothingAndKeepsFieldsOnTheDevice) {
  for (const kgs::Solver solver : {kgs::Solver::tgmres, kgs::Solver::gmres}) {
    kgs::Simulation simulation(
        device,
        unpreconditioned({.grid = {48, 48}, .order = 2, .tolerance = 1e-6, .solver = solver}));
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

// The steps take about 4 iterations at the first dt, and 40 at the second. The first two meet
// solvers that have nothing to go by.
TEST_P(Cost, KgsStepAddsLittleToItsIterationsAndWaitsAFewTimes) {
  for (const double dt : {0.02, 0.8}) {
    kgs::Simulation simulation(device, unpreconditioned({.grid = {24, 24}, .dt = dt}));
    simulation.step();
    simulation.step();
    for (int step = 2; step < 12; ++step) {
      SCOPED_TRACE(testing::Message() << "dt " << dt << ", step " << step);
      kgs::StepReport report;
      const simulator::Counters cost = cost_of([&] { report = simulation.step(); });
      EXPECT_LE(cost.launches, 3U * (report.psi.iterations + report.phi.iterations) + 25);
      EXPECT_LE(cost.host_waits, 8U);
      EXPECT_EQ(cost.allocations, 0U);
    }
  }
}

TEST_P(Cost, NoDeviceMemoryBypassesTheAllocator) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const std::uint64_t bytes_before = simulator::counters().live_bytes;
  const simulator::Counters cost = cost_of([&] {
    kgs::Simulation simulation(make_device(kind(), allocator), unpreconditioned({.grid = {6, 7}}));
    simulation.step();
    simulation.summary();
  });
  EXPECT_EQ(cost.peak_bytes - bytes_before, allocator->peak_bytes);
}

TEST_P(Cost, FailureOfEachRuntimeAllocationIsOutOfMemoryAndLeaksNothing) {
  const auto solve = [] {
    const Device gpu = Device::cuda();
    const Matrix<double> a(gpu, narrow<double>(hermitian(40, 100)), {.format = Format::dia});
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
