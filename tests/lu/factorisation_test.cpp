#include <future>

#include "lu/matrices.hpp"

namespace slant::test {
namespace {

using Factorisations = DeviceTest<>;

constexpr IluOptions dropping_nothing{.drop_tolerance = 0, .fill_limit = 1000};

TEST_P(Factorisations, InvertMatricesThatNeedPivotsInEveryType) {
  for (const Types types : all_types) {
    SCOPED_TRACE(types.name());
    const Csr a = types.matrix(with_shuffled_columns(nonsymmetric(60, 20), 1));
    with_types(types, [&]<class M, class T>(M, T) {
      const LinearOperator<T> op(Matrix<M>(device, narrow<M>(a)));
      EXPECT_LT(residual_left_by(lu(op), a), 50 * types.epsilon());
      EXPECT_LT(residual_left_by(ilu(op, dropping_nothing), a), 500 * types.epsilon());
    });
  }
}

TEST_P(Factorisations, UndoScalesOfRowsAndColumns) {
  const Csr plain = real64.matrix(nonsymmetric(50, 20));
  const auto scale = [](Index i) { return std::ldexp(1.0, static_cast<int>(i % 7) * 10); };
  Csr a = plain;
  for_each_entry(
      a, [&](Index row, Index column, Complex& value) { value *= scale(row) / scale(3 * column); });
  const Values unit = real64.vector(Random(2).values(a.rows));
  Values x = unit;
  for (Index i = 0; i < a.rows; ++i) x[i] *= scale(3 * i);
  Values z = applied(lu(real_matrix(device, a)), product(a, x));
  for (Index i = 0; i < a.rows; ++i) z[i] /= scale(3 * i);
  EXPECT_LT(max_difference(z, unit), 1e-6);
}

TEST_P(Factorisations, TakeShiftsOfMatricesWithNoDiagonal) {
  const Csr h = real64.matrix(banded(40, 40, {-3, -1, 2}));
  const Matrix<double> matrix = real_matrix(device, h);
  const auto shifted = [&](Complex sigma, Complex alpha) {
    return plus_diagonal(alpha, h, Values(h.rows, sigma));
  };
  EXPECT_LT(residual_left_by(lu(LinearOperator<double>::shifted(3, -2, matrix)), shifted(3, -2)),
            1e-13);
  const Complex sigma{1, 2}, alpha{0, -0.5};
  EXPECT_LT(residual_left_by(lu(LinearOperator<Complex>::shifted(sigma, alpha, matrix)),
                             shifted(sigma, alpha)),
            1e-13);
}

TEST_P(Factorisations, TakeTinyMatricesWideLevelsAndLongRows) {
  for (const Csr& a : {from_rows({{4}}), from_rows({{0, 2}, {3, 0}}), separate_blocks(4500, 3),
                       separate_blocks(1, 90)}) {
    const Matrix<double> matrix = real_matrix(device, a);
    EXPECT_LT(residual_left_by(lu(matrix), real64.matrix(a)), 1e-14);
    EXPECT_LT(residual_left_by(ilu(matrix, {.fill_limit = 1}), real64.matrix(a)), 0.5);
  }
  EXPECT_TRUE(applied(lu(real_matrix(device, Csr{})), {}).empty());
}

TEST_P(Factorisations, OptionsTradeMemoryForAccuracy) {
  const Csr a = poisson({24, 24});
  const Matrix<double> matrix = real_matrix(device, a);
  const auto bytes_and_residual = [&](const IluOptions& options) {
    const std::size_t before = device.memory_use().current;
    const LinearOperator<double> p = ilu(matrix, options);
    return std::pair{device.memory_use().current - before, residual_left_by(p, a)};
  };
  bytes_and_residual({});  // The matrix keeps what the first analysis finds.
  const auto whole = bytes_and_residual(dropping_nothing);
  for (const IluOptions options : {IluOptions{.drop_tolerance = 0.05}, IluOptions{0, 1.5}}) {
    const auto part = bytes_and_residual(options);
    EXPECT_LT(part.first, whole.first);
    EXPECT_GT(part.second, 1e6 * whole.second);
  }
}

TEST_P(Factorisations, AStrongDiagonalOnAMeshGetsTheSparserOrdering) {
  const Csr a = poisson({32, 32});
  const Matrix<double> matrix = real_matrix(device, a);
  const std::size_t before = device.memory_use().current;
  const LinearOperator<double> p = lu(matrix);
  const std::size_t entry_bytes = sizeof(double) + sizeof(int);
  EXPECT_LT(device.memory_use().current - before, 7 * a.values.size() * entry_bytes);
}

TEST_P(Factorisations, LetGmresSolveWhatItCannotAlone) {
  const Csr a = real64.matrix(with_shuffled_columns(diffusion({14, 14}, 3), 3));
  const Matrix<double> matrix = real_matrix(device, a);
  const Values b = product(a, real64.vector(Random(1).values(a.rows)));
  const auto residual_with = [&](const std::optional<LinearOperator<double>>& p) {
    Vector<double> x(device, a.rows);
    Gmres<double> gmres(matrix, {.tolerance = 1e-10, .max_iterations = 20, .preconditioner = p});
    EXPECT_EQ(gmres.solve(Vector<double>(device, narrow<double>(b)), x).converged(), p.has_value());
    return relative_residual(a, b, widen(x.to_host()));
  };
  EXPECT_GT(residual_with({}), 1e-2);
  EXPECT_LE(residual_with(ilu(matrix)), 1e-10);
}

TEST_P(Factorisations, FollowUpdatesAndOutliveOneThatHasNoFactors) {
  Csr a = real64.matrix(canonical(nonsymmetric(40, 20)));
  Matrix<double> matrix = real_matrix(device, a);
  const LinearOperator<double> p = lu(matrix);
  const auto update = [&](const Values& values) {
    a.values = values;
    matrix.update_values(narrow<double>(values));
  };
  const Values other = real64.matrix_values(Random(9).values(std::ssize(a.values)));
  update(other);
  EXPECT_LT(residual_left_by(p, a), 1e-12);
  update(Values(other.size()));
  EXPECT_REFUSED(applied(p, Values(a.rows, 1)), "row 0", "all zero");
  update(combine(2, other));
  EXPECT_LT(residual_left_by(p, a), 1e-12);
}

TEST_P(Factorisations, ASequenceKeepsStaleFactorsUntilARefreshPays) {
  const Csr a = poisson({10, 10});
  Matrix<double> matrix = real_matrix(device, a);
  TGmres<double> solver(
      matrix,
      {.tolerance = 1e-10, .history = 0, .preconditioner = lu(matrix), .method = Method::gmres});
  const Vector<double> b(device, narrow<double>(Random(1).values(a.rows))), zero(device, a.rows);
  EXPECT_EQ(solver.advance(b, zero).iterations, 1);
  matrix.update_values(narrow<double>(with_diagonal(a, bump).values));
  int iterations = solver.advance(b, zero).iterations;
  EXPECT_GT(iterations, 5);
  for (int step = 0; step < 50 && iterations > 1; ++step) {
    iterations = solver.advance(b, zero).iterations;
  }
  EXPECT_EQ(iterations, 1);
}

INSTANTIATE_CASES(Lu, Factorisations, both_devices);

TEST(FactorisationThreads, DoNotChangeTheBits) {
  const Csr a = separate_blocks(4000, 12);  // Enough in wide levels for a team.
  const Values r = Random(1).inexact_values(a.rows);
  const auto result_with = [&](int threads) {
    return applied(lu(real_matrix(Device::cpu({.threads = threads}), a)), r);
  };
  const Values alone = result_with(1);
  EXPECT_LT(relative_residual(real64.matrix(a), real64.vector(r), alone), 1e-14);
  EXPECT_TRUE(same(result_with(3), alone));
}

TEST(FactorisationThreads, MayFactoriseAtOnce) {
  const Csr a = poisson({9, 9, 9});
  const auto work = [&] {
    return applied(lu(real_matrix(Device::cpu({.threads = 1}), a)), Values(a.rows, 1));
  };
  std::array<std::future<Values>, 3> results;
  for (auto& result : results) result = std::async(std::launch::async, work);
  const Values expected = work();
  for (auto& result : results) EXPECT_TRUE(same(result.get(), expected));
}

}  // namespace
}  // namespace slant::test
