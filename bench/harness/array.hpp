// Arrays from slant's allocator, so that the peers get the same kind of memory as slant does.
#pragma once

#include <cstring>
#include <memory>

#include "harness/gpu.hpp"
#include "slant/csr.hpp"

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

/// A square pattern with sorted columns and 32-bit indices, the fastest kind for every peer.
struct Pattern {
  Array<int> row_offsets;
  Array<int> columns;
};

template <Scalar T>
struct Csr {
  std::shared_ptr<const Pattern> pattern;
  Array<T> values;
  bool symmetric = false;  ///< Equal to its transpose, which a peer may exploit.

  const Device& device() const noexcept { return values.device(); }
  Index rows() const noexcept { return pattern->row_offsets.size() - 1; }
  Index nnz() const noexcept { return values.size(); }
  const int* row_offsets() const noexcept { return pattern->row_offsets.data(); }
  const int* columns() const noexcept { return pattern->columns.data(); }

  CsrView<T> view() const {
    return {rows(), rows(), IndexView(device(), row_offsets(), rows() + 1),
            IndexView(device(), columns(), nnz()), values.view()};
  }
};

/// A copy of a matrix on the host.
template <Scalar T>
Csr<T> upload(const Device& device, const Csr<T>& host) {
  return {std::make_shared<Pattern>(Pattern{upload(device, host.row_offsets(), host.rows() + 1),
                                            upload(device, host.columns(), host.nnz())}),
          upload(device, host.values.data(), host.nnz()), host.symmetric};
}

}  // namespace slant::bench
