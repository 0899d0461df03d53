// Arrays from slant's allocator, so that the peers get the same kind of memory as slant does.
#pragma once

#include <cstring>
#include <limits>
#include <memory>
#include <variant>

#include "harness/gpu.hpp"
#include "slant/csr.hpp"
#include "slant/error.hpp"

namespace slant::bench {

using Complex = std::complex<double>;

/// Uninitialised elements of any trivial type, on a device.
template <class T>
class Array {
public:
  Array(const Device& device, Index size)
      : buffer_(device, static_cast<std::size_t>(size) * sizeof(T)) {}

  const Device& device() const noexcept { return buffer_.device(); }
  Index size() const noexcept { return static_cast<Index>(bytes() / sizeof(T)); }
  std::size_t bytes() const noexcept { return buffer_.bytes(); }
  T* data() const noexcept { return static_cast<T*>(buffer_.data()); }
  VectorView<T> view() const { return {device(), data(), size()}; }

private:
  Buffer buffer_;
};

/// A copy of host elements.
template <class T>
Array<T> upload(const Device& device, const T* elements, Index size) {
  Array<T> array(device, size);
  if (!is_gpu(device)) {
    std::memcpy(array.data(), elements, array.bytes());
  } else if constexpr (built_with_cuda) {
    gpu::upload(device, elements, array.data(), array.bytes());
  }
  return array;
}

/// A host copy of elements on `device`.
template <class T>
Array<T> download(const Device& device, const T* elements, Index size) {
  if constexpr (built_with_cuda) {
    if (is_gpu(device)) {
      Array<T> array(Device::cpu(), size);
      gpu::download(device, elements, array.data(), array.bytes());
      return array;
    }
  }
  return upload(device, elements, size);
}

/// A copy from the host to any device, or back.
template <class T>
Array<T> copy_to(const Device& device, const Array<T>& from) {
  if (is_gpu(from.device())) return download(from.device(), from.data(), from.size());
  return upload(device, from.data(), from.size());
}

inline int narrow(Index count) {
  if (count > std::numeric_limits<int>::max()) throw Error("too large for 32-bit indices");
  return static_cast<int>(count);
}

/// Turns a host array that holds each row's length, one place late, into the rows' offsets.
inline void accumulate_lengths(const Array<int>& offsets) {
  int* at = offsets.data();
  at[0] = 0;
  for (Index row = 1; row < offsets.size(); ++row) at[row] = narrow(Index{at[row - 1]} + at[row]);
}

/// A pattern with sorted columns and 32-bit indices, the fastest kind for every peer.
struct Pattern {
  Array<int> row_offsets;
  Array<int> columns;
  Index cols;

  Index rows() const noexcept { return row_offsets.size() - 1; }
};

template <Scalar T>
struct Csr {
  std::shared_ptr<const Pattern> pattern;
  Array<T> values;
  bool symmetric = false;  ///< Equal to its transpose, which a peer may exploit.
  int block_size = 0;  ///< Of blocks that a peer may exploit. It divides the rows and the columns.

  const Device& device() const noexcept { return values.device(); }
  Index rows() const noexcept { return pattern->rows(); }
  Index cols() const noexcept { return pattern->cols; }
  Index nnz() const noexcept { return values.size(); }
  const int* row_offsets() const noexcept { return pattern->row_offsets.data(); }
  const int* columns() const noexcept { return pattern->columns.data(); }

  CsrView<T> view() const {
    return {rows(), cols(), IndexView(device(), row_offsets(), rows() + 1),
            IndexView(device(), columns(), nnz()), values.view()};
  }
};

using AnyCsr = std::variant<Csr<double>, Csr<Complex>>;

inline Pattern copy_to(const Device& device, const Pattern& from) {
  return {copy_to(device, from.row_offsets), copy_to(device, from.columns), from.cols};
}

template <Scalar T>
Csr<T> copy_to(const Device& device, const Csr<T>& from) {
  return {std::make_shared<Pattern>(copy_to(device, *from.pattern)), copy_to(device, from.values),
          from.symmetric, from.block_size};
}

/// A host copy of arrays on `device`.
template <Scalar T>
Csr<T> download(const Device& device, const CsrView<T>& from) {
  const auto indices = [&](const IndexView& view) {
    if (view.wide()) throw Error("the indices have 64 bits, and 32 would do");
    return download(device, static_cast<const int*>(view.data()), view.size());
  };
  return {std::make_shared<Pattern>(
              Pattern{indices(from.row_offsets), indices(from.columns), from.cols}),
          download(device, from.values.data(), from.values.size())};
}

}  // namespace slant::bench
