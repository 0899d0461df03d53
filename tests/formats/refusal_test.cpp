// Bad input gets an error that names the value, and leaves the matrix usable.
#include "formats/format_cases.hpp"

namespace slant::test {
namespace {

class MatrixRefusal : public DeviceTest<> {
protected:
  /// Expects the arrays to be refused in both index widths, on the host and on the device.
  void expect_bad_arrays(const Csr& bad, const std::string& word) const {
    for (const bool wide : {false, true}) {
      for (const bool on_device : {false, true}) {
        EXPECT_REFUSED(AnyMatrix::make(device, real64, bad, {}, {wide, wide, on_device, on_device}),
                       word);
      }
    }
    EXPECT_EQ(device.memory_use().current, 0U);
  }

  void expect_unharmed(const Matrix<double>& a) const {
    const Vector<double> x(device, csr.cols, 1.0);
    Vector<double> y(device, csr.rows);
    a.multiply(x, y);
    EXPECT_TRUE(same(widen(y.to_host()), product(csr, Values(csr.cols, 1))));
  }

  Csr csr = real64.matrix(banded(143, 157, {-1, 0, 2}));
};

TEST_P(MatrixRefusal, ColumnOutOfRange) {
  for (const int column : {157, -3, 2'000'000'000}) {
    csr.columns[400] = column;
    expect_bad_arrays(csr, std::to_string(column));
  }
}

TEST_P(MatrixRefusal, WideColumnThatWouldWrapIntoRange) {
  const std::vector<std::int64_t> offsets{0, 1};
  const std::vector<std::int64_t> columns{(Index{1} << 32) + 1};
  const std::vector<double> values{1};
  EXPECT_REFUSED(Matrix<double>(device, {1, 5, offsets, columns, values}), "4294967297");
}

TEST_P(MatrixRefusal, EntryInAMatrixWithNoColumns) {
  expect_bad_arrays({1, 0, {0, 1}, {0}, {1}}, "column");
}

TEST_P(MatrixRefusal, OffsetsThatDecrease) {
  for (const int offset : {77, -5}) {
    csr.row_offsets[130] = offset;
    expect_bad_arrays(csr, std::to_string(offset));
  }
}

TEST_P(MatrixRefusal, OffsetFarPastTheEntries) {
  csr.row_offsets[130] = 1'234'567'890;
  expect_bad_arrays(csr, "1234567890");
}

TEST_P(MatrixRefusal, OffsetsThatDoNotStartAtZero) {
  expect_bad_arrays({1, 40, {17, 20}, std::vector<std::int32_t>(20), Values(20)}, "17");
}

TEST_P(MatrixRefusal, OffsetsThatDoNotEndAtTheNumberOfEntries) {
  for (const int last : {427, 429}) {
    csr.row_offsets.back() = last;
    expect_bad_arrays(csr, std::to_string(last));
  }
}

TEST_P(MatrixRefusal, ArraysOfTheWrongLength) {
  Csr bad = csr;
  bad.row_offsets.resize(99);
  expect_bad_arrays(bad, "99");
  bad.row_offsets.clear();
  expect_bad_arrays(bad, "offsets");
  bad = csr;
  bad.values.resize(333);
  expect_bad_arrays(bad, "333");
  bad = csr;
  bad.columns.resize(555);
  expect_bad_arrays(bad, "555");
}

TEST_P(MatrixRefusal, DimensionsOutOfRange) {
  expect_bad_arrays({-4, 3}, "-4");
  expect_bad_arrays({0, -6}, "-6");
  expect_bad_arrays({0, max_dimension + 1}, "2147483648");
}

TEST_P(MatrixRefusal, VectorsOfTheWrongSize) {
  const Matrix<double> a(device, narrow<double>(csr));
  Vector<double> x(device, 157), y(device, 143), other(device, 150);
  EXPECT_REFUSED(a.multiply(other, y), "150", "157");
  EXPECT_REFUSED(a.multiply(x, other), "150", "143");
  expect_unharmed(a);
}

TEST_P(MatrixRefusal, DataOnAnotherDevice) {
  const CsrMatrix<double> arrays = narrow<double>(csr);
  Matrix<double> a(device, arrays);
  Vector<double> x(device, 157), y(device, 143);
  const Location elsewhere{DeviceKind::cuda, 5};
  EXPECT_REFUSED(a.multiply({elsewhere, x.data(), 157}, y), "cuda:5");
  EXPECT_REFUSED(a.multiply(x, {elsewhere, y.data(), 143}), "cuda:5");
  EXPECT_REFUSED(a.update_diagonal({elsewhere, y.data(), 143}), "cuda:5");

  CsrView<double> view = arrays;
  view.values = {elsewhere, view.values.data(), view.values.size()};
  EXPECT_REFUSED(a.update_values(view.values), "cuda:5");
  EXPECT_REFUSED(Matrix<double>(device, view), "cuda:5");

  if (kind() == DeviceKind::cuda) {
    const std::vector<double> host_x(157);
    EXPECT_REFUSED(a.multiply(host_x, y), "cpu", "cuda:0");
  }
  expect_unharmed(a);
}

TEST_P(MatrixRefusal, OverlappingVectorsButNotAdjacentOnes) {
  const Matrix<double> a(device, narrow<double>(csr));
  Vector<double> both(device, 300);
  const auto multiply_at = [&](Index x_first, Index y_first) {
    a.multiply(both.view().subview(x_first, 157), both.view().subview(y_first, 143));
  };
  EXPECT_REFUSED(multiply_at(0, 0), "overlap");
  EXPECT_REFUSED(multiply_at(0, 156), "overlap");
  EXPECT_REFUSED(multiply_at(142, 0), "overlap");
  EXPECT_NO_THROW(multiply_at(0, 157));
  EXPECT_NO_THROW(multiply_at(143, 0));
}

TEST_P(MatrixRefusal, UpdatesOfTheWrongSize) {
  Matrix<double> a(device, narrow<double>(csr));
  const std::vector<double> values(157);
  EXPECT_REFUSED(a.update_values(values), "157", "428");
  EXPECT_REFUSED(a.update_diagonal(values), "157", "143");
  expect_unharmed(a);
}

TEST_P(MatrixRefusal, UpdateOfAMainDiagonalThatIsNotAllInThePattern) {
  const std::vector<double> diagonal(143, 1.0);
  const Diagonal with_a_gap{0, false, [](Index row) { return row != 131; }};
  for (const Diagonal& second : {with_a_gap, Diagonal{1}}) {
    csr = real64.matrix(from_diagonals(143, 157, {{-1}, second}));
    Matrix<double> a(device, narrow<double>(csr));
    EXPECT_REFUSED(a.update_diagonal(diagonal), "diagonal");
    expect_unharmed(a);
  }
}

TEST_P(MatrixRefusal, UnknownFormat) {
  EXPECT_REFUSED(Matrix<double>(device, narrow<double>(csr), {.format = static_cast<Format>(41)}),
                 "41");
}

TEST_P(MatrixRefusal, FormatThatCannotFitStatesItsSize) {
  const Index size = simulated(kind()) ? 100'000 : 500'000;
  const CsrMatrix<Complex> arrays = anti_diagonal(size);
  const std::string message = message_of<OutOfMemory>([&] {
    Matrix<Complex>(device, arrays, {.format = Format::dia, .find_constant_diagonals = false});
  });
  const double value_bytes = 16 * std::pow(size, 2);
  EXPECT_NEAR(stated_bytes(message), value_bytes, 0.05 * value_bytes) << message;
  EXPECT_EQ(device.memory_use().current, 0U);
}

INSTANTIATE_CASES(Formats, MatrixRefusal, both_devices);

}  // namespace
}  // namespace slant::test
