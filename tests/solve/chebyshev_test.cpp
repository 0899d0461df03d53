// Chebyshev's polynomial: its values, its bounds, and its sweeps through the cache.
#include <algorithm>

#include "core/device_state.hpp"
#include "solve/systems.hpp"

namespace slant::test {
namespace {

/// Chebyshev's iteration from zero, as Saad's book has it, for a segment with this centre and
/// radius.
Values plain_chebyshev(const Csr& a, const Values& b, Complex centre, Complex radius, int degree) {
  const Complex ratio = centre / radius;
  Complex rho = 1.0 / ratio;
  Values x(b.size()), r = b, d = combine(1.0 / centre, b);
  for (int k = 0; k < degree; ++k) {
    x = combine(1, x, 1, d);
    r = combine(1, r, -1, product(a, d));
    const Complex next = 1.0 / (2.0 * ratio - rho);
    d = combine(next * rho, d, 2.0 * next / radius, r);
    rho = next;
  }
  return x;
}

/// The ends of Gershgorin's discs.
std::pair<double, double> discs_of(Csr h) {
  std::vector<double> low(h.rows), high(h.rows);
  for_each_entry(h, [&](Index row, Index column, Complex& value) {
    low[row] += row == column ? value.real() : -std::abs(value);
    high[row] += row == column ? value.real() : std::abs(value);
  });
  return {std::ranges::min(low), std::ranges::max(high)};
}

class Polynomial : public DeviceTest<> {
protected:
  Values apply(const Device& on, Types types, const Csr& h, Complex alpha, const Values& r,
               int degree, const MatrixOptions& options = {.format = Format::dia}) const {
    return with_types(types, [&]<class M, class V>(M, V) {
      const auto a =
          LinearOperator<V>::shifted(1, narrow<V>(alpha), Matrix<M>(on, narrow<M>(h), options));
      Vector<V> z(on, h.rows, narrow<V>(nan));
      chebyshev(a, {.degree = degree}).apply(Vector<V>(on, narrow<V>(r)), z);
      return widen(z.to_host());
    });
  }

  /// For I + alpha H. No row of H may have couplings of unlike signs, which would tighten the
  /// bounds.
  void expect_textbook(Types types, const Csr& h, int degree, const MatrixOptions& options) const {
    SCOPED_TRACE(types.name() + " in " + std::string(to_string(options.format)));
    const Complex alpha = types.complex_vectors ? Complex(0, 0.5) : 0.125;
    auto [low, high] = discs_of(h);
    if (!types.complex_vectors) high = 1.02 * (high + 8) - 8;  // The margin of a real one.
    const Values r = types.vector(Random(2).values(h.rows));
    const Values expected =
        plain_chebyshev(plus_diagonal(alpha, h, Values(h.rows, 1)), r,
                        1.0 + alpha * (low + high) / 2.0, alpha * (high - low) / 2.0, degree);
    EXPECT_LE(max_difference(apply(device, types, h, alpha, r, degree, options), expected), 2e-5);
  }

  Solution solve(Types types, SolverSetup setup) const {
    setup.kind = Kind::chebyshev;
    const Solution solution =
        AnySolver(device, types, Method::automatic, setup).solve(Random(1).values(setup.h.rows));
    EXPECT_TRUE(solution.converged());
    EXPECT_EQ(solution.preconditioner, Kind::chebyshev);
    return solution;
  }
};

TEST_P(Polynomial, IsTheTextbooksInEveryTypeAndFormat) {
  const Csr h = with_diagonal(poisson({7, 41}, true), bump);
  for (const Types types : all_types) {
    for (const Format format : every_format) expect_textbook(types, h, 6, {.format = format});
    expect_textbook(types, h, 2, {.format = Format::dia, .remainder = true});
    expect_textbook(types, diffusion({9, 31}, 0.1), 3, {.format = Format::brcsd2});
  }
}

// The CPU patches the ends of lines, and a GPU takes near diagonals from its neighbours' registers.
TEST_P(Polynomial, IsTheTextbooksOnGridsOfAnyShape) {
  for (const auto& grid :
       {std::vector<Index>{5, 128}, {6, 200}, {40, 7}, {20, 31}, {9, 64}, {5, 6, 70}}) {
    for (const bool periodic : {true, false}) {
      SCOPED_TRACE(testing::PrintToString(grid) + (periodic ? " periodic" : ""));
      expect_textbook(periodic ? mixed64 : real64, poisson(grid, periodic), 5,
                      {.format = Format::brcsd1});
    }
  }
  Csr wide = banded(700, 700, {-140, -31, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 31, 140});
  wide.values.assign(wide.values.size(), -0.25);
  expect_textbook(mixed32, wide, 4, {.format = Format::dia});  // And with no main diagonal.
}

TEST_P(Polynomial, BitsDoNotDependOnTheCacheOrTheThreads) {
  for (const auto& grid : {std::vector<Index>{131, 107}, {23, 25, 24}}) {
    const Csr h = with_diagonal(poisson(grid, true), bump);
    const Values r = Random(1).values(h.rows);
    const auto run = [&](const Device& on, Index cache_bytes) {
      on.state().machine.cache_bytes = cache_bytes;
      return apply(on, mixed64, h, {0, 2}, r, 7);
    };
    const Values unblocked = run(device, 0);
    for (const Index cache_bytes : {700'000, 1 << 30})
      EXPECT_TRUE(same(run(device, cache_bytes), unblocked)) << cache_bytes;
    for (int threads = 1; threads <= 3 && kind() == DeviceKind::cpu; ++threads) {
      for (const Index cache_bytes : {2'000'000, 1 << 30}) {
        EXPECT_TRUE(same(run(Device::cpu({.threads = threads}), cache_bytes), unblocked))
            << threads << " threads, " << cache_bytes;
      }
    }
  }
}

TEST_P(Polynomial, CorrectionsReachTheToleranceInAFewRounds) {
  for (const Types types : all_types) {
    const Solution solution =
        solve(types, {.h = hermitian(200, 0), .sigma = types.complex_vectors ? Complex(0, 3) : 20});
    EXPECT_EQ(solution.method, Method::corrections) << types.name();
    EXPECT_LE(solution.iterations, types.single ? 1 : 2) << types.name();
  }
}

TEST_P(Polynomial, AbsorbingLayerCostsNoMoreProducts) {
  const Csr h = poisson({20, 16}, true);
  const auto products = [&](double strength) {
    const Csr lossy =
        with_diagonal(h, [&](Index row) { return Complex(0, row < 80 ? -strength : 0); });
    const Solution solution = solve(complex64, {.h = lossy, .sigma = 1, .alpha = {0, 5}});
    EXPECT_EQ(solution.method, Method::corrections);
    return static_cast<double>(solution.polynomial_products);
  };
  EXPECT_LE(products(0.5), 1.05 * products(0));
}

// Gershgorin's discs alone reach 1/3 beyond the smooth end, which would take nearly twice as many.
TEST_P(Polynomial, LanczosTightensTheBoundsOfAHighOrderStencil) {
  const auto products = [&](int order, double step) {
    return static_cast<double>(
        solve(mixed64, {.h = poisson({24, 24}, true, order), .sigma = 1, .alpha = {0, step}})
            .polynomial_products);
  };
  EXPECT_LE(products(4, 7.5), 1.1 * products(2, 10));  // The two spectra are the same.
}

TEST_P(Polynomial, CutsTheIterationsOfCgOnRoughDiffusion) {
  const SolverSetup setup{.h = diffusion({24, 20}, 3), .tolerance = 1e-8, .kind = Kind::jacobi};
  const Solution solution = solve(real64, setup);
  EXPECT_EQ(solution.method, Method::cg);
  EXPECT_LE(6 * solution.iterations,
            AnySolver(device, real64, Method::cg, setup).solve(Random(1).values(480)).iterations);
}

TEST_P(Polynomial, RefusesWhatItCannotServe) {
  const auto make = [&](const Csr& a, int degree = 0) {
    chebyshev(Matrix<double>(device, narrow<double>(a)), {degree});
  };
  EXPECT_REFUSED(make(nonsymmetric(50, 30)), "Hermitian");
  EXPECT_REFUSED(make(hermitian(50, 0)), "both signs");
  EXPECT_REFUSED(make(hermitian(50, 30), 1), "degree is 1");
  EXPECT_REFUSED(chebyshev(LinearOperator<double>(device, 3, [](auto, auto) {})), "function");
}

INSTANTIATE_CASES(Solve, Polynomial, both_devices);

}  // namespace
}  // namespace slant::test
