#include "events/plain.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

/// Plain records in a device's memory, moved as floats.
template <class Record>
class OnDevice {
public:
  OnDevice(const Device& device, const std::vector<Record>& host)
      : words_(device, std::span(reinterpret_cast<const float*>(host.data()),
                                 host.size() * sizeof(Record) / sizeof(float))) {}

  VectorView<Record> view() {
    return {words_.device(), reinterpret_cast<Record*>(words_.data()),
            words_.size() * Index{sizeof(float)} / Index{sizeof(Record)}};
  }

private:
  Vector<float> words_;
};

class Streams : public DeviceTest<> {};

TEST_P(Streams, SortAndSumWhatTheyCopyAndTakeUpdatesInItsOrder) {
  Csr given = scrambled(random_uneven(300, 200, 1));
  auto a = stream_of<Complex>(device, given);
  EXPECT_TRUE(same(csr_of(a), canonical(given)));
  EXPECT_FALSE(a.view().row_offsets.wide());
  given.values = Random(2).values(std::ssize(given.values));
  a.update_values(given.values);
  EXPECT_TRUE(same(csr_of(a), canonical(given)));
  given.values.pop_back();
  EXPECT_REFUSED(a.update_values(given.values), "values", std::to_string(given.values.size()));
}

TEST_P(Streams, CopyAMatrixOfAnyFormatAndMissItsUpdates) {
  Csr given = banded(70, 50, {-3, 0, 2});
  given.values[4] = 0;  // A stored zero stays, and a format's padding does not come.
  for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2, Format::indexbdia,
                              Format::csr, Format::sell}) {
    Matrix<Complex> matrix(device, narrow<Complex>(given),
                           {.format = format, .allow_timing = false});
    const auto copied = EventStream<Complex>::from_matrix(matrix);
    matrix.update_values(Values(given.values.size(), 1));
    EXPECT_TRUE(same(csr_of(copied), given));
  }
  for (const Index rows : {0, 3}) {
    const CsrMatrix<float> empty{rows, 4, std::vector<Index>(rows + 1), {}, {}};
    EXPECT_TRUE(same(csr_of(EventStream<float>::from_matrix({device, empty})), widen(empty)));
  }
}

TEST_P(Streams, BorrowWithoutACopyAtAnyNaturalAlignment) {
  const Csr a = random_uneven(200, 200, 1);
  OnDevice offsets(device, a.row_offsets);
  OnDevice columns(device, a.columns);
  const Index nnz = std::ssize(a.values);
  Vector<double> reals(device, 2 * nnz + 1);
  const VectorView<Complex> values(device, reinterpret_cast<Complex*>(reals.data() + 1), nnz);
  const std::size_t held = device.memory_use().current;
  auto borrowed =
      EventStream<Complex>::borrow(device, {200, 200, VectorView<const Index>(offsets.view()),
                                            VectorView<const int>(columns.view()), values});
  EXPECT_EQ(device.memory_use().current, held);
  EXPECT_EQ(borrowed.view().values.data(), values.data());

  copy<Complex>(device, a.values, values);
  EXPECT_TRUE(same(csr_of(add(multiply(borrowed, borrowed), borrowed)),
                   plain_add(1, plain_multiply(a, a), 1, a)));
  EXPECT_REFUSED(borrowed.update_values(a.values), "borrowed");
}

TEST_P(Streams, RefuseBadArrays) {
  const auto make = [&](const CsrMatrix<double>& csr) { EventStream<double>(device, csr); };
  EXPECT_REFUSED(make({2, 3, {0, 1, 2}, {0, 3}, {1, 1}}), "columns[1]", "3");
  EXPECT_REFUSED(make({2, 3, {0, 2, 1}, {0}, {1}}), "decrease");
  EXPECT_REFUSED(make({2, 3, {0, 1, 2}, {0, 1}, {1}}), "values", "1", "2");

  const Device cpu = Device::cpu();
  const CsrMatrix<double> repeated{2, 3, {0, 0, 2}, {1, 1}, {1, 1}};
  EXPECT_REFUSED(EventStream<double>::borrow(cpu, repeated), "do not rise");
  const std::vector<Index> wide{0, 1};
  EXPECT_REFUSED(
      EventStream<double>::borrow(cpu, {2, 3, repeated.row_offsets, wide, repeated.values}),
      "64-bit");
  if (kind() == DeviceKind::cuda) {
    EXPECT_REFUSED(EventStream<double>::borrow(device, repeated), "cpu", "cuda:0");
  }
}

TEST_P(Streams, ImportAndExportTheMarkedForm) {
  const MarkedEvents<double> emitted{
      4, {3, 1, 3, end_of_row, end_of_row, 0, end_of_row}, {1, 2, 4, nan, nan, 8, nan}};
  const auto a = EventStream<double>::from_marked(device, emitted);
  EXPECT_TRUE(same(csr_of(a), {3, 4, {0, 2, 2, 3}, {1, 3, 0}, {2, 5, 8}}));
  const MarkedEvents<double> marked = a.to_marked();
  EXPECT_EQ(marked.cols, 4);
  EXPECT_EQ(marked.positions, (std::vector{1, 3, end_of_row, end_of_row, 0, end_of_row}));
  EXPECT_EQ(marked.values, (std::vector<double>{2, 5, 0, 0, 8, 0}));

  for (const Csr& given : {random_uneven(900, 500, 1), Csr{0, 3}, Csr{2, 0, {0, 0, 0}}}) {
    const MarkedEvents<Complex> events = stream_of<Complex>(device, given).to_marked();
    EXPECT_TRUE(same(csr_of(EventStream<Complex>::from_marked(device, events)), given));
  }
  const auto import = [&](const MarkedEvents<double>& events) {
    EventStream<double>::from_marked(device, events);
  };
  EXPECT_REFUSED(import({4, {0, 4, end_of_row}, {1, 1, 1}}), "positions[1] is 4");
  EXPECT_REFUSED(import({4, {-2, end_of_row}, {1, 1}}), "positions[0] is -2");
  EXPECT_REFUSED(import({4, {end_of_row, 2}, {1, 1}}), "last", "marker");
  EXPECT_REFUSED(import({4, {end_of_row}, {}}), "values");
}

TEST_P(Streams, ScaleTransposeAndDropZeros) {
  const Csr long_row =
      random_rows(70, 3000, [](Index row) { return row == 60 ? 2500 : row % 9 / 8; }, 1);
  for (const Types types : event_types) {
    for (const Csr& given : {random_uneven(130, 70, 1), long_row, Csr{0, 3}}) {
      const Csr a = types.matrix(given);
      with_types(types, [&]<class T>(T, auto) {
        const auto stream = stream_of<T>(device, a);
        EXPECT_TRUE(same(csr_of(transpose(stream)), plain_transpose(a)));
        EXPECT_TRUE(same(csr_of(conjugate_transpose(stream)), plain_transpose(a, true)));
        EXPECT_TRUE(same(csr_of(scale(narrow<T>(Complex{2, 3}), stream)),
                         plain_add(types.scalar({1, 3}), a, 1, a)));
        EXPECT_TRUE(same(csr_of(drop_zeros(stream)), a));
        EXPECT_TRUE(same(csr_of(EventStream<T>::from_marked(device, stream.to_marked())), a));
      });
    }
  }
}

TEST_P(Streams, ScaleWithTheRoundingOfASum) {
  const Csr a = inexact(banded(500, 500, {0, 1}));
  for (const Types types : event_types) {
    with_types(types, [&]<class T>(T, auto) {
      const T alpha = narrow<T>(Complex{0.3, 0.7});
      const auto stream = stream_of<T>(device, a);
      const auto empty = stream_of<T>(device, banded(500, 500, {}));
      EXPECT_TRUE(same(csr_of(scale(alpha, stream)), csr_of(add(alpha, stream, T{1}, empty))))
          << types.name();
    });
  }
}

// More counts than one round of every stripe takes.
TEST_P(Streams, DropZerosFromAMillionEntries) {
  const int size = small_or_large(5000, 1100000);
  CsrMatrix<float> row{1, size, {0, size}};
  for (int k = 0; k < size; ++k) {
    row.columns.push_back(k);
    row.values.push_back(static_cast<float>(k % 2));
  }
  const CsrMatrix<float> kept = drop_zeros(EventStream<float>(device, row)).to_csr();
  std::erase_if(row.columns, [](int column) { return column % 2 == 0; });
  EXPECT_TRUE(kept.columns == row.columns);
}

INSTANTIATE_CASES(Events, Streams, both_devices);

}  // namespace
}  // namespace slant::test
