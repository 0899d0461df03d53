// "Converged" is a promise about x.
#include "solve/systems.hpp"

namespace slant::test {
namespace {

class Trust : public DeviceTest<> {};

// Its solutions are about 1e15, so neighbouring doubles lie 1/8 apart, and no x has a small
// residual.
TEST_P(Trust, ResidualThatRoundsToZeroIsNotASuccess) {
  Csr a = banded(2, 2, {-1, 0, 1});
  a.values = {1.1, 1.1, 1.1, 1.100000000000001};
  for (const Method method :
       {Method::automatic, Method::gmres, Method::cg, Method::minres, Method::bicgstab}) {
    for (const Format format : every_format) {
      SCOPED_TRACE(name_of(method) + " in " + std::string(to_string(format)));
      const Kind kind = method == Method::automatic ? Kind::automatic : Kind::none;
      const Solution solution =
          AnySolver(device, real64, method, {.h = a, .format = format, .kind = kind}).solve({1, 2});
      EXPECT_EQ(solution.reason, StopReason::stagnated);
      // Both differences are exact.
      const double sum = (solution.x[0] + solution.x[1]).real();
      const double second =
          2 - 1.1 * sum - (a.values[3] - a.values[2]).real() * solution.x[1].real();
      EXPECT_NEAR(solution.relative_residual, std::hypot(1 - 1.1 * sum, second) / std::sqrt(5),
                  1e-12);
    }
  }
}

TEST_P(Trust, HugeRowsDoNotHideTheOthers) {
  constexpr Index n = 20;
  Csr a = banded(n, n, {-1, 0, 1});
  for_each_entry(a, [](Index row, Index column, Complex& value) {
    value = row % (n - 1) == 0 ? (row == column ? 1e10 : 0) : row == column ? 2 : -1;
  });
  Values b(n);
  b.front() = 1e10;
  b.back() = 2e10;
  for (const Method method : {Method::automatic, Method::gmres, Method::bicgstab}) {
    for (const Kind kind : {Kind::jacobi, Kind::automatic, Kind::none}) {
      for (const Types types : {real64, complex64}) {
        SCOPED_TRACE(name_of(method) + " with " + std::string(to_string(kind)));
        const Solution solution =
            AnySolver(device, types, method, {.h = a, .tolerance = 1e-8, .kind = kind}).solve(b);
        if (kind == Kind::none && !solution.converged()) continue;  // That would be honest too.
        EXPECT_EQ(solution.reason, StopReason::converged);
        EXPECT_NEAR(solution.x[10].real(), 1 + 10.0 / 19, 1e-6);
        EXPECT_LE(solution.row_scaled_residual, 1e-8);
      }
    }
  }
  const Solution cut =
      AnySolver(device, real64, Method::gmres,
                {.h = a, .tolerance = 1e-8, .max_iterations = 2, .kind = Kind::jacobi})
          .solve(b);
  EXPECT_EQ(cut.reason, StopReason::iteration_limit);
  EXPECT_LE(cut.relative_residual, 1e-8);
  EXPECT_GT(cut.row_scaled_residual, 0.01);
}

TEST_P(Trust, SinglePrecisionNearItsFloorReportsTheExactResidual) {
  for (const Types types : {real32, complex32, mixed32}) {
    for (const Format format : every_format) {
      const SolverSetup setup{.h = hermitian(140, 30),
                              .sigma = {1, 2},
                              .alpha = {0.5, 0.25},
                              .tolerance = 2e-7,
                              .format = format};
      AnySolver solver(device, types, Method::gmres, setup);
      const Values b = types.vector(Random(1).inexact_values(140));
      const Solution solution = solver.solve(b);
      EXPECT_TRUE(solution.converged()) << types.name() << " in " << to_string(format);
      EXPECT_NEAR(solution.relative_residual, relative_residual(solver.matrix(), b, solution.x),
                  1e-13);
    }
  }
}

TEST_P(Trust, JacobianFreeOperatorNeverSeesAZeroVector) {
  const Csr csr = real64.matrix(hermitian(60, 40));
  const Matrix<double> a(device, narrow<double>(csr));
  const LinearOperator<double> directional(device, 60,
                                           [&](VectorView<const double> v, VectorView<double> y) {
                                             const double length = slant::norm(device, v);
                                             a.multiply(v, y, 1 / length);
                                             axpby<double>(device, length, y, 0, y);
                                           });
  const Vector<double> b(device, 60, 1.0);
  for (const Method method : {Method::automatic, Method::cg, Method::minres, Method::bicgstab,
                              Method::short_recurrence}) {
    Vector<double> x(device, 60);
    EXPECT_TRUE(TGmres<double>(directional, {.method = method}).solve(b, x).converged())
        << name_of(method);
    EXPECT_LE(relative_residual(csr, Values(60, 1), widen(x.to_host())), 1.001e-10);
  }
}

TEST_P(Trust, HugeAndTinyDiagonalsAreSolved) {
  for (const double entry : {1e160, 1e-160, 1e300}) {
    for (const Kind kind : {Kind::automatic, Kind::none, Kind::jacobi, Kind::chebyshev}) {
      const Solution solution =
          AnySolver(device, real64, Method::automatic,
                    {.h = diagonal_matrix({entry, 2 * entry, 4 * entry}), .kind = kind})
              .solve({1, 1, 1});
      EXPECT_EQ(solution.reason, StopReason::converged) << entry << " with " << to_string(kind);
      EXPECT_LE(max_difference(combine(entry, solution.x), {1, 0.5, 0.25}), 1e-9);
    }
  }
}

INSTANTIATE_CASES(Solve, Trust, both_devices);

}  // namespace
}  // namespace slant::test
