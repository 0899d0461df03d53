#pragma once

#include <cstdint>

#include "slant/matrix.hpp"

namespace slant {

/// A `Matrix` that starts as plain CSR with sorted and unique columns, which is what sparse
/// arithmetic reads. It gets a format only if a call needs one, and then with no timing.
template <Scalar T>
class SLANT_API EventStream : public Matrix<T> {
public:
  /// Copies arrays on the host or on `device`. Sorts rows and sums repeats where it must.
  EventStream(const Device& device, const CsrView<T>& csr);
  static EventStream from_coo(const Device& device, const CooView<T>& coo);

  /// Copies a matrix of any format on its own device, with no trip through the host.
  static EventStream from_matrix(const Matrix<T>& matrix);

  /// Uses the caller's arrays in place. They must be zero-based and on `device`, with 32-bit
  /// columns that rise in each row, and outlive the stream and all that is made to follow it. Only
  /// their values may change, so each product and each solve first reads those again.
  static EventStream borrow(const Device& device, const CsrView<T>& csr);
  static EventStream borrow(const Device& device, CsrMatrix<T>&& temporary) = delete;
  static EventStream borrow(const Device& device, Matrix<T>&& temporary) = delete;

  /// Copies the marked form, from the host or `device`. There are as many rows as markers.
  static EventStream from_marked(const Device& device, Index cols,
                                 VectorView<const std::int32_t> positions,
                                 VectorView<const T> values);
  static EventStream from_marked(const Device& device, const MarkedEvents<T>& events) {
    return from_marked(device, events.cols, events.positions, events.values);
  }

  /// Another handle to the same matrix.
  EventStream(const Matrix<T>& matrix) : Matrix<T>(matrix) {}

  EventStream(const EventStream&) = default;
  EventStream& operator=(const EventStream&) = default;

  /// The size of the three arrays of `view`.
  Index bytes() const noexcept;

  operator CsrView<T>() const { return this->view(); }
};

}  // namespace slant
