// CG, COCG, MINRES, BiCGStab and flexible GMRES against the textbook's loops.
#include "core/device_state.hpp"
#include "solve/systems.hpp"

namespace slant::test {
namespace {

Values conjugated(Values x) {
  for (Complex& value : x) value = std::conj(value);
  return x;
}

/// With `bilinear`, COCG.
Values plain_cg(const Csr& a, const Csr& m, const Values& b, int iterations, bool bilinear) {
  const auto form = [&](const Values& x, const Values& y) {
    return dot(bilinear ? conjugated(x) : x, y);
  };
  Values x(b.size()), r = b, z = product(m, r), p = z;
  for (int k = 0; k < iterations; ++k) {
    const Values q = product(a, p);
    const Complex rho = form(r, z), alpha = rho / form(p, q);
    x = combine(1, x, alpha, p);
    r = combine(1, r, -alpha, q);
    z = product(m, r);
    p = combine(1, z, form(r, z) / rho, p);
  }
  return x;
}

Values plain_bicgstab(const Csr& a, const Csr& m, const Values& b, int iterations) {
  Values x(b.size()), r = b, p = b;
  for (int k = 0; k < iterations; ++k) {
    const Values y = product(m, p), v = product(a, y);
    const Complex rho = dot(b, r), alpha = rho / dot(b, v);
    const Values s = combine(1, r, -alpha, v), z = product(m, s), t = product(a, z);
    const Complex omega = dot(t, s) / dot(t, t);
    x = combine(1, combine(1, x, alpha, y), omega, z);
    r = combine(1, s, -omega, t);
    p = combine(1, r, dot(b, r) / rho * alpha / omega, combine(1, p, -omega, v));
  }
  return x;
}

class Methods : public DeviceTest<> {
protected:
  static constexpr Index size = 150;
  static constexpr int iterations = 5;

  /// Exact in single precision.
  static Csr scales(int power) {
    Values values(size);
    for (Index i = 0; i < size; ++i) values[i] = std::pow(i % 3 == 0 ? 1.25 : 1.0, power);
    return diagonal_matrix(values);
  }

  /// `expected` takes the matrix, the preconditioner and b.
  template <class Expected>
  void expect_iterates(Method method, const Csr& h, const Expected& expected) const {
    for (const Types types : all_types) {
      for (const bool preconditioned : {false, true}) {
        SCOPED_TRACE(types.name() + (preconditioned ? ", preconditioned" : ""));
        SolverSetup setup{.h = h,
                          .max_iterations = iterations,
                          .format = preconditioned ? Format::csr : Format::dia};
        if (preconditioned) setup.preconditioner = scales(2);
        AnySolver solver(device, types, method, setup);
        const Values b = types.vector(Random(3).values(size));
        const Solution solution = solver.solve(b);
        EXPECT_EQ(solution.iterations, iterations);
        EXPECT_LE(max_difference(solution.x,
                                 expected(solver.matrix(), scales(preconditioned ? 2 : 0), b)),
                  (method == Method::cocg ? 2000 : 100) * types.epsilon());
      }
    }
  }
};

TEST_P(Methods, CgMatchesTheTextbook) {
  expect_iterates(Method::cg, hermitian(size, 14),
                  [](const auto&... system) { return plain_cg(system..., iterations, false); });
}

TEST_P(Methods, CocgMatchesTheTextbook) {
  const Csr h = with_diagonal(real64.matrix(hermitian(size, 14)),
                              [](Index row) { return Complex(0, static_cast<double>(row % 5)); });
  expect_iterates(Method::cocg, h,
                  [](const auto&... system) { return plain_cg(system..., iterations, true); });
}

TEST_P(Methods, BicgstabMatchesTheTextbook) {
  expect_iterates(Method::bicgstab, nonsymmetric(size, 12),
                  [](const auto&... system) { return plain_bicgstab(system..., iterations); });
}

// With a preconditioner S², it is GMRES on S A S.
TEST_P(Methods, MinresMatchesTheTextbookOnAnIndefiniteSystem) {
  expect_iterates(Method::minres, hermitian(size, 4), [](Csr a, const Csr& m, const Values& b) {
    Csr root = m;
    for (Complex& value : root.values) value = std::sqrt(value);
    for_each_entry(a, [&](Index row, Index column, Complex& value) {
      value *= root.values[row] * root.values[column];
    });
    return product(root, plain_gmres(a, product(root, b), iterations, 0, iterations).x);
  });
}

TEST_P(Methods, NegativeDefiniteSystemsKeepTheShortMethods) {
  for (const Method method : {Method::cg, Method::minres}) {
    const auto solve = [&](double alpha) {
      return AnySolver(device, real64, method,
                       {.h = diffusion({12, 9}, 2), .alpha = alpha, .kind = Kind::jacobi})
          .solve(Random(1).values(108));
    };
    const Solution positive = solve(1), negative = solve(-1);
    EXPECT_TRUE(positive.converged()) << name_of(method);
    EXPECT_TRUE(same(negative.x, combine(-1, positive.x))) << name_of(method);
  }
}

TEST_P(Methods, GmresTakesAPreconditionerThatChangesWithEveryCall) {
  const Csr csr = real64.matrix(nonsymmetric(size, 30));
  const Matrix<double> a(device, narrow<double>(csr));
  int calls = 0;
  const LinearOperator<double> changing(device, size,
                                        [&](VectorView<const double> r, VectorView<double> z) {
                                          axpby(device, 1 + ++calls % 7, r, 0, z);
                                        });
  const Values b = real64.vector(Random(1).values(size));
  Vector<double> x(device, size);
  const SolveReport report = Gmres<double>(a, {.preconditioner = changing})
                                 .solve(Vector<double>(device, narrow<double>(b)), x);
  EXPECT_EQ(report.iterations, std::ssize(plain_gmres(csr, b, 30, 1e-10, 30).residuals));
  EXPECT_LE(relative_residual(csr, b, widen(x.to_host())), 1e-10);
}

TEST_P(Methods, GmresConvergesAlikeWhenItRoundsItsBasis) {
  for (const Types types : {real64, complex64}) {
    for (const Kind kind : {Kind::none, Kind::jacobi}) {
      const auto solve = [&](Index cache_bytes) {
        device.state().machine.cache_bytes = cache_bytes;
        return AnySolver(
                   device, types, Method::gmres,
                   {.h = with_diagonal(poisson({21, 13}),
                                       [](Index row) { return Complex(0.05, 0.1) * bump(row); }),
                    .restart = 18,
                    .kind = kind})
            .solve(Random(1).values(273));
      };
      const Solution full = solve(1 << 20), rounded = solve(0);
      EXPECT_TRUE(rounded.converged());
      EXPECT_GT(full.iterations, 3 * 18);
      EXPECT_NEAR(rounded.iterations, full.iterations, 1);
      EXPECT_FALSE(same(rounded.x, full.x));
    }
  }
}

TEST_P(Methods, OneThatCannotServeTheMatrixIsRefused) {
  const auto make = [&](Method method, const Csr& h, Kind kind = Kind::none) {
    AnySolver(device, complex64, method, {.h = h, .kind = kind});
  };
  EXPECT_REFUSED(make(Method::cg, nonsymmetric(size, 30)), "cg", "Hermitian");
  EXPECT_REFUSED(make(Method::minres, nonsymmetric(size, 30)), "minres", "Hermitian");
  EXPECT_REFUSED(make(Method::cocg, hermitian(size, 30)), "cocg", "transpose");
  EXPECT_REFUSED(make(Method::short_recurrence, nonsymmetric(size, 30)), "short-recurrence",
                 "Hermitian");
  EXPECT_REFUSED(make(Method::short_recurrence, hermitian(size, 30), Kind::jacobi),
                 "no preconditioner");
  EXPECT_REFUSED(make(Method::corrections, hermitian(size, 30), Kind::jacobi), "chebyshev", "fft");
  EXPECT_REFUSED(make(Method::corrections, poisson({12, 10}), Kind::chebyshev), "sure to reduce");
}

INSTANTIATE_CASES(Solve, Methods, both_devices);

}  // namespace
}  // namespace slant::test
