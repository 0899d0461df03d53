// Products with several vectors at once, against the plain loop on each of them.
#include "formats/format_cases.hpp"
#include "support/guarded.hpp"
#include "support/scattered.hpp"

namespace slant::test {
namespace {

constexpr DenseOrder by_rows = DenseOrder::by_rows;
constexpr DenseOrder by_columns = DenseOrder::by_columns;

struct Arrangement {
  DenseOrder order = by_rows;
  Index padding = 0;
  Index shift = 0;  ///< Off its alignment, in real numbers.

  Index leading(Index rows, Index count) const {
    return (order == by_rows ? count : rows) + padding;
  }

  /// The vectors in one array, with `filler` between its lines.
  Values lay_out(const std::vector<Values>& vectors, Complex filler) const {
    const Index count = std::ssize(vectors);
    const Index rows = count == 0 ? 0 : std::ssize(vectors[0]);
    const Index step = leading(rows, count);
    const Index lines = order == by_rows ? rows : count;
    Values all(rows * count == 0 ? 0 : lines * step - padding, filler);
    for (Index v = 0; v < count; ++v) {
      for (Index row = 0; row < rows; ++row) {
        all[order == by_rows ? row * step + v : v * step + row] = vectors[v][row];
      }
    }
    return all;
  }
};

struct Several {
  Index count;
  Arrangement x{};
  Arrangement y{};
  Complex alpha = 1;
  Complex beta = 0;
  Op op = Op::none;
};

constexpr Complex several_alpha{1.5, -0.5};
constexpr Complex several_beta{-0.5, 2};

/// Takes X and Y as they lie in memory, and returns the new Y.
using Multiplier = std::function<Values(const Values& x, const Values& y, const Several&)>;

Multiplier multiplier_of(const Device& device, Types types, const Csr& csr,
                         const MatrixOptions& options) {
  return with_types(types, [&]<class M, class V>(M, V) -> Multiplier {
    const auto a = std::make_shared<Matrix<M>>(device, narrow<M>(csr), options);
    return [a](const Values& x, const Values& y, const Several& how) {
      auto input = Guarded<V>::input(a->device(), x, how.x.shift);
      auto output = Guarded<V>::output(a->device(), y, how.y.shift);
      const auto view = [&](Guarded<V>& array, Index rows, const Arrangement& arrangement) {
        return DenseView<V>(a->device(), array.view().data(), rows, how.count, arrangement.order,
                            arrangement.leading(rows, how.count));
      };
      const bool as_is = how.op == Op::none;
      a->multiply(how.op, view(input, as_is ? a->cols() : a->rows(), how.x),
                  view(output, as_is ? a->rows() : a->cols(), how.y), narrow<V>(how.alpha),
                  narrow<V>(how.beta));
      return output.read();
    };
  });
}

class SeveralVectors : public FormatTest {
protected:
  Multiplier prepare(const Csr& csr, MatrixOptions options = {}) const {
    options.format = GetParam().format;
    return multiplier_of(device, types(), csr, options);
  }

  /// `applied` is op(A). X has NaN between its lines, and with beta = 0 so has Y in them.
  static testing::AssertionResult is_right(const Multiplier& multiply, const Csr& applied,
                                           const Several& how, bool finite = true) {
    constexpr double guard = -77;
    const Csr a = types().matrix(applied);
    Random random(a.rows + how.count);
    std::vector<Values> x;
    std::vector<Values> y;
    std::vector<Values> expected;
    for (Index v = 0; v < how.count; ++v) {
      x.push_back(types().vector(random.values(a.cols)));
      if (!finite) x[v][v * 31 % a.cols] = v % 2 == 0 ? nan : infinity;
      y.push_back(
          types().vector(how.beta == 0.0 ? Values(a.rows, {nan, nan}) : random.values(a.rows)));
      expected.push_back(
          combine(types().scalar(how.alpha), product(a, x[v]), types().scalar(how.beta), y[v]));
    }
    return same(multiply(how.x.lay_out(x, {nan, nan}), how.y.lay_out(y, guard), how),
                how.y.lay_out(expected, guard))
           << " with " << how.count << " vectors, X by "
           << (how.x.order == by_rows ? "rows" : "columns") << " and Y by "
           << (how.y.order == by_rows ? "rows" : "columns");
  }

  /// The bits of `choice` pick the orders, the padding and the factors.
  static Several variant(Index count, std::size_t choice) {
    const auto has = [&](unsigned bit) { return (choice >> bit & 1U) != 0; };
    return {count,
            {has(0) ? by_columns : by_rows, has(2) ? 3 : 0, has(2) ? 1 : 0},
            {has(0) != has(3) ? by_columns : by_rows, has(2) ? 1 : 0, has(2) ? 3 : 0},
            has(1) ? several_alpha : 1,
            has(1) ? several_beta : 0};
  }

  static void expect_both_orders(const Multiplier& multiply, const Csr& csr, Index count) {
    for (const std::size_t choice : {0U, 7U}) {
      EXPECT_TRUE(is_right(multiply, csr, variant(count, choice ^ (GetParam().position & 9U))));
    }
  }
};

TEST_P(SeveralVectors, AwkwardMatrices) {
  const std::size_t step = small_or_large(3, 1);
  for (std::size_t i = GetParam().position % step; i < awkward_matrices().size(); i += step) {
    const auto& [name, csr] = awkward_matrices()[i];
    SCOPED_TRACE(name);
    expect_both_orders(prepare(csr), csr, 2 + static_cast<Index>(i % 4));
  }
}

// The counts lie around every width of the CPU's windows and the GPU's panels.
TEST_P(SeveralVectors, AnyCountInAnyArrangement) {
  const Csr csr = GetParam().format == Format::indexbdia ? block_banded(135, 141, 3, {-2, 0, 1}, 7)
                                                         : stencil(12, 11);
  const Multiplier multiply = prepare(csr);
  const std::size_t step = small_or_large(13, 1);
  std::size_t choice = GetParam().position;
  for (const Index count : {0, 1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 31, 32, 35}) {
    for (std::size_t done = 0; done < 16; done += step, choice += step) {
      EXPECT_TRUE(is_right(multiply, csr, variant(count, choice)));
    }
  }
}

TEST_P(SeveralVectors, NonFiniteXReachesOnlyRowsWithAnEntryInItsColumn) {
  const auto with_gaps = [](Index row) { return row % 4 != 0; };
  const Csr csr = from_diagonals(150, 150, {{-3, true, with_gaps}, {1, false, with_gaps}, {90}});
  const Multiplier multiply = prepare(csr);
  for (const std::size_t choice : {0U, 1U}) {
    EXPECT_TRUE(is_right(multiply, csr, variant(5, choice), false));
  }
}

TEST_P(SeveralVectors, Transposes) {
  const Csr csr = banded(70, 131, {-4, 0, 9});
  const Multiplier multiply = prepare(csr);
  for (const Op op : {Op::transpose, Op::conjugate_transpose}) {
    Csr applied = banded(131, 70, {-9, 0, 4});
    for_each_entry(applied, [&](Index row, Index column, Complex& value) {
      Index entry = csr.row_offsets[column];
      while (csr.columns[entry] != row) ++entry;
      value = op == Op::transpose ? csr.values[entry] : std::conj(csr.values[entry]);
    });
    Several how = variant(3, GetParam().position);
    how.op = op;
    EXPECT_TRUE(is_right(multiply, applied, how));
  }
}

/// Those of the formats that `keep` accepts.
std::vector<FormatCase> several_cases(const std::function<bool(const FormatCase&)>& keep) {
  std::vector<FormatCase> cases = format_cases({all_types.begin(), all_types.end()});
  std::erase_if(cases, std::not_fn(keep));
  return cases;
}

bool is_its_types_diagonal_format(const FormatCase& c) {
  return c.format == forced_formats[c.position % all_types.size() % forced_formats.size()];
}

INSTANTIATE_CASES(Formats, SeveralVectors, several_cases([](const FormatCase& c) {
                    return is_its_types_diagonal_format(c) || c.format >= Format::indexbdia;
                  }));

class SeveralVectorsScattered : public SeveralVectors {};

// CSR cuts the long rows, some of them more than once. Beside diagonals they are a remainder.
TEST_P(SeveralVectorsScattered, LongRowsAndStrayEntries) {
  const Index size = kind() == DeviceKind::cuda ? 4000 : 9000;
  const Index rows = GetParam().format == Format::csr ? 100 : size / 4;
  const Csr strays = scattered(rows, size, [=](Index row) {
    if (row == 0 || row == 40 || row == 41) return size;
    return row == rows - 1 ? size / 3 : row % 29 / 28;
  });
  const Csr csr = sum_of(from_diagonals(rows, size, {{0}, {5, true}}), strays);
  expect_both_orders(prepare(csr, {.remainder = true}), csr, 5);
}

INSTANTIATE_CASES(Formats, SeveralVectorsScattered, several_cases([](const FormatCase& c) {
                    return is_its_types_diagonal_format(c) || c.format == Format::csr;
                  }));

class SeveralVectorsFarApart : public SeveralVectors {};

// In column order the CPU takes such vectors one at a time, if Y has no room for a copy of two.
TEST_P(SeveralVectorsFarApart, MatchesThePlainLoop) {
  const Csr csr = scattered(70, 80'000, [](Index row) { return 3 + row % 9; });
  expect_both_orders(prepare(csr), csr, 3);
}

INSTANTIATE_CASES(Formats, SeveralVectorsFarApart,
                  several_cases([](const FormatCase& c) { return c.format >= Format::csr; }));

class SeveralVectorsCopied : public SeveralVectors {
protected:
  /// Long rows repay the copy.
  static Csr long_rows(Index rows, Index cols) {
    return block_banded(rows, cols, 5, {-9, -1, 0, 1, 2, 3, 7, 20}, 7);
  }
};

// The CPU copies vectors in column order into the columns of Y that it has not filled yet.
TEST_P(SeveralVectorsCopied, WhateverRoomYHas) {
  for (const auto& [rows, cols] : {std::pair{285, 285}, {280, 330}, {300, 95}}) {
    const Csr csr = long_rows(rows, cols);
    const Multiplier multiply = prepare(csr);
    for (const Index count : {7, 8, 16, 37}) {
      EXPECT_TRUE(is_right(multiply, csr, {count, {by_columns, 3, 1}, {by_columns}, 1, 0}));
      EXPECT_TRUE(
          is_right(multiply, csr, {count, {by_columns}, {by_columns, 0, 1}, several_alpha, 0}));
    }
  }
}

TEST_P(SeveralVectorsCopied, SparesWhatYMustKeep) {
  const Csr csr = long_rows(285, 285);
  const Multiplier multiply = prepare(csr);
  EXPECT_TRUE(is_right(multiply, csr, {16, {by_columns}, {by_columns, 2}, 1, 0}));
  EXPECT_TRUE(is_right(multiply, csr, {16, {by_columns}, {by_columns}, 1, several_beta}));
}

TEST_P(SeveralVectorsCopied, NonFiniteXReachesOnlyRowsWithAnEntryInItsColumn) {
  const Csr csr = long_rows(285, 285);
  EXPECT_TRUE(is_right(prepare(csr), csr, variant(16, 1), false));
}

// Short rows repay it only if they span much of X, and then even for two vectors.
TEST_P(SeveralVectorsCopied, ShortRowsFarApart) {
  constexpr Index size = 18'000;
  const Csr csr = from_diagonals(size, size, {{1 - size / 2}, {0}, {size / 2}});
  EXPECT_TRUE(is_right(prepare(csr), csr, variant(9, 1)));
}

INSTANTIATE_CASES(Formats, SeveralVectorsCopied, several_cases([](const FormatCase& c) {
                    return c.kind == DeviceKind::cpu && c.format >= Format::indexbdia;
                  }));

class SeveralVectorsAtScale : public SeveralVectors {};

// Columns need 32 bits, and the CPU writes Y around the cache where it is aligned.
TEST_P(SeveralVectorsAtScale, MatchesThePlainLoop) {
  const Index rows = small_or_large(300, 66'000);
  const Index count = small_or_large(2, types().single && !types().complex_vectors ? 32 : 16);
  const Csr csr = from_diagonals(rows, 70'000, {{-1, true}, {0}, {69'800}});
  const Multiplier multiply = prepare(csr);
  EXPECT_TRUE(is_right(multiply, csr, variant(count, 0)));
  EXPECT_TRUE(is_right(multiply, csr, variant(count, 1)));
}

INSTANTIATE_CASES(Formats, SeveralVectorsAtScale, several_cases([](const FormatCase& c) {
                    constexpr std::array formats{Format::dia, Format::csr, Format::sell};
                    return c.format == formats[c.position % all_types.size() % formats.size()];
                  }));

TEST(FormatsOnCpu, ThreadCountDoesNotChangeABitOfSeveralVectors) {
  constexpr Index count = 7;
  Random random(1);
  Csr csr = stencil(50, 201);
  csr.values = random.inexact_values(std::ssize(csr.values));
  const Values x = random.inexact_values(csr.rows * count);
  for (const Format format : {Format::dia, Format::csr, Format::sell}) {
    for (const DenseOrder order : {by_rows, by_columns}) {
      const auto multiply_with = [&](int threads) {
        return multiplier_of(Device::cpu({.threads = threads}), real64, csr, {.format = format})(
            x, x, {count, {order}, {order}, several_alpha, several_beta});
      };
      EXPECT_TRUE(same(multiply_with(3), multiply_with(1))) << to_string(format);
    }
  }
}

TEST(FormatsOnCpu, ThreadCountDoesNotChangeABitOfProductsWithBlocks) {
  constexpr Index size = 9000;
  Random random(2);
  Csr csr = block_banded(size, size, 5, {-40, -1, 0, 1, 40}, 7);
  csr.values = random.inexact_values(std::ssize(csr.values));
  for (const Index count : {1, 16}) {
    const Values x = random.inexact_values(size * count);
    for (const Format format : {Format::indexbdia, Format::csr, Format::sell}) {
      const auto multiply_with = [&](int threads) {
        return multiplier_of(Device::cpu({.threads = threads}), real64, csr, {.format = format})(
            x, x, {count, {by_columns}, {by_columns}, several_alpha, 0});
      };
      EXPECT_TRUE(same(multiply_with(3), multiply_with(1))) << to_string(format);
    }
  }
}

class SeveralOperands : public DeviceTest<> {};

TEST_P(SeveralOperands, MayBeColumnsOfOneArray) {
  const Matrix<double> a(device, narrow<double>(diagonal_matrix({2, 3})));
  Vector<double> all(device, std::vector<double>{1, 2, 0, 0, 9, 3, 4, 0, 0, 9});
  const auto columns = [&](Index first) {
    return DenseView<double>(device, all.data() + first, 2, 2, by_rows, 5);
  };
  a.multiply(columns(0), columns(2));
  EXPECT_EQ(all.to_host(), (std::vector<double>{1, 2, 2, 4, 9, 3, 4, 9, 12, 9}));
  EXPECT_REFUSED(a.multiply(columns(0), columns(1)), "overlap");
  EXPECT_REFUSED(a.multiply(columns(3), columns(2)), "overlap");
  EXPECT_REFUSED(a.multiply(columns(0), {device, all.data() + 2, 2, 2, by_rows, 3}), "overlap");
}

TEST_P(SeveralOperands, AreRefusedWithTheReason) {
  const Matrix<double> a(device, narrow<double>(banded(4, 3, {0})));
  Vector<double> x(device, 12);
  Vector<double> y(device, 12);
  const auto view = [&](Vector<double>& array, Index rows, Index count) {
    return DenseView<double>(device, array.data(), rows, count, by_rows);
  };
  EXPECT_REFUSED(a.multiply(view(x, 4, 2), view(y, 4, 2)), "X has 4 rows", "3");
  EXPECT_REFUSED(a.multiply(Op::transpose, view(x, 4, 2), view(y, 4, 2)), "Y has 4 rows", "3");
  EXPECT_REFUSED(a.multiply(view(x, 3, 2), view(y, 4, 3)), "2 columns", "3");
  EXPECT_REFUSED(view(x, -1, 2), "-1");
  EXPECT_REFUSED(DenseView<double>(device, x.data(), 3, 2, by_columns, 2), "leading", "3");
  EXPECT_REFUSED(DenseView<double>(device, x.data(), 3, 2, by_rows, Index{1} << 62), "larger");
  EXPECT_REFUSED(DenseView<double>(device, nullptr, 3, 2, by_rows), "null");
  if (kind() == DeviceKind::cuda) {
    std::vector<double> host(6);
    EXPECT_REFUSED(a.multiply({Location{}, host.data(), 3, 2, by_rows, 2}, view(y, 4, 2)), "X");
  }
}

INSTANTIATE_CASES(Formats, SeveralOperands, both_devices);

}  // namespace
}  // namespace slant::test
