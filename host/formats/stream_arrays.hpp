#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "formats/offsets.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

/// Uninitialised columns and values. Throws `OutOfMemory` with their number and size.
struct Entries {
  Entries(const Device& device, Index count, std::size_t value_bytes, std::string_view what);

  Array<int> columns;
  Buffer values;
};

/// Plain CSR with sorted and unique columns, apart from its scalar type.
struct StreamArrays {
  /// Over a caller's arrays.
  StreamArrays(const Device& on, const kernels::StreamPattern& borrowed, const void* its_values);

  /// With entries still to be written. `what` names the stream if they do not fit.
  StreamArrays(const Device& on, Index rows, Index cols, Offsets row_offsets,
               std::size_t value_bytes, std::string_view what);

  Device device;
  Offsets offsets;
  Entries entries;
  kernels::StreamPattern pattern;
  const void* any_values;
  bool owned;
};

inline kernels::CsrPattern as_csr(const kernels::StreamPattern& a) {
  return {a.rows, a.cols, a.offsets, {a.columns, false}};
}

/// Fills a stream of the same sizes on another device, one of the two being a GPU, and waits.
void transfer_arrays(const StreamArrays& from, const StreamArrays& to);

template <class T>
struct TypedStream : StreamArrays {
  using Shared = std::shared_ptr<const TypedStream>;
  using StreamArrays::StreamArrays;

  /// With entries still to be written.
  static Shared make(const Device& on, Index rows, Index cols, Offsets row_offsets,
                     std::string_view what);

  /// A copy of a sorted pattern, with values still to be written.
  static Shared with_pattern(const Device& on, const kernels::CsrPattern& csr, Index count,
                             std::string_view what);

  static Shared exported(const Device& on, const Storage<Lowered<T>>& storage, Index rows,
                         Index cols, Index count);

  const Lowered<T>* values() const noexcept { return static_cast<const Lowered<T>*>(any_values); }
  Lowered<T>* own_values() const noexcept {
    return static_cast<Lowered<T>*>(entries.values.data());
  }

  Index bytes() const noexcept {
    return bytes_for(pattern.rows, pattern.entries, pattern.offsets.wide);
  }
  static Index bytes_for(Index rows, Index count, bool wide) noexcept {
    return (rows + 1) * (wide ? 8 : 4) + count * Index{sizeof(int) + sizeof(T)};
  }

  CsrView<T> view() const;
  CsrMatrix<T> to_host() const;

  /// It changes with the values. It waits.
  std::array<double, 2> fingerprint() const;
};

}  // namespace slant::detail
