// The solvers' iterates against those of the textbook's GMRES.
#include <cmath>

#include "support/any_solver.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"

namespace slant::test {
namespace {

constexpr std::array all_methods{Method::gmres, Method::short_recurrence};

/// A Hermitian chain whose eigenvalues fill [-2, 2] densely. None converges early, which is when a
/// three-term recurrence would part from Arnoldi by rounding.
Csr chain(Index size, bool complex_couplings) {
  const Values couplings = complex_couplings ? Values{-1, {0, 1}, {0, -1}} : Values{-1};
  Csr h = banded(size, size, {-1, 0, 1});
  for_each_entry(h, [&](Index row, Index column, Complex& value) {
    const Complex coupling = couplings[std::min(row, column) % couplings.size()];
    value = column == row ? value.real() / 128 : column > row ? coupling : std::conj(coupling);
  });
  return h;
}

/// GMRES gains nothing on it until the basis spans the whole space.
Csr cyclic_shift(Index size) {
  Csr a = banded(size, size, {-1, size - 1});
  a.values.assign(size, 1);
  return a;
}

class Convergence : public DeviceTest<> {
protected:
  void expect_iterates_of_plain_gmres(Types types, Method method, SolverSetup setup) const {
    SCOPED_TRACE(types.name() + ", restart " + std::to_string(setup.restart));
    std::vector<double> residuals;
    setup.callback = [&](const Progress& progress) {
      residuals.push_back(progress.relative_residual);
      return Control::proceed;
    };
    AnySolver solver(device, types, method, setup);
    const Values b = types.vector(Random(3).values(setup.h.rows));
    const Solution solution = solver.solve(b);

    const int restart = method == Method::short_recurrence ? setup.max_iterations : setup.restart;
    const PlainSolution plain =
        plain_gmres(solver.matrix(), b, restart, solver.tolerance(), setup.max_iterations);
    ASSERT_EQ(solution.iterations, std::ssize(plain.residuals));
    ASSERT_EQ(residuals.size(), plain.residuals.size());
    const double slack = std::sqrt(types.epsilon());
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      ASSERT_NEAR(residuals[i], plain.residuals[i], slack * plain.residuals[i] + types.epsilon())
          << "iteration " << i + 1;
    }
    EXPECT_LE(max_difference(solution.x, plain.x), slack);
  }

  void expect_short_recurrence_is_gmres(Types types, Complex sigma, Complex alpha) const {
    SCOPED_TRACE(testing::Message() << sigma << " I + " << alpha << " H");
    expect_iterates_of_plain_gmres(types, Method::short_recurrence,
                                   {.h = chain(1500, types.complex_matrix),
                                    .sigma = sigma,
                                    .alpha = alpha,
                                    .restart = 5,
                                    .max_iterations = 100});
  }
};

TEST_P(Convergence, GmresMatchesTheTextbookAtAnyRestartLength) {
  for (const int restart : {1, 2, 7, 30}) {
    const SolverSetup setup{.h = nonsymmetric(150, 16), .restart = restart};
    expect_iterates_of_plain_gmres(real64, Method::gmres, setup);
    expect_iterates_of_plain_gmres(complex64, restart == 7 ? Method::automatic : Method::gmres,
                                   setup);
  }
}

TEST_P(Convergence, GmresMatchesTheTextbookOverLongCycles) {
  for (const int restart : {33, 70}) {
    const SolverSetup setup{.h = chain(300, true),
                            .sigma = {2.125, 0.03125},
                            .restart = restart,
                            .max_iterations = restart + 5};
    expect_iterates_of_plain_gmres(restart == 33 ? complex64 : real64, Method::gmres, setup);
  }
}

TEST_P(Convergence, GmresMatchesTheTextbookInSinglePrecision) {
  for (const Types types : {real32, complex32}) {
    expect_iterates_of_plain_gmres(types, Method::gmres,
                                   {.h = nonsymmetric(150, 10), .restart = 6, .max_iterations = 9});
  }
}

// Walls imposed by a penalty, as in finite elements.
TEST_P(Convergence, GmresSolvesBadlyScaledSystems) {
  for (const Types types : {real32, real64}) {
    constexpr Index size = 100;
    const double penalty = types.single ? 1e7 : 1e15;
    Csr a = banded(size, size, {-1, 0, 1});
    for_each_entry(a, [&](Index row, Index column, Complex& value) {
      value = row != column ? -1 : row % (size - 1) == 0 ? penalty : 2.5;
    });
    AnySolver solver(device, types, Method::gmres, {.h = a, .max_iterations = 150});
    EXPECT_EQ(solver.solve(Values(size, 1)).reason, StopReason::converged) << types.name();
  }
}

// In one cycle of this length, rounding leaves the iterate worse than the guess.
TEST(SolveShortRecurrence, RestartsBeforeRoundingUndoesItsGains) {
  constexpr Index size = 5000;
  Csr h = banded(size, size, {-1, 0, 1});
  for_each_entry(h,
                 [](Index row, Index column, Complex& value) { value = row == column ? 2 : -1; });
  const Values b = real32.vector(combine(0.5, Random(1).inexact_values(size), 1, Values(size, 1)));
  const auto residual_after = [&](int iterations) {
    return AnySolver(Device::cpu(), real32, Method::short_recurrence,
                     {.h = h, .max_iterations = iterations})
        .solve(b)
        .relative_residual;
  };
  EXPECT_LT(residual_after(1000), residual_after(100));
}

TEST_P(Convergence, CycleTooShortToGainStagnates) {
  Values b(12);
  b[0] = 1;
  const Solution stuck =
      AnySolver(device, real64, Method::gmres, {.h = cyclic_shift(12), .restart = 11}).solve(b);
  EXPECT_EQ(stuck.reason, StopReason::stagnated);
  EXPECT_EQ(stuck.iterations, 11);

  const Solution solved =
      AnySolver(device, real64, Method::gmres, {.h = cyclic_shift(12), .restart = max_restart})
          .solve(b);
  EXPECT_EQ(solved.reason, StopReason::converged);
  EXPECT_EQ(solved.iterations, 12);
}

// With one pass of classical Gram-Schmidt, the basis degenerates and this takes several cycles.
TEST_P(Convergence, IllConditionedSystemKeepsItsBasisOrthogonal) {
  constexpr int size = 40;
  Values eigenvalues(size);
  for (int i = 0; i < size; ++i) eigenvalues[i] = std::pow(1e9, i / (size - 1.0));
  const SolverSetup setup{.h = diagonal_matrix(eigenvalues), .restart = size, .tolerance = 1e-6};
  const Solution solution = AnySolver(device, real64, Method::gmres, setup).solve(Values(size, 1));
  EXPECT_EQ(solution.reason, StopReason::converged);
  EXPECT_LE(solution.iterations, size);
}

// As in a small time step: each new vector is almost all cancelled by orthogonalisation.
TEST_P(Convergence, OperatorCloseToTheIdentity) {
  for (const Method method : all_methods) {
    const SolverSetup setup{.h = hermitian(150, 0), .sigma = 1, .alpha = 1e-9, .tolerance = 1e-14};
    const Solution solution =
        AnySolver(device, mixed64, method, setup).solve(Random(1).values(150));
    EXPECT_EQ(solution.reason, StopReason::converged) << name_of(method);
    EXPECT_EQ(solution.iterations, 2) << name_of(method);
  }
}

TEST_P(Convergence, ShortRecurrenceIsUnrestartedGmresOnRealShifts) {
  expect_short_recurrence_is_gmres(real64, 2.0625, -1);
  expect_short_recurrence_is_gmres(complex64, -4.125, 2);
}

TEST_P(Convergence, ShortRecurrenceIsUnrestartedGmresOnIndefiniteSystems) {
  expect_short_recurrence_is_gmres(real64, 0.375, 1);
  expect_short_recurrence_is_gmres(complex64, 0, -1);
}

TEST_P(Convergence, ShortRecurrenceIsUnrestartedGmresOnComplexShifts) {
  expect_short_recurrence_is_gmres(mixed64, 1, {0, -8});
  expect_short_recurrence_is_gmres(complex64, {0.5, 0.125}, {1, -0.25});
  expect_short_recurrence_is_gmres(mixed32, 1, {0, -16});
}

// Moments of H taken about zero would lose the couplings to cancellation.
TEST_P(Convergence, ShortRecurrenceIsUnrestartedGmresWhenTheShiftCancelsMostOfH) {
  const Csr h = plus_diagonal(1, chain(500, false), Values(500, 0x1p16));
  expect_iterates_of_plain_gmres(real64, Method::short_recurrence,
                                 {.h = h, .sigma = 2.0625 - 0x1p16, .max_iterations = 20});
}

// No later measurement corrects a cycle's last column, and the first has no shift to start from.
TEST_P(Convergence, ShortRecurrenceMakesTheBestFirstStepBesideAHugeDiagonal) {
  for (const auto& [types, diagonal] : {std::pair{real64, 0x1p26}, {real32, 0x1p11}}) {
    const Csr h = plus_diagonal(1, chain(500, false), Values(500, diagonal));
    AnySolver solver(device, types, Method::short_recurrence,
                     {.h = h, .sigma = 3 - diagonal, .max_iterations = 1});
    const Values b = types.vector(Random(3).values(500));
    EXPECT_LE(max_difference(solver.solve(b).x, plain_gmres(solver.matrix(), b, 1, 0, 1).x), 1e-3)
        << types.name();
  }
}

TEST_P(Convergence, MultipleOfTheIdentityTakesOneIteration) {
  for (const Method method : all_methods) {
    const SolverSetup setup{.h = hermitian(150, 0), .sigma = {2, 1}, .alpha = 0};
    const Solution solution =
        AnySolver(device, mixed64, method, setup).solve(Random(1).values(150));
    EXPECT_EQ(solution.reason, StopReason::converged) << name_of(method);
    EXPECT_EQ(solution.iterations, 1) << name_of(method);
  }
}

TEST_P(Convergence, FalseClaimOfSymmetryGivesNoFalseSuccess) {
  const Values b = Random(1).values(150);
  for (const Csr& a :
       {nonsymmetric(150, 0), nonsymmetric(150, 5), nonsymmetric(150, 60), cyclic_shift(150)}) {
    AnySolver solver(device, complex64, Method::short_recurrence,
                     {.h = a,
                      .max_iterations = small_or_large(40, 400),
                      .as_function = true,
                      .mark = Symmetry::hermitian});
    const Solution solution = solver.solve(b);
    EXPECT_TRUE(solution.short_recurrence);
    EXPECT_EQ(solution.converged(), relative_residual(a, b, solution.x) <= solver.tolerance());
  }
}

TEST_P(Convergence, ReductionsSpanManyBlocks) {
  const Index size = small_or_large(20'001, 1'100'003);
  const SolverSetup setup{
      .h = chain(size, false), .sigma = 1, .alpha = {0, 0.5}, .max_iterations = 3};
  const Values b = Random(1).values(size);
  const Csr a = plus_diagonal(setup.alpha, setup.h, Values(size, setup.sigma));
  const Values expected = plain_gmres(a, b, 3, 0, 3).x;
  for (const Method method : {Method::gmres, Method::short_recurrence}) {
    const Solution solution = AnySolver(device, mixed64, method, setup).solve(b);
    EXPECT_LE(max_difference(solution.x, expected), 1e-10) << name_of(method);
  }
}

INSTANTIATE_CASES(Solve, Convergence, both_devices);

TEST(SolveOnCpu, ThreadCountDoesNotChangeABit) {
  const SolverSetup setup{.h = hermitian(70'001, 20), .restart = 4, .max_iterations = 6};
  const Values b = Random(1).inexact_values(setup.h.rows);
  for (const Method method :
       {Method::gmres, Method::cg, Method::minres, Method::bicgstab, Method::short_recurrence}) {
    const auto solve_with = [&](int threads) {
      return AnySolver(Device::cpu({.threads = threads}), mixed64, method, setup).solve(b);
    };
    const Solution serial = solve_with(1);
    for (const int threads : {2, 3, 7}) {
      const Solution parallel = solve_with(threads);
      EXPECT_TRUE(same(parallel.x, serial.x)) << name_of(method) << ", " << threads << " threads";
      EXPECT_EQ(parallel.relative_residual, serial.relative_residual);
    }
  }
}

}  // namespace
}  // namespace slant::test
