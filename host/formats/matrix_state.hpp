#pragma once

#include <optional>
#include <vector>

#include "core/array.hpp"
#include "core/launch.hpp"
#include "formats/tile_pattern.hpp"
#include "slant/matrix.hpp"

namespace slant::detail {

/// A matrix in a diagonal format. It starts with every diagonal constant, and values that vary
/// move theirs into storage, so construction and updates take the same path.
template <class T>
class MatrixState {
public:
  using M = Lowered<T>;

  MatrixState(const Device& device, const CsrInput& csr, const MatrixOptions& options);

  const Device& device() const noexcept { return device_; }
  const TilePattern& pattern() const noexcept { return pattern_; }
  Index nnz() const noexcept { return nnz_; }
  Format format() const noexcept { return format_; }
  MatrixStructure structure() const noexcept;
  Index storage_bytes() const noexcept;
  Index streamed_bytes() const noexcept { return storage_.streamed_bytes; }

  /// Valid until the next update.
  kernels::DiagonalView<M> view() const noexcept;

  UpdateReport update_values(VectorView<const T> values);
  UpdateReport update_diagonal(VectorView<const T> diagonal);
  CsrMatrix<T> to_csr() const;

private:
  struct Storage {
    std::vector<bool> stored;  // By diagonal.
    Index constant_diagonals;
    Index streamed_bytes;
    Array<kernels::Tile> tiles;
    Array<kernels::Segment> segments;
    Array<M> values;
  };

  /// For arrays with unsorted or repeated columns: where each of their entries belongs.
  struct Merger {
    Array<Index> offsets;
    Array<Index> targets;
    Array<M> merged;
  };

  Storage make_storage(std::vector<bool> stored) const;
  Merger make_merger(const CsrInput& csr) const;
  kernels::EntryWalk<M> walk() const noexcept { return {view(), first_entries_.data()}; }
  const M* in_sorted_order(const M* values) const;
  bool refresh_constants(const M* sorted_values);
  void store_diagonal_in_full(Index diagonal);

  Device device_;
  TilePattern pattern_;
  MatrixStructure structure_;
  Format format_;
  Index given_entries_;
  Index nnz_ = 0;
  Index main_entries_ = 0;
  Storage storage_;
  Array<M> constants_;
  Array<Index> first_entries_;
  std::optional<Merger> merger_;

  // Kept so that checking the constants in an update allocates nothing on the device.
  Array<int> first_rows_;
  Array<int> starting_rows_;
  Array<M> proposed_;
  Array<kernels::Word> varies_;
};

}  // namespace slant::detail
