#include "peers/sliced_ell.hpp"

#include <limits>
#include <vector>

#include "harness/launch.cuh"

namespace slant::bench {
namespace {

/// Values are only moved, so device code needs their size and not their type.
template <std::size_t Bytes>
struct alignas(Bytes) Bits {
  unsigned words[Bytes / sizeof(unsigned)];
};

struct MeasureSlice {
  const int* row_offsets;
  Index rows;
  int slice_height;
  int* widths;

  __device__ void operator()(Index slice) const {
    const Index first = slice * slice_height;
    int width = 0;
    for (Index row = first; row < first + slice_height && row < rows; ++row) {
      width = max(width, row_offsets[row + 1] - row_offsets[row]);
    }
    widths[slice] = width;
  }
};

template <class Value>
struct FillRow {
  const int* row_offsets;
  const int* csr_columns;
  const Value* csr_values;
  Index rows;
  int slice_height;
  const int* slice_offsets;
  int* columns;
  Value* values;

  /// Also runs for the rows that pad the last slice.
  __device__ void operator()(Index row) const {
    const Index slice = row / slice_height;
    Index entry = row < rows ? row_offsets[row] : 0;
    const Index row_end = row < rows ? row_offsets[row + 1] : 0;
    const Index slice_end = slice_offsets[slice + 1];
    for (Index slot = slice_offsets[slice] + row % slice_height; slot < slice_end;
         slot += slice_height, ++entry) {
      columns[slot] = entry < row_end ? csr_columns[entry] : -1;
      values[slot] = entry < row_end ? csr_values[entry] : Value{};
    }
  }
};

std::vector<int> find_slice_offsets(const Pattern& pattern, int slice_height) {
  const Device& device = pattern.row_offsets.device();
  const Index rows = pattern.row_offsets.size() - 1;
  const Array<int> widths(device, (rows + slice_height - 1) / slice_height);
  gpu::launch(device, widths.size(),
              MeasureSlice{pattern.row_offsets.data(), rows, slice_height, widths.data()});

  std::vector<int> offsets(static_cast<std::size_t>(widths.size()) + 1);
  gpu::download(device, widths.data(), offsets.data() + 1, widths.bytes());
  Index slots = 0;
  for (int& offset : offsets) {
    slots += Index{offset} * slice_height;
    if (slots > std::numeric_limits<int>::max()) throw Error("too many slots for 32-bit offsets");
    offset = static_cast<int>(slots);
  }
  return offsets;
}

}  // namespace

template <Scalar T>
SlicedEll<T> to_sliced_ell(const Csr<T>& a, int slice_height) {
  const Device& device = a.device();
  const std::vector<int> offsets = find_slice_offsets(*a.pattern, slice_height);
  const auto slices = static_cast<Index>(offsets.size()) - 1;
  SlicedEll<T> ell{slice_height, upload(device, offsets.data(), slices + 1),
                   Array<int>(device, offsets.back()), Array<T>(device, offsets.back())};

  using Value = Bits<sizeof(T)>;
  gpu::launch(
      device, slices * slice_height,
      FillRow<Value>{a.row_offsets(), a.columns(), reinterpret_cast<const Value*>(a.values.data()),
                     a.rows(), slice_height, ell.slice_offsets.data(), ell.columns.data(),
                     reinterpret_cast<Value*>(ell.values.data())});
  return ell;
}

template SlicedEll<float> to_sliced_ell(const Csr<float>&, int);
template SlicedEll<double> to_sliced_ell(const Csr<double>&, int);
template SlicedEll<std::complex<float>> to_sliced_ell(const Csr<std::complex<float>>&, int);
template SlicedEll<Complex> to_sliced_ell(const Csr<Complex>&, int);

}  // namespace slant::bench
