// T-GMRES over a sequence of systems.
#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

constexpr Index size = 140;

Values smooth(int step) {
  Values b = Random(1).values(size);
  for (Index i = 0; i < size; ++i) {
    b[i] *= std::polar(1.0, 0.001 * step * static_cast<double>(1 + i % 7));
  }
  return b;
}

Values rough(int step) {
  return Random(step + 1).values(size);
}

/// What the last half of a run took.
struct Effort {
  int iterations = 0;
  int steps_above_first_order = 0;
  int highest_order = 0;
};

class Sequence : public DeviceTest<> {
protected:
  static constexpr Complex alpha{0, -0.03125};
  static constexpr int steps = 16;

  static LinearOperator<Complex> shifted(const Matrix<double>& matrix) {
    return LinearOperator<Complex>::shifted(1, alpha, matrix);
  }

  /// With no preconditioner, so that iterations show what a start was worth.
  TGmres<Complex> make(int history, Method method = Method::automatic) const {
    return TGmres<Complex>(
        shifted(Matrix<double>(device, narrow<double>(h))),
        {.history = history, .method = method, .preconditioner_kind = PreconditionerKind::none});
  }

  void expect_solves(const Values& b, const Values& x) const {
    EXPECT_LE(relative_residual(plus_diagonal(alpha, h, Values(size, 1)), b, x), 1.001e-10);
  }

  TGmresReport solve(TGmres<Complex>& solver, const Values& b, Vector<Complex>& x) const {
    const TGmresReport report = solver.solve(Vector<Complex>(device, b), x);
    EXPECT_EQ(report.reason, StopReason::converged);
    expect_solves(b, x.to_host());
    return report;
  }

  /// Starts each solve from the last solution.
  Effort run(TGmres<Complex>& solver, Values (*right_hand_side)(int), int count = steps) const {
    Vector<Complex> x(device, size);
    Effort effort;
    for (int step = 0; step < count; ++step) {
      const TGmresReport report = solve(solver, right_hand_side(step), x);
      EXPECT_LE(report.extrapolation_order, step + solves_before);
      if (step < count / 2) continue;
      effort.iterations += report.iterations;
      effort.steps_above_first_order += report.extrapolation_order > 1 ? 1 : 0;
      effort.highest_order = std::max(effort.highest_order, report.extrapolation_order);
    }
    return effort;
  }

  Effort run(int history, Values (*right_hand_side)(int)) const {
    TGmres<Complex> solver = make(history);
    return run(solver, right_hand_side);
  }

  Values to_host(VectorView<const Complex> view) const {
    return Vector<Complex>(device, view).to_host();
  }

  Csr h = real64.matrix(hermitian(size, 0));
  int solves_before = 0;
};

TEST_P(Sequence, ExtrapolationSavesIterationsOnASmoothOne) {
  const Effort none = run(0, smooth);
  const Effort linear = run(2, smooth);
  const Effort full = run(max_history, smooth);
  EXPECT_EQ(none.highest_order, 0);
  EXPECT_EQ(linear.highest_order, 2);
  EXPECT_GT(full.highest_order, 2);
  EXPECT_LT(linear.iterations, none.iterations);
  EXPECT_LT(full.iterations, none.iterations / 2);
}

TEST_P(Sequence, ExtrapolationAlsoServesTheFullRecurrence) {
  TGmres<Complex> solver = make(5, Method::gmres);
  EXPECT_LT(run(solver, smooth).iterations, run(0, smooth).iterations / 2);
}

TEST_P(Sequence, OrderFallsOnARoughOneAndRecovers) {
  TGmres<Complex> solver = make(5);
  const Effort before = run(solver, smooth);
  solves_before = steps;
  const Effort during = run(solver, rough);
  EXPECT_LE(during.steps_above_first_order, 1);
  EXPECT_LE(during.iterations, run(0, rough).iterations + 1);
  EXPECT_LE(run(solver, smooth, 2 * steps).iterations, 2 * before.iterations + steps);
}

TEST_P(Sequence, CallersGuessIsTakenWhenItIsTheBest) {
  TGmres<Complex> solver = make(5);
  const Csr a = plus_diagonal(alpha, h, Values(size, 1));
  for (int step = 0; step < 8; ++step) {
    Vector<Complex> x(device, rough(step));
    const TGmresReport report = solve(solver, product(a, rough(step)), x);
    if (step < 4) continue;
    EXPECT_EQ(report.extrapolation_order, 0);
    EXPECT_EQ(report.iterations, 0);
  }
}

TEST_P(Sequence, ResetForgetsThePast) {
  TGmres<Complex> used = make(5), fresh = make(5);
  run(used, smooth, 8);
  used.reset();
  Vector<Complex> x(device, size), fresh_x(device, size);
  for (int step = 0; step < 3; ++step) {
    EXPECT_EQ(solve(used, smooth(step), x).extrapolation_order,
              solve(fresh, smooth(step), fresh_x).extrapolation_order);
    EXPECT_TRUE(same(x.to_host(), fresh_x.to_host()));
  }
}

TEST_P(Sequence, MatrixMayChangeInPlaceOrBeSwapped) {
  Matrix<double> matrix(device, narrow<double>(h));
  TGmres<Complex> solver(shifted(matrix), {.preconditioner_kind = PreconditionerKind::none});
  Vector<Complex> x(device, size);
  for (int step = 0; step < 10; ++step) {
    h.values = combine(1.001, h.values);
    // One entry leaves its mirror image behind in place, and then in a new matrix.
    const bool symmetric = step != 4 && step != 8;
    const Complex entry = h.values[1];
    if (!symmetric) h.values[1] *= 1.000001;
    if (step < 7) {
      matrix.update_values(Vector<double>(device, narrow<double>(h.values)));
    } else {
      solver.set_operator(shifted(Matrix<double>(device, narrow<double>(h))));
    }
    const TGmresReport report = solve(solver, smooth(step), x);
    EXPECT_EQ(report.short_recurrence, symmetric) << "step " << step;
    h.values[1] = entry;
    if (step >= 6) {
      EXPECT_GT(report.extrapolation_order, 1) << "step " << step;
    }
  }
}

TEST_P(Sequence, LastSolutionMayBeTheNextGuessAndRightHandSide) {
  for (const int history : {0, 1, 3}) {
    SCOPED_TRACE("history " + std::to_string(history));
    TGmres<Complex> solver = make(history);
    const Vector<Complex> first(device, smooth(0));
    EXPECT_TRUE(solver.advance(first, first).converged());
    EXPECT_TRUE(same(first.to_host(), smooth(0)));
    for (int step = 0; step < history + 2; ++step) {
      const Values b = to_host(solver.solution());
      EXPECT_TRUE(solver.advance(solver.solution(), solver.solution()).converged());
      expect_solves(b, to_host(solver.solution()));
    }
  }
}

TEST_P(Sequence, FailedSolveDoesNotSpoilTheHistory) {
  TGmres<Complex> solver = make(5);
  run(solver, smooth, 7);
  const Vector<Complex> bad(device, size, nan);
  EXPECT_EQ(solver.advance(bad, bad).reason, StopReason::not_finite);
  Vector<Complex> x(device, size);
  for (int step = 7; step < 10; ++step) solve(solver, smooth(step), x);
}

// A stale extrapolation can be far worse than the guess, and the limit leaves no time to recover.
TEST_P(Sequence, ResultAfterAJumpIsNoWorseThanTheGuess) {
  int limit = 1000;
  const Callback stop_at_limit = [&](const Progress& progress) {
    return progress.iteration >= limit ? Control::stop : Control::proceed;
  };
  TGmres<Complex> solver(
      shifted(Matrix<double>(device, narrow<double>(h))),
      {.callback = stop_at_limit, .preconditioner_kind = PreconditionerKind::none});
  run(solver, smooth, 8);
  limit = 1;
  const Csr a = plus_diagonal(alpha, h, Values(size, 1));
  const Values b = combine(1e-6, rough(3));
  Vector<Complex> x(device, size);
  const TGmresReport report = solver.solve(Vector<Complex>(device, b), x);
  const double residual = relative_residual(a, b, x.to_host());
  EXPECT_NEAR(report.relative_residual, residual, 1e-8 * residual);
  EXPECT_LE(residual, 1 + 1e-12);
}

INSTANTIATE_CASES(Solve, Sequence, both_devices);

}  // namespace
}  // namespace slant::test
