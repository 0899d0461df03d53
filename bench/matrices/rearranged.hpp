// New host matrices from the entries of another, by plain loops.
#pragma once

#include <algorithm>
#include <vector>

#include "harness/array.hpp"

namespace slant::bench {

/// With 32-bit offsets.
template <Scalar T>
Csr<T> narrowed(const CsrMatrix<T>& a) {
  const Device host = Device::cpu();
  const Index nnz = std::ssize(a.values);
  Pattern pattern{Array<int>(host, a.rows + 1), upload(host, a.columns.data(), nnz), a.cols};
  std::ranges::transform(a.row_offsets, pattern.row_offsets.data(), narrow);
  return {std::make_shared<Pattern>(std::move(pattern)), upload(host, a.values.data(), nnz)};
}

/// Repeated along the diagonal.
template <Scalar T>
Csr<T> tile(const Csr<T>& a, Index copies) {
  const Device host = Device::cpu();
  const Index nnz = a.nnz();
  Pattern pattern{Array<int>(host, narrow(copies * a.rows()) + Index{1}),
                  Array<int>(host, narrow(copies * nnz)), narrow(copies * a.cols())};
  Array<T> values(host, copies * nnz);
  pattern.row_offsets.data()[0] = 0;
#pragma omp parallel for
  for (Index copy = 0; copy < copies; ++copy) {
    const auto moved_by = [](Index shift) {
      return [shift](Index index) { return static_cast<int>(index + shift); };
    };
    std::transform(a.row_offsets() + 1, a.row_offsets() + a.rows() + 1,
                   pattern.row_offsets.data() + copy * a.rows() + 1, moved_by(copy * nnz));
    std::transform(a.columns(), a.columns() + nnz, pattern.columns.data() + copy * nnz,
                   moved_by(copy * a.cols()));
    std::copy_n(a.values.data(), nnz, values.data() + copy * nnz);
  }
  return {std::make_shared<Pattern>(std::move(pattern)), std::move(values)};
}

template <Scalar T>
Csr<T> transposed(const Csr<T>& a) {
  const Device host = Device::cpu();
  Pattern pattern{Array<int>(host, a.cols() + 1), Array<int>(host, a.nnz()), a.rows()};
  Array<T> values(host, a.nnz());
  int* offsets = pattern.row_offsets.data();
  std::fill_n(offsets, a.cols() + 1, 0);
  for (Index entry = 0; entry < a.nnz(); ++entry) ++offsets[a.columns()[entry] + 1];
  accumulate_lengths(pattern.row_offsets);

  std::vector<int> next(offsets, offsets + a.cols());
  for (int row = 0; row < a.rows(); ++row) {
    for (int entry = a.row_offsets()[row]; entry < a.row_offsets()[row + 1]; ++entry) {
      const int place = next[a.columns()[entry]]++;
      pattern.columns.data()[place] = row;
      values.data()[place] = a.values.data()[entry];
    }
  }
  return {std::make_shared<Pattern>(std::move(pattern)), std::move(values)};
}

/// With empty rows or columns after its own.
template <Scalar T>
Csr<T> padded_to_square(const Csr<T>& a) {
  const Device host = Device::cpu();
  const Index size = std::max(a.rows(), a.cols());
  Pattern pattern{Array<int>(host, size + 1), copy_to(host, a.pattern->columns), size};
  for (Index row = 0; row <= size; ++row) {
    pattern.row_offsets.data()[row] = a.row_offsets()[std::min(row, a.rows())];
  }
  return {std::make_shared<Pattern>(std::move(pattern)), copy_to(host, a.values)};
}

}  // namespace slant::bench
