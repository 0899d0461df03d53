// What a solve costs a GPU, as the simulator counts it.
#include "core/counted.hpp"
#include "core/device_state.hpp"
#include "solve/systems.hpp"

namespace slant::test {
namespace {

class SolverCost : public Counted {
protected:
  static constexpr Index size = 200;

  LinearOperator<Complex> schroedinger(double step, Format format = Format::dia) const {
    const Matrix<double> h(device, narrow<double>(hermitian(size, 0)), {.format = format});
    return LinearOperator<Complex>::shifted(1, {0, -step}, h);
  }

  static TGmresOptions<Complex> plain(Method method) {
    return {.restart = 50, .history = 0, .method = method, .preconditioner_kind = Kind::none};
  }

  /// Compares solves 40 iterations apart, so that what a solve costs only once cancels.
  /// `waits_in_4`, those of the shorter solve, include its first residual and its last.
  void expect_cost_of_40_iterations(Method method, const LinearOperator<Complex>& a,
                                    std::uint64_t launches, std::uint64_t waits,
                                    std::uint64_t waits_in_4) const {
    SCOPED_TRACE(name_of(method));
    const auto cost_of_iterations = [&](int iterations) {
      TGmresOptions<Complex> options = plain(method);
      options.max_iterations = iterations;
      TGmres<Complex> solver(a, options);
      return cost_of([&] { EXPECT_EQ(solver.advance(b, zero).iterations, iterations); });
    };
    const simulator::Counters few = cost_of_iterations(4);
    const simulator::Counters many = cost_of_iterations(44);
    EXPECT_EQ(many.launches - few.launches, launches);
    EXPECT_EQ(many.host_waits - few.host_waits, waits);
    EXPECT_EQ(many.allocations, 0U);
    EXPECT_EQ(few.host_waits, waits_in_4);
  }

  void SetUp() override {
    Counted::SetUp();
    b = Vector<Complex>(device, Random(1).values(size));
    zero = Vector<Complex>(device, size);
  }

  Vector<Complex> b{device, 0};
  Vector<Complex> zero{device, 0};
};

// The product, the dots and the subtraction. Forming the iterate from the longer basis takes two
// more passes.
TEST_P(SolverCost, GmresIterationIsThreeLaunchesAndOneWait) {
  expect_cost_of_40_iterations(Method::gmres, schroedinger(1), 40 * 3 + 2, 40, 4 + 2);
}

TEST_P(SolverCost, GmresReadsItsBasisTwiceAnIterationAndHalfAsMuchOnceItRoundsIt) {
  constexpr Index rows = 1024;
  constexpr double restart = 32;
  const Matrix<double> a(device, narrow<double>(poisson({128, 8})), {.format = Format::dia});
  const Vector<double> rhs(device, narrow<double>(Random(1).values(rows)));
  const auto vectors_read = [&](int cycles) {
    const Workspace workspace(device);
    Gmres<double> gmres(LinearOperator<double>::shifted(-0.115, 1, a),
                        {.restart = 32, .max_iterations = 32 * cycles, .workspace = workspace});
    Vector<double> x(device, rows);
    cost_of([&] { EXPECT_EQ(gmres.solve(rhs, x).reason, StopReason::iteration_limit); });
    return static_cast<double>(simulator::traffic(workspace.buffer().data()).loads.sectors *
                               sector_bytes) /
           (rows * sizeof(double)) / restart;
  };
  // An iteration finds half of the basis there, on average, and reads about 15 other vectors.
  const double first = vectors_read(1);
  EXPECT_LE(first, restart + 16);
  EXPECT_NEAR(vectors_read(2), 2 * first, 0.1);
  device.state().machine.cache_bytes = 0;
  EXPECT_NEAR(vectors_read(2), 2 * first - restart / 2, 1);
}

TEST_P(SolverCost, ShortMethodsFuseTheirDotsIntoTheirPasses) {
  const LinearOperator<Complex> a =
      Matrix<double>(device, narrow<double>(diffusion({40, 5}, 1)), {.format = Format::dia});
  expect_cost_of_40_iterations(Method::cg, a, 40 * 2UL, 40 * 2UL, 4 * 2 + 3);
  expect_cost_of_40_iterations(Method::minres, a, 40 * 3UL, 40 * 2UL, 4 * 2 + 3);
  expect_cost_of_40_iterations(Method::bicgstab, a, 40 * 4UL, 40 * 4UL, 4 * 4 + 2);
}

// The product, its moments and the next vector. With no solve to go by, batches double.
TEST_P(SolverCost, ShortRecurrenceIterationIsThreeLaunchesAndNoWait) {
  for (const Format format : {Format::dia, Format::csr}) {
    expect_cost_of_40_iterations(Method::short_recurrence, schroedinger(1, format), 40 * 3UL, 4,
                                 1 + 2);
  }
}

// The moments and the next vector. Every fourth iteration also forms the iterate.
TEST_P(SolverCost, ShortRecurrenceOnALargeSystemWaitsOnceAnIteration) {
  device.state().machine.cache_bytes = 3 * size * sizeof(Complex) - 1;
  expect_cost_of_40_iterations(Method::short_recurrence, schroedinger(1), 40 * 2 + 10, 40, 4 + 2);
}

// Beside the iterations, there are two residuals and the forming of the result.
TEST_P(SolverCost, RepeatedSolveWaitsThreeTimesWhateverItsLength) {
  for (const auto& [step, least_iterations] : {std::pair{0.001, 1}, {0.1, 15}, {0.5, 60}}) {
    TGmres<Complex> solver(schroedinger(step), plain(Method::short_recurrence));
    const int iterations = solver.advance(b, zero).iterations;
    EXPECT_GE(iterations, least_iterations);
    const simulator::Counters cost =
        cost_of([&] { EXPECT_TRUE(solver.advance(b, zero).converged()); });
    EXPECT_EQ(cost.host_waits, 3U);
    EXPECT_EQ(cost.launches, 3U * iterations + 3);
    EXPECT_EQ(cost.allocations, 0U);
  }
}

TEST_P(SolverCost, IterationsQueuedPastTheEndWriteOnlyTheirProducts) {
  TGmresOptions<Complex> options = plain(Method::short_recurrence);
  const Workspace& workspace = options.workspace.emplace(device);
  const auto cost_after = [&](double earlier_step) {
    TGmres<Complex> solver(schroedinger(earlier_step), options);
    const auto solve = [&] { EXPECT_TRUE(solver.advance(b, zero).converged()); };
    solve();
    solver.set_operator(schroedinger(0.01));
    const std::uint64_t launches = cost_of(solve).launches;
    return std::pair(launches, simulator::traffic(workspace.buffer().data()).stores.sectors);
  };
  const auto [launches, sectors] = cost_after(0.01);
  const auto [more_launches, more_sectors] = cost_after(0.1);
  ASSERT_GT(more_launches, launches);
  EXPECT_EQ((more_sectors - sectors) * sector_bytes,
            (more_launches - launches) / 3 * size * sizeof(Complex));
}

TEST_P(SolverCost, NewDiagonalCostsOneLaunchAndNoWaitOfItsOwn) {
  const Csr h = with_diagonal(poisson({20, 10}, true), bump);
  Matrix<double> matrix(device, narrow<double>(h));
  const Vector<double> diagonal(device, narrow<double>(diagonal_of(h)));
  for (const Kind kind : {Kind::none, Kind::chebyshev, Kind::fft}) {
    TGmres<Complex> solver(LinearOperator<Complex>::shifted(1, {0, 0.3}, matrix),
                           {.history = 0, .preconditioner_kind = kind});
    const auto solve = [&] { EXPECT_TRUE(solver.advance(b, zero).converged()); };
    solve();
    solve();
    const simulator::Counters before = cost_of(solve);
    matrix.update_diagonal(diagonal);
    const simulator::Counters after = cost_of(solve);
    EXPECT_EQ(after.launches, before.launches + 1) << to_string(kind);
    EXPECT_EQ(after.host_waits, before.host_waits) << to_string(kind);
    EXPECT_EQ(after.allocations, 0U) << to_string(kind);
  }
}

// A stencil of fourth order has loose bounds, which take 40 products to tighten.
TEST_P(SolverCost, BoundsAreTightenedOnlyForAHardSystemAndOnceForAMatrix) {
  const Matrix<double> h(device, narrow<double>(poisson({20, 10}, true, 4)));
  const auto step = [&](double dt) { return LinearOperator<Complex>::shifted(1, {0, dt}, h); };
  TGmres<Complex> solver(step(0.1));
  const auto waits = [&](double dt) {
    return cost_of([&] { solver.set_operator(step(dt)); }).host_waits;
  };
  EXPECT_LT(waits(0.2), 10U);
  EXPECT_GT(waits(30), 40U);
  EXPECT_LT(waits(40), 20U);
}

TEST_P(SolverCost, SolversOfOneMatrixShareWhatTheyLearnOfIt) {
  const Matrix<double> h(device, narrow<double>(wide_poisson({20, 10}, false, 4)),
                         {.format = Format::dia});
  const auto step = [&](double dt) { return LinearOperator<Complex>::shifted(1, {0, dt}, h); };
  for (const Kind kind : {Kind::chebyshev, Kind::fft}) {
    const TGmres<Complex> first(step(30), {.preconditioner_kind = kind});
    const simulator::Counters cost =
        cost_of([&] { const TGmres<Complex> second(step(-40), {.preconditioner_kind = kind}); });
    // It surveys the diagonal anew as its bounds and its preconditioner are settled.
    EXPECT_LE(cost.host_waits, 3U) << to_string(kind);
    EXPECT_LE(cost.launches, 11U) << to_string(kind);
  }
}

// The survey and a residual; then for each correction a residual, and a polynomial or else the
// division and the sum beside cuFFT's launches. Only the polynomial's degree needs a wait.
TEST_P(SolverCost, SmallTimeStepTakesAFewLaunches) {
  Matrix<double> h(device, narrow<double>(wide_poisson({20, 10}, true, 4)),
                   {.format = Format::dia, .varying_diagonals = {0}});
  const Vector<double> diagonal(device, size, 6);
  for (const Kind kind : {Kind::chebyshev, Kind::fft}) {
    TGmres<Complex> solver(LinearOperator<Complex>::shifted(1, {0, -0.01}, h),
                           {.tolerance = 1e-7, .history = 0, .preconditioner_kind = kind});
    const auto solve = [&] { EXPECT_EQ(solver.advance(b, b).iterations, 1); };
    h.update_diagonal(diagonal);
    solve();
    solve();
    h.update_diagonal(diagonal);
    const simulator::Counters cost = cost_of(solve);
    EXPECT_EQ(cost.launches, kind == Kind::fft ? 5U : 4U) << to_string(kind);
    EXPECT_EQ(cost.host_waits, kind == Kind::fft ? 1U : 2U) << to_string(kind);
  }
}

INSTANTIATE_CASES(Simulated, SolverCost, only_gpu);

}  // namespace
}  // namespace slant::test
