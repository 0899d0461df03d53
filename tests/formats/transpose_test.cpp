// Products with the transpose and the conjugate transpose.
#include "formats/format_cases.hpp"

namespace slant::test {
namespace {

Csr transposed(Csr a, Op op) {
  std::vector<std::vector<std::pair<std::int32_t, Complex>>> rows(a.cols);
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    rows[column].emplace_back(row, op == Op::conjugate_transpose ? std::conj(value) : value);
  });
  Csr result{a.cols, a.rows};
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      result.columns.push_back(column);
      result.values.push_back(value);
    }
    result.row_offsets.push_back(std::ssize(result.values));
  }
  return result;
}

class Transpose : public FormatTest {
protected:
  static void expect_both_products(const AnyMatrix& a, const Csr& csr) {
    EXPECT_TRUE(multiplies_like(a, transposed(csr, Op::transpose), {.op = Op::transpose}));
    EXPECT_TRUE(
        multiplies_like(a, transposed(csr, Op::conjugate_transpose),
                        {.alpha = {2, -1}, .beta = {-1, 2}, .op = Op::conjugate_transpose}));
  }
};

TEST_P(Transpose, MatchesThePlainLoop) {
  const std::size_t count = small_or_large(2, 12);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t seed = 2000 + GetParam().position * count + i;
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Csr csr = random_pattern(seed, 300);
    expect_both_products(*make(csr), csr);
  }
}

TEST_P(Transpose, EmptyShapes) {
  for (const Csr& csr : {banded(0, 5, {}), banded(5, 0, {}), banded(3, 4, {})}) {
    expect_both_products(*make(csr), csr);
  }
}

TEST_P(Transpose, FollowsUpdates) {
  Csr csr = from_diagonals(70, 150, {{-3, true}, {0, true}, {90}});
  const auto a = make(csr);
  expect_both_products(*a, csr);

  csr.values = Random(7).values(std::ssize(csr.values));
  a->update_values(csr.values, true);
  expect_both_products(*a, csr);

  const Values diagonal = Random(8).values(70);
  for_each_entry(csr, [&](Index row, Index column, Complex& value) {
    if (row == column) value = diagonal[row];
  });
  a->update_diagonal(diagonal, false);
  expect_both_products(*a, csr);
}

INSTANTIATE_CASES(Formats, Transpose, format_cases({real32, complex64, mixed64}));

}  // namespace
}  // namespace slant::test
