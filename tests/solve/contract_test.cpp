// What every solver promises, in every scalar type. `AnySolver` adds the checks on the residual.
#include <cmath>
#include <stdexcept>

#include "support/any_solver.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"

namespace slant::test {
namespace {

struct SolverCase : Case {
  Method method = Method::gmres;
  Types types{};
};

/// In the simulator, a method that `shares_kernels` with the others runs in two types.
std::vector<SolverCase> solver_cases(std::initializer_list<Method> methods) {
  std::vector<SolverCase> cases;
  for (const Case& device : both_devices) {
    for (const Method method : methods) {
      const bool shares_kernels = method != Method::gmres && method != Method::short_recurrence;
      for (const Types types : all_types) {
        const bool is_sample = types.name() == real32.name() || types.name() == complex64.name();
        if (device.kind == DeviceKind::cuda && shares_kernels && !is_sample) continue;
        cases.push_back({{device.kind, name_of(method) + "_" + types.name()}, method, types});
      }
    }
  }
  return cases;
}

/// A diagonal matrix that repeats these eigenvalues.
Csr with_eigenvalues(Index size, const Values& eigenvalues) {
  Values diagonal(size);
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    diagonal[i] = eigenvalues[i % eigenvalues.size()];
  return diagonal_matrix(diagonal);
}

class Contract : public DeviceTest<SolverCase> {
protected:
  static constexpr Index size = 132;

  static Types types() { return GetParam().types; }

  static Method method() { return GetParam().method; }

  AnySolver make(SolverSetup setup) const {
    if (method() == Method::automatic) setup.kind = PreconditionerKind::automatic;
    return {device, types(), method(), setup};
  }

  /// Hermitian, and for COCG symmetric too.
  static Csr suited(double shift) {
    return method() == Method::cocg ? real64.matrix(hermitian(size, shift))
                                    : hermitian(size, shift);
  }

  const Csr easy = suited(40);
  const Csr harder = suited(14);
  const Values b = types().vector(Random(5).values(size));
  const Values guess = types().vector(Random(6).values(size));
};

/// For those that end at the least residual of a system with no solution.
class LeastResidual : public Contract {};

/// For those whose iterates are GMRES's.
class Minimising : public Contract {};

TEST_P(Contract, ConvergesFromAGuessAtAnyAlignment) {
  for (const Index shift : {0, 1}) {
    const Solution solution = make({.h = easy, .shift = shift}).solve(b, guess);
    EXPECT_EQ(solution.reason, StopReason::converged);
    if (method() == Method::automatic) continue;
    EXPECT_EQ(solution.method, method());
    EXPECT_EQ(solution.short_recurrence, method() == Method::short_recurrence);
  }
}

TEST_P(Contract, ExactGuessTakesNoIteration) {
  AnySolver solver = make({easy});
  const Solution solution = solver.solve(product(solver.matrix(), guess), guess);
  EXPECT_EQ(solution.reason, StopReason::converged);
  EXPECT_EQ(solution.iterations, 0);
  EXPECT_TRUE(same(solution.x, guess));
}

TEST_P(Contract, ZeroRightHandSideGivesZero) {
  const Solution solution = make({easy}).solve(Values(size), guess);
  EXPECT_EQ(solution.reason, StopReason::converged);
  EXPECT_EQ(solution.iterations, 0);
  EXPECT_EQ(solution.relative_residual, 0);
  EXPECT_TRUE(same(solution.x, Values(size)));
}

TEST_P(Contract, RightHandSideOfAnyMagnitude) {
  const int iterations = make({easy}).solve(b).iterations;
  for (const int exponent :
       types().single ? std::array{-33, -21, 20, 36} : std::array{-300, -160, 155, 300}) {
    SCOPED_TRACE("1e" + std::to_string(exponent));
    const Solution solution = make({easy}).solve(combine(std::pow(10.0, exponent), b));
    EXPECT_EQ(solution.reason, StopReason::converged);
    EXPECT_NEAR(solution.iterations, iterations, 1);
  }
}

// The length of the first b overflows, and the elements of the second are subnormal.
TEST_P(Contract, RightHandSideAtTheEndsOfTheRange) {
  for (const int exponent : types().single ? std::array{127, -140} : std::array{1023, -1060}) {
    SCOPED_TRACE("2^" + std::to_string(exponent));
    const Solution solution =
        make({with_eigenvalues(64, {2})}).solve(Values(64, std::ldexp(1.0, exponent)));
    EXPECT_EQ(solution.reason, StopReason::converged);
    EXPECT_TRUE(same(solution.x, Values(64, std::ldexp(1.0, exponent - 1))));
  }
}

// The solution is subnormal, so it has too few digits to meet the tolerance.
TEST_P(Contract, UnrepresentableSolutionIsNotASuccess) {
  const double tiny = std::ldexp(1.0, types().single ? -140 : -1065);
  const Solution solution = make({with_eigenvalues(64, {0.375})}).solve(Values(64, tiny));
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_NEAR(solution.relative_residual, 1.0 / 4096, 1e-6);
}

TEST_P(Contract, ExtremeRightHandSideWithAnExtremeFactorOnH) {
  for (const int sign : {-1, 1}) {
    const double alpha = std::ldexp(1.0, -sign * 40);
    Csr h = easy;
    h.values = combine(1 / alpha, easy.values);
    const Values rhs = combine(std::ldexp(1.0, sign * (types().single ? 100 : 1000)), b);
    EXPECT_EQ(make({.h = h, .sigma = 1, .alpha = alpha}).solve(rhs).reason, StopReason::converged)
        << alpha;
  }
}

TEST_P(Contract, GuessThatDwarfsTheSolution) {
  for (const int exponent : {4, types().single ? 25 : 200}) {
    const Solution solution = make({easy}).solve(b, combine(std::pow(10.0, exponent), guess));
    EXPECT_EQ(solution.reason, StopReason::converged) << "1e" << exponent;
  }
}

TEST_P(Contract, OperatorOfAnyMagnitude) {
  for (const int exponent :
       types().single ? std::array{-100, -40, 40, 100} : std::array{-900, -300, 300, 900}) {
    const double scale = std::ldexp(1.0, exponent);
    Csr scaled = easy;
    scaled.values = combine(scale, easy.values);
    EXPECT_EQ(make({scaled}).solve(b).reason, StopReason::converged) << scale;
    EXPECT_EQ(make({.h = easy, .alpha = scale}).solve(b).reason, StopReason::converged) << scale;
    const SolverSetup function{.h = scaled, .as_function = true, .mark = Symmetry::hermitian};
    EXPECT_EQ(make(function).solve(b).reason, StopReason::converged) << scale;
  }
}

TEST_P(Contract, SizesZeroAndOne) {
  const Solution empty = make({diagonal_matrix({})}).solve({});
  EXPECT_EQ(empty.reason, StopReason::converged);
  EXPECT_EQ(empty.iterations, 0);

  const Solution single = make({diagonal_matrix({-4})}).solve({2});
  EXPECT_EQ(single.reason, StopReason::converged);
  EXPECT_LE(single.iterations, 2);  // A correction in single precision leaves a second.
  EXPECT_LE(max_difference(single.x, {-0.5}), 2 * types().epsilon());
}

TEST_P(Minimising, LuckyBreakdownEndsTheSolve) {
  const Solution exact = make({with_eigenvalues(64, {2})}).solve(Values(64, 1));
  EXPECT_EQ(exact.reason, StopReason::converged);
  EXPECT_EQ(exact.iterations, 1);

  const Solution rounded = make({with_eigenvalues(size, {1, -2, 3})}).solve(b);
  EXPECT_EQ(rounded.reason, StopReason::converged);
  EXPECT_EQ(rounded.iterations, 3);
}

TEST_P(LeastResidual, SingularSystemStagnatesAtTheLeastResidual) {
  const Solution solution = make({.h = with_eigenvalues(size, {0, 1, 2, 3}), .max_iterations = 300})
                                .solve(Values(size, 1));
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_NEAR(solution.relative_residual, 0.5, 1e-3);
}

// Unlike the last, its Krylov space does not end after a few vectors.
TEST_P(LeastResidual, SingularLaplacianEndsAtTheLeastResidual) {
  constexpr Index nodes = 24;
  Csr ring = banded(nodes, nodes, {1 - nodes, -1, 0, 1, nodes - 1});
  for_each_entry(ring,
                 [](Index row, Index column, Complex& value) { value = row == column ? 2 : -1; });
  const Values rhs = combine(1, Values(b.begin(), b.begin() + nodes), 1, Values(nodes, 1));
  const double in_null_space = std::abs(dot(Values(nodes, 1), rhs)) / std::sqrt(nodes);
  const Solution solution = make({.h = ring, .max_iterations = 300}).solve(rhs);
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_NEAR(solution.relative_residual, in_null_space / norm(rhs), 1e-3);
}

TEST_P(Contract, SingularSystemThatHasASolutionConverges) {
  AnySolver solver = make({with_eigenvalues(size, {0, 1, 2, 3})});
  EXPECT_EQ(solver.solve(product(solver.matrix(), guess)).reason, StopReason::converged);
}

TEST_P(Contract, ZeroMatrixStagnates) {
  const Solution solution = make({banded(size, size, {})}).solve(b, guess);
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_TRUE(same(solution.x, guess));
}

TEST_P(Contract, ToleranceBelowRoundingIsNotASuccess) {
  const Solution solution = make({.h = suited(200), .tolerance = 1e-25}).solve(b);
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_LE(solution.relative_residual, 4 * types().epsilon());
}

TEST_P(Minimising, LimitBelowTheRestartLengthReturnsThatIterate) {
  AnySolver solver = make({.h = harder, .max_iterations = 3});
  const Solution solution = solver.solve(b);
  EXPECT_EQ(solution.reason, StopReason::iteration_limit);
  EXPECT_EQ(solution.iterations, 3);
  EXPECT_LE(max_difference(solution.x, plain_gmres(solver.matrix(), b, 30, 0, 3).x),
            20 * types().epsilon());
}

TEST_P(Contract, LimitOfZeroOnlyJudgesTheGuess) {
  const Solution solution = make({.h = easy, .max_iterations = 0}).solve(b, guess);
  EXPECT_EQ(solution.reason, StopReason::iteration_limit);
  EXPECT_TRUE(same(solution.x, guess));

  AnySolver solver = make({.h = easy, .max_iterations = 0});
  EXPECT_EQ(solver.solve(product(solver.matrix(), guess), guess).reason, StopReason::converged);
}

TEST_P(Contract, NonFiniteVectorsStopTheSolveButNotTheNext) {
  AnySolver solver = make({easy});
  for (const double bad : {nan, infinity}) {
    Values spoilt = b;
    spoilt.back() = bad;
    const Solution solution = solver.solve(spoilt, guess);
    EXPECT_EQ(solution.reason, StopReason::not_finite);
    EXPECT_TRUE(same(solution.x, guess));
    EXPECT_EQ(solver.solve(b, spoilt).reason, StopReason::not_finite);
  }
  EXPECT_EQ(solver.solve(b).reason, StopReason::converged);
}

TEST_P(Contract, NonFiniteOperatorLeavesTheGuess) {
  Csr spoilt = easy;
  spoilt.values[100] = nan;
  const Solution solution = make({spoilt}).solve(b, guess);
  EXPECT_EQ(solution.reason, StopReason::not_finite);
  EXPECT_TRUE(same(solution.x, guess));
}

TEST_P(Minimising, CallbackSeesEveryIteration) {
  std::vector<Progress> seen;
  AnySolver solver = make({.h = easy, .callback = [&](const Progress& progress) {
                             seen.push_back(progress);
                             return Control::proceed;
                           }});
  const Solution solution = solver.solve(b);
  ASSERT_EQ(std::ssize(seen), solution.iterations);
  const std::vector<double> expected =
      plain_gmres(solver.matrix(), b, 30, solver.tolerance(), 30).residuals;
  ASSERT_EQ(seen.size(), expected.size());
  for (std::size_t i = 0; i < seen.size(); ++i) {
    EXPECT_EQ(seen[i].iteration, static_cast<int>(i) + 1);
    EXPECT_NEAR(seen[i].relative_residual / expected[i], 1, 0.02);
  }
}

TEST_P(Minimising, CancellingKeepsTheProgressMade) {
  AnySolver solver = make({.h = harder, .callback = [](const Progress& progress) {
                             return progress.iteration == 4 ? Control::stop : Control::proceed;
                           }});
  const Solution solution = solver.solve(b);
  EXPECT_EQ(solution.reason, StopReason::cancelled);
  EXPECT_EQ(solution.iterations, 4);
  EXPECT_LE(max_difference(solution.x, plain_gmres(solver.matrix(), b, 30, 0, 4).x),
            20 * types().epsilon());
}

TEST_P(Contract, ThrowingCallbackLeavesTheSolverUsable) {
  int calls = 0;
  AnySolver solver = make({.h = easy, .callback = [&](const Progress&) {
                             if (++calls == 1) throw std::range_error("from the callback");
                             return Control::proceed;
                           }});
  EXPECT_THROW(solver.solve(guess), std::range_error);
  EXPECT_TRUE(same(solver.solve(b).x, make({easy}).solve(b).x));
}

TEST_P(Contract, UserOperatorTakesTheIterationsOfItsMatrix) {
  const Solution solution = make({.h = easy, .as_function = true}).solve(b);
  EXPECT_EQ(solution.reason, StopReason::converged);
  const Method plain = method() == Method::automatic ? Method::gmres : method();
  EXPECT_EQ(solution.method, plain);
  EXPECT_EQ(solution.iterations, AnySolver(device, types(), plain, {easy}).solve(b).iterations);
}

/// For those that take any preconditioner.
class AnyPreconditioner : public Contract {};

TEST_P(AnyPreconditioner, PreconditionerActsOnTheRight) {
  // A = E D, so with the inverse of D on the right, the residuals are those of E alone.
  const Values scales = with_eigenvalues(size, {1, 64, -8, 0.125, 2}).values;
  Csr scaled = easy;
  for_each_entry(scaled, [&](Index, Index column, Complex& value) { value *= scales[column]; });
  const Csr inverse = with_eigenvalues(size, {1, 1.0 / 64, -0.125, 8, 0.5});
  AnySolver solver = make({.h = scaled, .restart = 4, .preconditioner = inverse});
  const Solution solution = solver.solve(b);
  EXPECT_EQ(solution.reason, StopReason::converged);
  EXPECT_FALSE(solution.short_recurrence);
  const PlainSolution plain = plain_gmres(types().matrix(easy), b, 4, solver.tolerance(), 100);
  EXPECT_NEAR(solution.iterations, std::ssize(plain.residuals), 1);
}

TEST_P(AnyPreconditioner, BrokenPreconditionerLeavesTheGuess) {
  for (const double factor : {nan, 0.0}) {
    const Solution solution =
        make({.h = easy, .preconditioner = with_eigenvalues(size, {factor})}).solve(b, guess);
    EXPECT_EQ(solution.reason, factor == 0 ? StopReason::stagnated : StopReason::not_finite);
    EXPECT_TRUE(same(solution.x, guess));
  }
}

INSTANTIATE_CASES(Solve, Contract,
                  solver_cases({Method::automatic, Method::gmres, Method::cg, Method::minres,
                                Method::bicgstab, Method::cocg, Method::short_recurrence}));
INSTANTIATE_CASES(Solve, LeastResidual,
                  solver_cases({Method::automatic, Method::gmres, Method::short_recurrence}));
INSTANTIATE_CASES(Solve, Minimising,
                  solver_cases({Method::gmres, Method::minres, Method::short_recurrence}));
INSTANTIATE_CASES(Solve, AnyPreconditioner, solver_cases({Method::automatic, Method::gmres}));

}  // namespace
}  // namespace slant::test
