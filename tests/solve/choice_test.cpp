// What an operator finds of itself, and what T-GMRES chooses from that.
#include "solve/systems.hpp"

namespace slant::test {
namespace {

class Choice : public DeviceTest<> {
protected:
  /// A letter for each property that holds: Hermitian, symmetric (T), shifted Hermitian, definite.
  std::string letters(const Csr& h, const MatrixOptions& options = {}, Complex sigma = 0,
                      Complex alpha = 1, Symmetry mark = Symmetry::general) const {
    const Matrix<Complex> matrix(device, h, options);
    const OperatorProperties p =
        LinearOperator<Complex>::shifted(sigma, alpha, matrix, mark).properties();
    return std::string(p.hermitian ? "H" : "") + (p.symmetric ? "T" : "") +
           (p.shifted_hermitian ? "S" : "") + (p.definite ? "D" : "");
  }

  Solution solve(Types types, SolverSetup setup) const {
    if (setup.kind == Kind::none) setup.kind = Kind::automatic;
    const Solution solution =
        AnySolver(device, types, Method::automatic, setup).solve(Random(1).values(setup.h.rows));
    EXPECT_EQ(solution.reason, StopReason::converged) << solution.choice_reason;
    return solution;
  }

  static std::string way(const Solution& solution) {
    return name_of(solution.method) + " " + std::string(to_string(solution.preconditioner));
  }
};

TEST_P(Choice, SymmetryIsFoundInEveryFormat) {
  std::vector<MatrixOptions> formats{{.format = Format::dia, .remainder = true}};
  for (const Format format : every_format) formats.push_back({.format = format});
  const Csr h = hermitian(300, 2);
  for (const MatrixOptions& options : formats) {
    SCOPED_TRACE(to_string(options.format));
    EXPECT_EQ(letters(h, options), "HS");
    EXPECT_EQ(letters(hermitian(300, 40), options), "HSD");
    EXPECT_EQ(letters(poisson({15, 20}, true), options), "HTSD");
    EXPECT_EQ(letters(nonsymmetric(300, 40), options), "");
    for (const std::size_t entry : {std::size_t{1}, h.values.size() / 2 + 1, h.values.size() - 2}) {
      Csr spoilt = h;
      spoilt.values[entry] += Complex(1e-8, 1e-8);
      EXPECT_EQ(letters(spoilt, options), "") << "entry " << entry;
    }
  }
}

TEST_P(Choice, ShiftsAndPhasesAreFoundInAMatrixThatWasFormed) {
  const Csr h = hermitian(200, 0), real = real64.matrix(h);
  EXPECT_EQ(letters(h, {}, 1, {0, 0.5}), "S");
  EXPECT_EQ(letters(plus_diagonal({0, 0.5}, h, Values(200, 1))), "S");
  EXPECT_EQ(letters(plus_diagonal({0.3, -0.7}, h, Values(200, {1, 2}))), "S");
  EXPECT_EQ(letters(plus_diagonal({0.3, -0.7}, real, Values(200, {1, 2}))), "TS");
  EXPECT_EQ(letters(plus_diagonal({0, 1}, h, Values(200)), {}, 0, {0, 2}), "HS");
  EXPECT_EQ(letters(with_diagonal(real, [](Index row) { return Complex(0, bump(row)); })), "T");
  EXPECT_EQ(letters(h, {}, -40), "HSD");

  Csr rounded = real;
  for (Complex& value : rounded.values) value = value / 3.0;
  for_each_entry(rounded, [](Index row, Index column, Complex& value) {
    value *= row < column ? 1 + 0x1p-52 : 1;
  });
  EXPECT_EQ(letters(rounded), "HTS") << "assembly rounds";
  EXPECT_EQ(letters(rounded, {}, 0, 1, Symmetry::positive_definite), "HTSD")
      << "a mark is believed";
}

TEST_P(Choice, EachKindOfSystemGetsItsWay) {
  const Csr laplacian = poisson({24, 20});
  const Csr well = with_diagonal(laplacian, bump);
  EXPECT_EQ(way(solve(mixed64, {.h = well, .sigma = 1, .alpha = {0, 0.2}})),
            "corrections chebyshev");
  EXPECT_EQ(way(solve(complex64, {.h = plus_diagonal({0, 0.2}, well, Values(480, 1))})),
            "corrections chebyshev");
  EXPECT_EQ(way(solve(real64, {.h = diffusion({24, 20}, 2)})), "cg chebyshev");
  EXPECT_EQ(way(solve(real64, {.h = hermitian(40, 1)})), "short none");
  EXPECT_EQ(way(solve(real64, {.h = nonsymmetric(200, 30)})), "gmres none");
  const Csr uneven =
      with_diagonal(nonsymmetric(200, 10), [](Index row) { return 500 * bump(row); });
  EXPECT_EQ(way(solve(real64, {.h = uneven})), "gmres jacobi");
  EXPECT_EQ(way(solve(real64,
                      {.h = hermitian(200, 40), .as_function = true, .mark = Symmetry::hermitian})),
            "short none");
  EXPECT_TRUE(mentions(solve(real64, {.h = laplacian}).choice_reason,
                       {"Hermitian and definite", "none", "chebyshev"}));
}

TEST_P(Choice, SymmetricDefinitePreconditionerKeepsTheShortMethods) {
  const Csr definite = diffusion({12, 10}, 2);
  Values inverse = diagonal_of(definite);
  for (Complex& value : inverse) value = 1.0 / value;
  const Csr given = diagonal_matrix(inverse);
  EXPECT_EQ(way(solve(real64, {.h = definite, .preconditioner = given})), "cg custom");
  EXPECT_EQ(way(solve(real64, {.h = definite, .kind = Kind::jacobi})), "cg jacobi");
  EXPECT_EQ(way(solve(real64, {.h = definite, .sigma = -0.5, .kind = Kind::jacobi})),
            "minres jacobi");
  EXPECT_EQ(way(solve(mixed64, {.h = definite, .sigma = {0, 1}, .kind = Kind::jacobi})),
            "cocg jacobi");
  EXPECT_EQ(
      way(solve(real64, {.h = definite, .sigma = 50, .preconditioner = nonsymmetric(120, 100)})),
      "gmres custom");
}

TEST_P(Choice, WrongMarkOnAMatrixIsOverruled) {
  const Solution solution = solve(real64, {.h = nonsymmetric(100, 8), .mark = Symmetry::hermitian});
  EXPECT_EQ(solution.method, Method::gmres);
}

TEST_P(Choice, MarkIsBelievedWhereItHoldsToAFewDigits) {
  Csr h = real64.matrix(hermitian(100, 30));
  for_each_entry(
      h, [](Index row, Index column, Complex& value) { value *= column > row ? 1 + 1e-7 : 1; });
  EXPECT_EQ(solve(real64, {.h = h}).method, Method::gmres);
  EXPECT_NE(solve(real64, {.h = h, .mark = Symmetry::hermitian}).method, Method::gmres);
}

INSTANTIATE_CASES(Solve, Choice, both_devices);

// A product's loads then cost more than its bytes, and the polynomial halves those.
TEST(SolveOnCpu, ShortStepWithAWideStencilIsPreconditioned) {
  const Matrix<double> h(Device::cpu(), narrow<double>(wide_poisson({17, 17, 17}, true, 6)),
                         {.format = Format::brcsd2});
  const TGmres<double> solver(LinearOperator<double>::shifted(1, 1e-3, h));
  EXPECT_EQ(solver.choice().method, Method::corrections) << solver.choice().reason;
}

TEST(SolveOnCpu, PoissonNeedsNoOptions) {
  const Device cpu = Device::cpu();
  const Index side = slow(DeviceKind::cpu) ? 120 : 300;
  const Solution solution = AnySolver(cpu, real64, Method::automatic,
                                      {.h = poisson({side, side}), .kind = Kind::automatic})
                                .solve(Values(side * side, 1));
  EXPECT_TRUE(solution.converged());
  EXPECT_LE(solution.iterations, 60) << solution.choice_reason;
}

}  // namespace
}  // namespace slant::test
