// All memory comes from the device's allocator, and running out of it is survivable.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

class CustomAllocator : public DeviceTest<> {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    allocator = std::make_shared<TrackingAllocator>(device);
    device = make_device(kind(), allocator);
  }

  void TearDown() override {
    if (!allocator) return;
    EXPECT_EQ(allocator->live_bytes, 0U);
    EXPECT_EQ(device.memory_use().current, 0U);
    EXPECT_EQ(device.memory_use().peak, allocator->peak_bytes);
  }

  /// Fails the first request that `action` makes, then the second, and so on until it succeeds.
  void fail_each_request(
      const std::function<void()>& action,
      const std::function<void()>& after_failure = [] {}) const {
    const std::size_t bytes_before = allocator->live_bytes;
    for (int n = 1;; ++n) {
      SCOPED_TRACE("request " + std::to_string(n) + " fails");
      const int failing = allocator->requests + n;
      allocator->request_to_fail = failing;
      try {
        action();
        allocator->request_to_fail = 0;
        EXPECT_LT(allocator->requests, failing) << "the failure was swallowed";
        EXPECT_GT(n, 1) << "nothing was allocated";
        return;
      } catch (const OutOfMemory&) {
        ASSERT_GE(allocator->requests, failing);
        EXPECT_EQ(allocator->live_bytes, bytes_before);
        after_failure();
      }
    }
  }

  std::shared_ptr<TrackingAllocator> allocator;
  const Csr csr = real64.matrix(scrambled(stencil(9, 15)));
  const kgs::Options small_kgs{.grid = {6, 7}};
};

TEST_P(CustomAllocator, HoldsExactlyWhatAMatrixReports) {
  for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2, Format::indexbdia,
                              Format::csr, Format::sell}) {
    const Matrix<double> a(device, narrow<double>(csr), {.format = format});
    EXPECT_EQ(allocator->live_bytes, static_cast<std::size_t>(a.storage_bytes()));
    EXPECT_EQ(allocator->live_bytes, device.memory_use().current);
  }
}

TEST_P(CustomAllocator, HoldsTheFieldsOfASimulation) {
  kgs::Simulation simulation(device, small_kgs);
  simulation.step();
  EXPECT_GT(allocator->live_bytes, 32U * 6 * 7);
  EXPECT_EQ(allocator->live_bytes, device.memory_use().current);
}

TEST_P(CustomAllocator, ProductsAndSolvesAskForNothing) {
  Matrix<double> a(device, narrow<double>(hermitian(100, 30)));
  const Vector<double> b(device, 100, 1.0), diagonal(device, 100, 40.0);
  Vector<double> x(device, 100);
  Gmres<double> gmres(a, {.restart = 4});
  TGmres<double> tgmres({a, Symmetry::hermitian});
  const int requests = allocator->requests;
  a.multiply(b, x);
  EXPECT_TRUE(gmres.solve(b, x).converged());
  a.update_diagonal(diagonal);
  for (int step = 0; step < 8; ++step) EXPECT_TRUE(tgmres.solve(b, x).converged());
  EXPECT_EQ(allocator->requests, requests);
}

TEST_P(CustomAllocator, TimeLoopAsksForNothing) {
  for (const kgs::Solver solver : {kgs::Solver::tgmres, kgs::Solver::gmres}) {
    kgs::Simulation simulation(device, {.grid = {6, 7}, .solver = solver});
    const int requests = allocator->requests;
    for (int step = 0; step < 8; ++step) simulation.step();
    simulation.invariants();
    EXPECT_EQ(allocator->requests, requests);
  }
}

TEST_P(CustomAllocator, FailedConversionLeaksNothing) {
  for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2, Format::indexbdia,
                              Format::csr, Format::sell}) {
    fail_each_request([&] {
      const Matrix<double> a(device, narrow<double>(csr), {.format = format});
      EXPECT_TRUE(same(widen(a.to_csr()), canonical(csr)));
    });
  }
}

TEST_P(CustomAllocator, FailedReplanKeepsTheOldValues) {
  Matrix<double> a(device, narrow<double>(csr));
  Csr updated = csr;
  updated.values = real64.vector(Random(2).values(std::ssize(csr.values)));
  const Vector<double> values(device, narrow<double>(updated.values));
  fail_each_request([&] { EXPECT_TRUE(a.update_values(values).replanned); },
                    [&] { EXPECT_TRUE(same(widen(a.to_csr()), canonical(csr))); });
  EXPECT_TRUE(same(widen(a.to_csr()), canonical(updated)));
}

TEST_P(CustomAllocator, FailedDiagonalReplanKeepsTheOldValues) {
  const Csr constant = real64.matrix(from_diagonals(130, 130, {{0, true}, {1}}));
  Matrix<double> a(device, narrow<double>(constant));
  const std::vector<double> diagonal = narrow<double>(Random(2).values(130));
  fail_each_request([&] { EXPECT_TRUE(a.update_diagonal(diagonal).replanned); },
                    [&] { EXPECT_TRUE(same(widen(a.to_csr()), constant)); });
}

TEST_P(CustomAllocator, FailedSolverSetUpLeaksNothing) {
  // A matrix keeps what a solver has found out about it, so each try has a new one.
  const auto a = [&] {
    return Matrix<double>(device, narrow<double>(hermitian(100, 30)), {.format = Format::dia});
  };
  fail_each_request([&] { Gmres<double>{a()}; });
  fail_each_request([&] { TGmres<double>{a()}; });
}

TEST_P(CustomAllocator, SolverSurvivesAFailureToGrowItsWorkspace) {
  const Matrix<double> a(device, narrow<double>(hermitian(100, 30)));
  const Vector<double> b(device, 100, 1.0);
  Vector<double> x(device, 100);
  const Workspace workspace(device);
  Gmres<double> gmres(a, {.restart = 5, .workspace = workspace});
  allocator->request_to_fail = allocator->requests + 1;
  EXPECT_THROW(Workspace(workspace).reserve(1 << 20), OutOfMemory);
  EXPECT_TRUE(gmres.solve(b, x).converged());
}

TEST_P(CustomAllocator, FailedSimulationLeaksNothing) {
  fail_each_request([&] { kgs::Simulation(device, {.grid = {6, 7}, .format = Format::dia}); });
}

INSTANTIATE_CASES(Core, CustomAllocator, both_devices);

}  // namespace
}  // namespace slant::test
