// Jacobi and block-Jacobi, against products with the blocks themselves.
#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

Csr only_blocks(Csr a, Index size) {
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    if (row / size != column / size) value = 0;
  });
  return a;
}

Csr dense_square(Index size, const Values& by_rows) {
  Csr a{size, size};
  for (Index i = 0; i < size * size; ++i) {
    a.columns.push_back(static_cast<int>(i % size));
    if (i % size == size - 1) a.row_offsets.push_back(i + 1);
  }
  a.values = by_rows;
  return a;
}

class Preconditioner : public DeviceTest<> {
protected:
  Values apply(Types types, const Csr& a, Index block_size, const Values& x) const {
    return with_types(types, [&]<class M, class T>(M, T) {
      Vector<T> y(device, a.rows, std::numeric_limits<RealOf<T>>::quiet_NaN());
      const std::vector<T> elements = narrow<T>(x);
      block_jacobi<T>(Matrix<M>(device, narrow<M>(a)), block_size)
          .apply(Vector<T>(device, elements), y);
      return widen(y.to_host());
    });
  }

  Matrix<double> make(const Csr& a) const { return {device, narrow<double>(a)}; }
};

TEST_P(Preconditioner, InvertsTheBlocksInEveryType) {
  for (const Types types : all_types) {
    const Csr a = types.matrix(scrambled(nonsymmetric(61, 30)));
    const Values x = types.vector(Random(3).values(a.rows));
    for (const Index size : {1, 2, 7}) {
      const Values y = apply(types, a, size, x);
      EXPECT_LE(relative_residual(only_blocks(a, size), x, y), 10 * types.epsilon())
          << types.name() << ", blocks of " << size;
    }
  }
}

TEST_P(Preconditioner, PivotsAndTakesABlockLargerThanTheMatrix) {
  const Csr a = dense_square(4, {0, 0, 2, 1, 1, 0, 0, {0, 3}, 4, 1, 0, 0, 0, 5, 1, 0});
  const Values x{1, {2, -1}, 3, 4};
  EXPECT_LE(relative_residual(a, x, apply(complex64, a, max_jacobi_block_size, x)), 1e-15);
  EXPECT_EQ(apply(real64, Csr{}, 3, {}), Values{});
}

TEST_P(Preconditioner, BadScalingIsNotSingularity) {
  const double tiny = 0x1p-400;
  EXPECT_EQ(apply(complex64, dense_square(2, {1, tiny, tiny, 2 * tiny * tiny}), 2, {2, 3 * tiny}),
            (Values{1, 1 / tiny}));
}

TEST_P(Preconditioner, CutsTheIterationsOfABadlyScaledSystem) {
  Csr csr = real64.matrix(nonsymmetric(90, 20));
  for_each_entry(csr, [](Index, Index column, Complex& value) { value *= std::pow(1.1, column); });
  const Matrix<double> a = make(csr);
  const Vector<double> b(device, a.rows(), 1.0);
  const auto solve = [&](std::optional<LinearOperator<double>> preconditioner) {
    Vector<double> x(device, a.rows());
    Gmres<double> gmres(a, {.max_iterations = 25, .preconditioner = std::move(preconditioner)});
    const int iterations = gmres.solve(b, x).iterations;
    return std::pair(iterations, relative_residual(csr, Values(a.rows(), 1), widen(x.to_host())));
  };
  EXPECT_GT(solve({}).second, 1e-3);
  const auto by_points = solve(jacobi(a));
  const auto by_blocks = solve(block_jacobi(a, 18));
  EXPECT_LE(std::max(by_points.second, by_blocks.second), 1.001e-10);
  EXPECT_LT(by_blocks.first, by_points.first);
}

TEST_P(Preconditioner, RefusesWhatHasNoInverse) {
  EXPECT_REFUSED(jacobi(make(diagonal_matrix({1, 2, 0, 0}))), "row 2 ", "zero");
  EXPECT_REFUSED(jacobi(make(anti_diagonal(4))), "row 0 ");
  EXPECT_REFUSED(jacobi(make(diagonal_matrix({1, nan}))), "row 1 ");
  EXPECT_REFUSED(jacobi(make(diagonal_matrix({1, infinity}))), "row 1 ");
  EXPECT_REFUSED(jacobi(make(diagonal_matrix({1, 1e-320}))), "row 1 ");
  EXPECT_REFUSED(block_jacobi(make(diagonal_matrix({1, 2, 3, 4, 0})), 3), "rows 3 to 4");
  EXPECT_REFUSED(block_jacobi(make(dense_square(2, {1, nan, 0, 1})), 2), "rows 0 to 1");
  EXPECT_REFUSED(block_jacobi(make(dense_square(3, {.1, .2, .3, .4, .5, .6, .7, .8, .9})), 3),
                 "rows 0 to 2", "singular");
  EXPECT_REFUSED(jacobi(make(banded(3, 4, {0}))), "3 x 4");
  EXPECT_REFUSED(block_jacobi(make(banded(3, 3, {0})), 0), "block size is 0");
  EXPECT_REFUSED(block_jacobi(make(banded(3, 3, {0})), 129), "129", "128");
}

INSTANTIATE_CASES(Solve, Preconditioner, both_devices);

}  // namespace
}  // namespace slant::test
