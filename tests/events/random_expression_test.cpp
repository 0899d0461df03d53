// Seeded expressions, written both as text and with operators, against dense loops.
#include <algorithm>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

struct DenseCell {
  Complex value = 0;
  double bound = 0;  ///< The value with no cancellation, and so above 0 on the pattern alone.
};

using DenseMatrix = std::vector<std::vector<DenseCell>>;

DenseMatrix dense_from(Index rows, Index cols, const std::function<DenseCell(Index, Index)>& cell) {
  DenseMatrix dense(rows);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) dense[i].push_back(cell(i, j));
  }
  return dense;
}

DenseCell plus_multiple(DenseCell sum, DenseCell factor, DenseCell term) {
  return {sum.value + factor.value * term.value, sum.bound + factor.bound * term.bound};
}

Csr stored_cells(const DenseMatrix& dense) {
  Csr csr{std::ssize(dense), std::ssize(dense[0])};
  for (const std::vector<DenseCell>& row : dense) {
    for (int column = 0; column < csr.cols; ++column) {
      if (row[column].bound == 0) continue;
      csr.columns.push_back(column);
      csr.values.push_back(row[column].value);
    }
    csr.row_offsets.push_back(std::ssize(csr.columns));
  }
  return csr;
}

void expect_dense(const Csr& actual, const DenseMatrix& dense, double epsilon) {
  const Csr expected = stored_cells(dense);
  ASSERT_EQ(actual.cols, expected.cols);
  ASSERT_EQ(actual.row_offsets, expected.row_offsets);
  ASSERT_EQ(actual.columns, expected.columns);
  for (Index row = 0; row < actual.rows; ++row) {
    for (Index i = actual.row_offsets[row]; i < actual.row_offsets[row + 1]; ++i) {
      const DenseCell cell = dense[row][actual.columns[i]];
      ASSERT_LE(std::abs(actual.values[i] - cell.value), 64 * epsilon * cell.bound);
    }
  }
}

template <class T>
class ExpressionSampler {
public:
  struct Sample {
    std::string text;
    Expression<T> expression;
    DenseMatrix dense;
  };

  ExpressionSampler(const Device& device, std::uint64_t seed) : device_(device), random_(seed) {}

  Index draw_size() { return random_.one_in(5) ? 1 : random_.between(4, 5); }

  /// Often repeats an earlier part.
  Sample draw(Index rows, Index cols, int depth) {
    std::vector<Sample>& earlier = drawn_[{rows, cols, depth}];
    if (!earlier.empty() && random_.one_in(2)) {
      return earlier[random_.between(0, std::ssize(earlier) - 1)];
    }
    const Index choice = random_.between(0, 6);
    return earlier.emplace_back(depth == 0   ? operand(rows, cols)
                                : choice < 2 ? sum(rows, cols, depth)
                                : choice < 5 ? product(rows, cols, depth)
                                : choice < 6 ? scaled(rows, cols, depth)
                                             : flipped(rows, cols, depth));
  }

  const typename Expression<T>::Operands& operands() const { return operands_; }

private:
  Sample part(Index rows, Index cols, int depth) {
    return draw(rows, cols, random_.one_in(5) ? 0 : depth - 1);
  }

  Sample operand(Index rows, Index cols) {
    const DenseMatrix dense = dense_from(rows, cols, [&](Index, Index) {
      const Complex value = random_.one_in(2) ? narrow<T>(random_.value()) : T{};
      return DenseCell{value, std::abs(value)};
    });
    const std::string name = "m_" + std::to_string(operands_.size());
    const EventStream<T> matrix(device_, narrow<T>(stored_cells(dense)));
    operands_.emplace(name, matrix);
    return {name, matrix, dense};
  }

  Sample sum(Index rows, Index cols, int depth) {
    const Sample a = part(rows, cols, depth), b = part(rows, cols, depth);
    const bool minus = random_.one_in(2);
    return {'(' + a.text + (minus ? " - " : " + ") + b.text + ')',
            minus ? a.expression - b.expression : a.expression + b.expression,
            dense_from(rows, cols, [&](Index i, Index j) {
              return plus_multiple(a.dense[i][j], {minus ? -1 : 1, 1}, b.dense[i][j]);
            })};
  }

  Sample product(Index rows, Index cols, int depth) {
    const Index inner = draw_size();
    const Sample a = part(rows, inner, depth), b = part(inner, cols, depth);
    return {'(' + a.text + '*' + b.text + ')', a.expression * b.expression,
            dense_from(rows, cols, [&](Index i, Index j) {
              DenseCell cell;
              for (Index k = 0; k < inner; ++k) {
                cell = plus_multiple(cell, a.dense[i][k], b.dense[k][j]);
              }
              return cell;
            })};
  }

  Sample scaled(Index rows, Index cols, int depth) {
    const Sample a = part(rows, cols, depth);
    const auto sample = [&](const std::string& text, const Expression<T>& scaled, Complex factor) {
      return Sample{'(' + text + ')', scaled, dense_from(rows, cols, [&](Index i, Index j) {
                      return plus_multiple({}, {factor, std::abs(factor)}, a.dense[i][j]);
                    })};
    };
    const Index choice = random_.between(0, std::floating_point<T> ? 2 : 4);
    if (choice == 0) return sample('-' + a.text, -a.expression, -1);
    if (choice == 1) return sample("0.5*" + a.text, 0.5 * a.expression, 0.5);
    if (choice == 2) return sample(a.text + "/3", a.expression / 3, 1.0 / 3);
    return sample(a.text + "*(1-2i)", a.expression * narrow<T>(Complex(1, -2)), {1, -2});
  }

  Sample flipped(Index rows, Index cols, int depth) {
    const Sample a = part(cols, rows, depth);
    const bool conjugate = random_.one_in(2);
    return {a.text + (conjugate ? "'" : ".'"),
            conjugate ? adjoint(a.expression) : transposed(a.expression),
            dense_from(rows, cols, [&](Index i, Index j) {
              const DenseCell cell = a.dense[j][i];
              return DenseCell{conjugate ? std::conj(cell.value) : cell.value, cell.bound};
            })};
  }

  Device device_;
  Random random_;
  typename Expression<T>::Operands operands_;
  std::map<std::tuple<Index, Index, int>, std::vector<Sample>> drawn_;
};

class RandomExpressions : public DeviceTest<> {
protected:
  template <class T>
  void check_seeds(std::uint64_t first) {
    const std::uint64_t count = simulated(kind()) ? 2 : small_or_large(30, 250);
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
      ExpressionSampler<T> sampler(device, seed);
      const Index rows = sampler.draw_size();
      const auto sample = sampler.draw(rows, sampler.draw_size(), 4);
      SCOPED_TRACE(sample.text);
      for (const auto& written :
           {sample.expression, Expression<T>(sample.text, sampler.operands())}) {
        expect_dense(widen(evaluate(written).to_csr()), sample.dense,
                     std::numeric_limits<RealOf<T>>::epsilon());
      }
    }
  }
};

TEST_P(RandomExpressions, MatchDenseLoops) {
  check_seeds<float>(1000);
  check_seeds<std::complex<double>>(2000);
}

INSTANTIATE_CASES(Events, RandomExpressions, both_devices);

TEST(RandomText, IsParsedOrRefusedAtAPlaceInIt) {
  const std::vector<std::string> pieces{"A",    "A",    "B", "(", ")", "+",  "-",  "*",
                                        "/",    "'",    ".", "2", "0", "i",  " ",  "1e308",
                                        "\xc3", {'\0'}, "e", "_", "^", ".'", "*A", "+A"};
  Random random(7);
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = random.one_in(2) ? "A" : "";
    for (Index left = random.between(0, 6); left > 0; --left) {
      text += pieces[random.between(0, std::ssize(pieces) - 1)];
    }
    // With no terminator after it, a sanitizer sees any read past the end.
    const std::vector<char> bytes(text.begin(), text.end());
    try {
      const Formula formula({bytes.data(), bytes.size()});
      ASSERT_EQ(formula.shape({{"A", {3, 3}}}), (MatrixShape{3, 3})) << text;
      ASSERT_EQ(text.find_first_of("B^\xc3"), std::string::npos) << text;
      ++accepted;
    } catch (const ExpressionError& error) {
      ASSERT_LE(error.position(), std::min(text.size(), text.find_first_of("^\xc3"))) << text;
    }
  }
  EXPECT_GT(accepted, 200);
}

}  // namespace
}  // namespace slant::test
