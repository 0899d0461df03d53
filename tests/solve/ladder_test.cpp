// The automatic choice climbs to stronger preconditioners where they pay, and only there.
#include "solve/saved_state.hpp"
#include "solve/systems.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

class Climbing : public DeviceTest<> {
protected:
  const Index side = small_or_large(12, 60);
  const Csr rough = diffusion({side, side}, 2);
  const Csr pivoted = upside_down(rough);
  const Values noise = real64.vector(Random(1).values(rough.rows));

  /// A GPU's iterations are so cheap that only their limit makes a small system climb.
  const int limit = small_or_large(60, 10000);

  Matrix<double> matrix(const Csr& a) const { return {device, narrow<double>(a)}; }
  Vector<double> vector(const Values& values) const { return {device, narrow<double>(values)}; }
  Vector<double> zero() const { return vector(Values(rough.rows)); }

  std::vector<double> solution_of(const TGmres<double>& solver) const {
    Vector<double> x = zero();
    x.assign(solver.solution());
    return x.to_host();
  }

  Solution solve(SolverSetup setup, const Values& b, Types types = real64,
                 Method method = Method::automatic) const {
    setup.kind = Kind::automatic;
    setup.max_iterations = std::min(setup.max_iterations, limit);
    return AnySolver(device, types, method, setup).solve(b);
  }
};

TEST_P(Climbing, EndsWithFactorsInEveryType) {
  for (const Types types : all_types) {
    const Solution solution = solve({.h = pivoted}, product(pivoted, noise), types);
    EXPECT_TRUE(solution.converged()) << solution.cause;
    EXPECT_EQ(solution.preconditioner, Kind::lu);
  }
}

TEST_P(Climbing, SaysWhatItTriedAndWhy) {
  const Solution solution = solve({.h = pivoted}, noise);
  ASSERT_EQ(solution.attempts.size(), 2U);
  const Attempt &refused = solution.attempts[0], &left = solution.attempts[1];
  EXPECT_EQ(refused.preconditioner, Kind::amg);
  EXPECT_TRUE(mentions(refused.outcome, {"could not be made", "diagonal"}));
  EXPECT_FALSE(refused.started);
  EXPECT_TRUE(left.started);
  EXPECT_EQ(left.method, Method::gmres);
  EXPECT_EQ(left.preconditioner, Kind::none);
  EXPECT_TRUE(mentions(left.outcome, {"too slow"}));
  EXPECT_GE(left.iteration, solution.iterations - 2);
  EXPECT_GT(left.relative_residual, 1e-10);
  EXPECT_TRUE(
      mentions(solution.choice_reason, {"gmres with the preconditioner none was too slow"}));
}

TEST_P(Climbing, ClimbsInTimeForALowLimit) {
  EXPECT_TRUE(solve({.h = pivoted, .max_iterations = 30}, noise).converged());
}

TEST_P(Climbing, GoesNoHigherThanStrongest) {
  EXPECT_EQ(solve({.h = pivoted, .strongest = Kind::ilu}, noise).preconditioner, Kind::ilu);
  const Solution held = solve({.h = pivoted, .max_iterations = 60, .strongest = Kind::amg}, noise);
  EXPECT_FALSE(held.converged());
  EXPECT_EQ(held.preconditioner, Kind::none);
  EXPECT_REFUSED(solve({.h = pivoted, .strongest = Kind::fft}, noise), "strongest is fft");
}

TEST_P(Climbing, NamedMethodIsKept) {
  const Solution solution = solve({.h = pivoted}, noise, real64, Method::bicgstab);
  EXPECT_TRUE(solution.converged());
  EXPECT_EQ(solution.method, Method::bicgstab);
  for (const Attempt& attempt : solution.attempts) EXPECT_EQ(attempt.method, Method::bicgstab);
}

TEST_P(Climbing, SingularSystemWithSolutions) {
  const Csr a = without_unknown(pivoted, 7);
  const Solution solution = solve({.h = a}, product(a, noise));
  EXPECT_TRUE(solution.converged()) << solution.cause;
}

TEST_P(Climbing, LaterSolvesStartWhereItEnded) {
  int starts = 0;
  TGmres<double> solver(
      matrix(pivoted),
      {.max_iterations = limit, .history = 0, .setup_callback = [&](const SetupProgress& now) {
         starts += now.share == 0 ? 1 : 0;
         return Control::proceed;
       }});
  EXPECT_EQ(solver.choice().preconditioner, Kind::none);
  ASSERT_TRUE(solver.advance(vector(noise), zero()).converged());
  EXPECT_EQ(solver.choice().preconditioner, Kind::lu);
  starts = 0;
  const TGmresReport again = solver.advance(vector(noise), zero());
  EXPECT_TRUE(again.converged());
  EXPECT_LE(again.iterations, 2);
  EXPECT_TRUE(again.attempts.empty());
  EXPECT_EQ(starts, 0);

  for (const double decades : {2.1, 2.11, 2.12}) {
    solver.set_operator(matrix(upside_down(diffusion({side, side}, decades))));
    EXPECT_LE(solver.advance(vector(noise), zero()).iterations, 2) << decades;
  }
  solver.set_operator(matrix(with_diagonal(rough, [](Index) { return 1e4; })));
  EXPECT_LE(solver.choice().preconditioner, Kind::jacobi);
}

TEST_P(Climbing, ToleranceOfZeroTakesJustTheIterations) {
  const Solution solution = solve({.h = pivoted, .tolerance = 0, .max_iterations = 60}, noise);
  EXPECT_EQ(solution.iterations, 60);
  EXPECT_EQ(solution.preconditioner, Kind::none);
}

TEST_P(Climbing, SystemWithNoSolutionDoesNotSpoilTheNext) {
  Csr a = without_walls(rough);
  for_each_entry(a, [](Index row, Index, Complex& value) { value *= 1 + bump(7 * row); });
  TGmres<double> solver(matrix(a), {.tolerance = 1e-8, .max_iterations = 4 * limit});
  Vector<double> x = zero();
  for (const bool has_solution : {true, false, true, true}) {
    const TGmresReport report = solver.solve(vector(has_solution ? product(a, noise) : noise), x);
    EXPECT_EQ(report.converged(), has_solution) << report.cause;
  }
}

TEST_P(Climbing, ScalesThatOverflowThePolynomialAreLeftToFactors) {
  for (int seed = 1; seed <= small_or_large(2, 30); ++seed) {
    Csr a = poisson({10, 10});
    const Values powers = real64.vector(Random(seed).values(a.rows));
    for_each_entry(a, [&](Index row, Index column, Complex& value) {
      value *=
          std::pow(10, 10 * std::real(powers[row])) * std::pow(10, 10 * std::real(powers[column]));
    });
    const Values b = product(a, real64.vector(Random(seed + 100).values(a.rows)));
    EXPECT_NE(solve({.h = a, .tolerance = 1e-8}, b).reason, StopReason::not_finite) << seed;
  }
}

TEST_P(Climbing, MatrixThatWasOnceInfiniteClimbsToo) {
  Csr broken = pivoted;
  broken.values[3] = infinity;
  Matrix<double> a = matrix(broken);
  TGmres<double> solver(a, {.max_iterations = limit});
  EXPECT_EQ(solver.advance(vector(noise), zero()).reason, StopReason::not_finite);
  a.update_values(vector(pivoted.values));
  EXPECT_TRUE(solver.advance(vector(noise), zero()).converged());
}

TEST_P(Climbing, SetUpCanBeStoppedOrMayThrow) {
  std::function<Control()> answer = [] { return Control::stop; };
  TGmres<double> solver(matrix(pivoted),
                        {.max_iterations = limit, .setup_callback = [&](const SetupProgress& now) {
                           return now.preconditioner == Kind::lu ? answer() : Control::proceed;
                         }});
  const Vector<double> b = vector(noise);
  const TGmresReport stopped = solver.advance(b, zero());
  EXPECT_EQ(stopped.reason, StopReason::cancelled);
  EXPECT_LT(stopped.relative_residual, 1);
  EXPECT_NEAR(relative_residual(pivoted, noise, widen(solution_of(solver))),
              stopped.relative_residual, 1e-9);

  answer = []() -> Control { throw InvalidArgument("mine"); };
  EXPECT_REFUSED((void)solver.advance(b, zero()), "mine");
  answer = [] { return Control::proceed; };
  EXPECT_TRUE(solver.advance(b, zero()).converged());
}

TEST_P(Climbing, SetUpStoppedOutsideASolveThrows) {
  const TGmresOptions<double> options{
      .preconditioner_kind = Kind::ilu,
      .setup_callback = [](const SetupProgress&) { return Control::stop; }};
  const std::string message =
      message_of<NumericalError>([&] { const TGmres<double> solver(matrix(rough), options); });
  EXPECT_TRUE(mentions(message, {"ilu", "cancelled"}));
}

TEST_P(Climbing, OneCallGivesTheSolversBits) {
  const Matrix<double> a = matrix(pivoted);
  const Vector<double> b = vector(noise);
  Vector<double> x = zero(), y = zero();
  SolverChoice first;
  EXPECT_TRUE(slant::solve(a, b, x, {.max_iterations = limit}, &first).converged());
  EXPECT_EQ(first.preconditioner, Kind::none);
  EXPECT_TRUE(TGmres<double>(a, {.max_iterations = limit}).solve(b, y).converged());
  EXPECT_EQ(x.to_host(), y.to_host());
  EXPECT_REFUSED((void)slant::solve(a, x, x), "overlap");
}

TEST_P(Climbing, NewValuesThatHaveNoFactorsAreNoError) {
  Matrix<double> a = matrix(pivoted);
  TGmres<double> solver(a, {.max_iterations = limit, .history = 0});
  ASSERT_TRUE(solver.advance(vector(noise), zero()).converged());
  const Csr singular = without_unknown(upside_down(diffusion({side, side}, 4)), 7);
  a.update_values(vector(singular.values));
  const TGmresReport report = solver.advance(vector(product(singular, noise)), zero());
  EXPECT_TRUE(report.converged()) << report.cause;
}

TEST_P(Climbing, RestoredSolverGoesOnWithTheSameBits) {
  Matrix<double> a = matrix(pivoted);
  const Vector<double> b = vector(noise);
  const auto step = [&](TGmres<double>& solver, int k) {
    a.update_values(vector(upside_down(diffusion({side, side}, 2 + 1e-3 * k)).values));
    EXPECT_TRUE(solver.advance(b, zero()).converged());
    return solution_of(solver);
  };
  TGmres<double> saved(a, {.max_iterations = limit});
  for (const int k : {0, 1}) step(saved, k);
  Saved state(device);
  saved.visit_state("s", state);
  TGmres<double> restored(a, {.max_iterations = limit});
  state.restores = true;
  restored.visit_state("s", state);
  EXPECT_EQ(restored.choice().preconditioner, Kind::lu);
  for (const int k : {2, 3}) EXPECT_EQ(step(saved, k), step(restored, k));
}

INSTANTIATE_CASES(Solve, Climbing, both_devices);

// These are too large for the simulator.
class SolveClimbingOnCpu : public testing::Test {
protected:
  static constexpr Index side = 300;
  Device device = Device::cpu();
  const Csr rough = diffusion({side, side}, 2);
  const Vector<double> b{device, narrow<double>(Random(1).values(rough.rows))};
  const Vector<double> zero{device, rough.rows, 0.0};

  Kind first_choice(const Csr& a) const {
    return TGmres<double>(Matrix<double>(device, narrow<double>(a))).choice().preconditioner;
  }
};

TEST_F(SolveClimbingOnCpu, StartsWithMultigridOnlyForAHardDiffusion) {
  EXPECT_EQ(first_choice(rough), Kind::amg);
  EXPECT_NE(first_choice(with_diagonal(rough, [](Index) { return 10; })), Kind::amg);
  // Like a mass matrix's, its discs reach zero.
  Csr positive = rough;
  for (Complex& value : positive.values) value = std::abs(value);
  EXPECT_NE(first_choice(positive), Kind::amg);

  Csr with_hub = rough;
  with_hub.rows = ++with_hub.cols;
  for (int column = 0; column < with_hub.cols; column += 90) {
    with_hub.columns.push_back(column);
    with_hub.values.emplace_back(column == rough.rows ? 1 : -1e-3);
  }
  with_hub.row_offsets.push_back(std::ssize(with_hub.values));
  EXPECT_NE(first_choice(with_hub), Kind::amg);
}

TEST_F(SolveClimbingOnCpu, ConvectionTakesFewVectors) {
  Csr a = rough;
  for_each_entry(a, [](Index row, Index column, Complex& value) {
    value += column == row ? 3 : column == row - 1 && row % side > 0 ? -3 : 0;
  });
  Vector<double> x(device, a.rows, 0.0);
  const TGmresReport report = solve(Matrix<double>(device, narrow<double>(a)), b, x);
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.preconditioner, Kind::amg);
  EXPECT_EQ(report.method, Method::bicgstab);
}

TEST_F(SolveClimbingOnCpu, SequenceClimbsOnceThatHasPaidAndComesDownAgain) {
  const auto shifted = [&](double shift) {
    return narrow<double>(with_diagonal(rough, [=](Index) { return shift; }));
  };
  Matrix<double> a(device, shifted(100));
  TGmres<double> solver(a, {.tolerance = 1e-2, .history = 0, .strongest = Kind::amg});
  const auto solves_until = [&](double shift, bool multigrid) {
    a.update_values(Vector<double>(device, shifted(shift).values));
    int solves = 0;
    for (; solves < 40 && (solver.choice().preconditioner == Kind::amg) != multigrid; ++solves)
      EXPECT_TRUE(solver.advance(b, zero).converged());
    return solves;
  };
  EXPECT_EQ(solves_until(100, true), 40);
  const int up = solves_until(1e-3, true);
  EXPECT_GT(up, 1);
  EXPECT_LT(up, 40);
  EXPECT_LT(solves_until(1e3, false), 40);
}

TEST_F(SolveClimbingOnCpu, RungThatDoesNotFitIsPassedOver) {
  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const Device own = Device::cpu({.allocator = allocator});
  const Matrix<double> a(own, narrow<double>(upside_down(diffusion({40, 40}, 2))));
  const Vector<double> ones(own, a.rows(), 1.0);
  TGmres<double> solver(a, {.max_iterations = 300});
  allocator->largest_block = 100'000;
  const TGmresReport report = solver.advance(ones, ones);
  EXPECT_FALSE(report.converged());
  EXPECT_EQ(report.preconditioner, Kind::none);
  EXPECT_TRUE(std::ranges::any_of(report.attempts, [](const Attempt& attempt) {
    return attempt.preconditioner == Kind::lu && mentions(attempt.outcome, {"could not be made"});
  }));
}

// A graph with no small separators fills its factors, which no forecast shows.
TEST_F(SolveClimbingOnCpu, FactorsThatOutrunTheSolveAreGivenUp) {
  constexpr Index rows = 4000;
  std::vector<Index> offsets;
  for (Index step = 1; step < rows; step *= 3) offsets.insert(offsets.end(), {-step, step + 1});
  std::ranges::sort(offsets);
  const Matrix<double> a(device, narrow<double>(real64.matrix(banded(rows, rows, offsets))));
  const Vector<double> ones(device, rows, 1.0);
  Vector<double> x(device, rows, 0.0);
  double share = 0;
  int starts = 0;
  const TGmresReport report =
      solve(a, ones, x, {.max_iterations = 500, .setup_callback = [&](const SetupProgress& now) {
                           if (now.preconditioner == Kind::amg) return Control::proceed;
                           if (now.share == 0 && ++starts > 1) return Control::stop;
                           EXPECT_GE(now.share, share);
                           share = now.share;
                           return Control::proceed;
                         }});
  EXPECT_GT(share, 0);
  EXPECT_LT(share, 1);
  ASSERT_GE(report.attempts.size(), 2U);
  EXPECT_EQ(report.attempts[1].preconditioner, Kind::lu);
  EXPECT_TRUE(mentions(report.attempts[1].outcome, {"of modelled work allowed"}));
}

}  // namespace
}  // namespace slant::test
