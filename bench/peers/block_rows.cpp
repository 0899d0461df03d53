#include "peers/block_rows.hpp"

#include <algorithm>
#include <vector>

namespace slant::bench {
namespace {

/// Sets `found` to the block columns that a block row reaches, in order.
void find_blocks(const Pattern& pattern, int size, Index block_row, std::vector<int>& found) {
  const int* offsets = pattern.row_offsets.data() + block_row * size;
  found.clear();
  for (int entry = offsets[0]; entry < offsets[size]; ++entry) {
    const int block = pattern.columns.data()[entry] / size;
    if (!found.empty() && found.back() == block) continue;
    const auto place = std::ranges::lower_bound(found, block);
    if (place == found.end() || *place != block) found.insert(place, block);
  }
}

Array<int> block_row_offsets(const Pattern& pattern, int size) {
  const Index block_rows = pattern.rows() / size;
  Array<int> offsets(Device::cpu(), block_rows + 1);
  std::vector<int> found;
#pragma omp parallel for private(found)
  for (Index block_row = 0; block_row < block_rows; ++block_row) {
    find_blocks(pattern, size, block_row, found);
    offsets.data()[block_row + 1] = static_cast<int>(found.size());
  }
  accumulate_lengths(offsets);
  return offsets;
}

template <Scalar T>
BlockRows<T> convert_on_host(const Csr<T>& a, BlockOrder order) {
  const int size = a.block_size;
  const Index area = Index{size} * size;
  const Index block_rows = a.rows() / size;
  Array<int> offsets = block_row_offsets(*a.pattern, size);
  Array<int> columns(a.device(), offsets.data()[block_rows]);
  Array<T> values(a.device(), columns.size() * area);
  std::vector<int> found;
#pragma omp parallel for private(found)
  for (Index block_row = 0; block_row < block_rows; ++block_row) {
    find_blocks(*a.pattern, size, block_row, found);
    const Index first = offsets.data()[block_row];
    std::ranges::copy(found, columns.data() + first);
    std::fill_n(values.data() + first * area, std::ssize(found) * area, T{});
    for (Index i = 0; i < size; ++i) {
      const int* row = a.row_offsets() + block_row * size + i;
      Index block = first;
      for (int entry = row[0]; entry < row[1]; ++entry) {
        while (columns.data()[block] < a.columns()[entry] / size) ++block;
        const Index j = a.columns()[entry] % size;
        const Index place = order == BlockOrder::by_rows ? i * size + j : j * size + i;
        values.data()[block * area + place] = a.values.data()[entry];
      }
    }
  }
  return {{std::move(offsets), std::move(columns), a.cols() / size}, std::move(values)};
}

}  // namespace

template <Scalar T>
BlockRows<T> to_block_rows(const Csr<T>& a, BlockOrder order) {
  if (!is_gpu(a.device())) return convert_on_host(a, order);
  const BlockRows<T> host = convert_on_host(copy_to(Device::cpu(), a), order);
  return {copy_to(a.device(), host.blocks), copy_to(a.device(), host.values)};
}

int find_block_size(const Pattern& pattern, std::size_t scalar_bytes) {
  const auto bytes = [&](Index blocks, Index size) {
    return blocks * (size * size * static_cast<Index>(scalar_bytes) + Index{sizeof(int)});
  };
  int best = 0;
  Index least = bytes(pattern.columns.size(), 1) * 5 / 4;
  for (int size = 2; size <= 16; ++size) {
    if (pattern.rows() % size != 0 || pattern.cols % size != 0) continue;
    const Index needed =
        bytes(block_row_offsets(pattern, size).data()[pattern.rows() / size], size);
    if (needed >= least) continue;
    least = needed;
    best = size;
  }
  return best;
}

template BlockRows<float> to_block_rows(const Csr<float>&, BlockOrder);
template BlockRows<double> to_block_rows(const Csr<double>&, BlockOrder);
template BlockRows<std::complex<float>> to_block_rows(const Csr<std::complex<float>>&, BlockOrder);
template BlockRows<Complex> to_block_rows(const Csr<Complex>&, BlockOrder);

}  // namespace slant::bench
