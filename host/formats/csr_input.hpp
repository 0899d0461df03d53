#pragma once

#include "common/pattern_ops.hpp"
#include "core/array.hpp"
#include "slant/csr.hpp"

namespace slant::detail {

/// A caller's CSR pattern, checked and within reach of a device's kernels.
class CsrInput {
public:
  /// Throws `InvalidArgument`, naming the first bad element.
  CsrInput(const Device& device, Index rows, Index cols, IndexView offsets, IndexView columns);

  const kernels::CsrPattern& pattern() const noexcept { return pattern_; }
  Index entries() const noexcept { return entries_; }

  /// Every row's columns rise strictly.
  bool ordered() const noexcept { return ordered_; }

  /// The offsets of the occupied diagonals, rising.
  const std::vector<int>& diagonals() const noexcept { return diagonals_; }

  /// Every `step`th row offset, and the last.
  Array<Index> sample_offsets(Index step) const;

private:
  Index read(kernels::IndexArray array, Index i) const;
  void check_offsets(const Array<kernels::Findings>& findings) const;
  void scan_columns(const Array<kernels::Findings>& findings);

  Device device_;
  Staged offsets_;
  Staged columns_;
  kernels::CsrPattern pattern_;
  Index entries_;
  bool ordered_ = true;
  std::vector<int> diagonals_;
};

}  // namespace slant::detail
