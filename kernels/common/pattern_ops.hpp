#pragma once

// Row functions that check CSR arrays and find which diagonals cross which tiles.

#include "common/bits.hpp"
#include "common/diagonal_view.hpp"

namespace slant::kernels {

/// Indices of either width. Set-up is bound by memory, so a branch is cheaper than four builds.
struct IndexArray {
  const void* data;
  bool wide;

  SLANT_INLINE Index operator[](Index i) const {
    return wide ? static_cast<const Index*>(data)[i] : static_cast<const int*>(data)[i];
  }
};

struct CsrPattern {
  Index rows;
  Index cols;
  IndexArray offsets;
  IndexArray columns;
};

/// The first position in [first, last) whose element is not below `key`.
template <class Element, class Sought>
SLANT_INLINE Index lower_bound(const Element* sorted, Index first, Index last, Sought key) {
  while (first < last) {
    const Index middle = (first + last) / 2;
    if (sorted[middle] < key) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

struct Findings {
  static constexpr unsigned long long none = ~0ULL;

  unsigned long long decreasing_row = none;
  unsigned long long stray_entry = none;  ///< Its column is out of range.
  unsigned long long row_without_diagonal = none;
  Word disordered = 0;  ///< Some row has unsorted or repeated columns.
};

struct CheckOffsets {
  Index size;
  IndexArray offsets;
  Findings* findings;

  SLANT_INLINE void operator()(Index row) const {
    if (offsets[row] > offsets[row + 1]) atomic_lower(&findings->decreasing_row, row);
  }
};

/// Checks the columns, and sets bit (offset + rows - 1) for each occupied diagonal.
struct MarkDiagonals {
  Index size;
  CsrPattern csr;
  int block;
  Word* occupied;
  Findings* findings;

  SLANT_INLINE void operator()(Index row) const {
    const Index first_bit = csr.rows - 1 - block_start(row, block);
    Index previous = -1;
    bool has_diagonal = row >= csr.cols;
    for (Index entry = csr.offsets[row], end = csr.offsets[row + 1]; entry < end; ++entry) {
      const Index column = csr.columns[entry];
      if (column < 0 || column >= csr.cols) {
        atomic_lower(&findings->stray_entry, entry);
        return;
      }
      if (column <= previous) atomic_set_bits(&findings->disordered, 1);
      previous = column;
      has_diagonal |= column == row;
      const Index bit = first_bit + column;
      atomic_set_bits(occupied + bit / 32, 1U << (bit % 32));
    }
    if (!has_diagonal) atomic_lower(&findings->row_without_diagonal, row);
  }
};

/// Copies every `step`th offset, and the last.
struct SampleOffsets {
  Index size;
  IndexArray offsets;
  Index rows;
  Index step;
  Index* samples;

  SLANT_INLINE void operator()(Index i) const { samples[i] = offsets[smaller(i * step, rows)]; }
};

/// Fills each tile's table of presence bits. With few diagonals a table has a slot for each;
/// otherwise it is a hash table of twice the tile's entries, so memory stays linear in them.
struct MarkPresence {
  Index size;
  CsrPattern csr;
  int block;
  const int* offsets;
  Index diagonals;
  Presence* presence;
  Word* keys;  ///< Diagonal + 1 for each slot. Null for tables that are not hashed.

  SLANT_INLINE Index slot_of(Index tile, Index diagonal) const {
    if (keys == nullptr) return tile * diagonals + diagonal;
    const Index first = 2 * csr.offsets[tile * tile_rows];
    const Index slots = 2 * csr.offsets[smaller((tile + 1) * tile_rows, csr.rows)] - first;
    const auto key = static_cast<Word>(diagonal + 1);
    auto slot = static_cast<Index>((key * 0x9E3779B97F4A7C15ULL) >> 24) % slots;
    while (!tile_claim(keys + first + slot, key)) slot = slot + 1 == slots ? 0 : slot + 1;
    return first + slot;
  }

  SLANT_INLINE void operator()(Index row) const {
    const Index start = block_start(row, block);
    Index diagonal = 0;
    for (Index entry = csr.offsets[row], end = csr.offsets[row + 1]; entry < end; ++entry) {
      const Index offset = csr.columns[entry] - start;
      // The next entry is most often on the next diagonal.
      if (diagonal == diagonals || offsets[diagonal] != offset) {
        diagonal = lower_bound(offsets, 0, diagonals, offset);
      }
      Presence& bits = presence[slot_of(row / tile_rows, diagonal++)];
      tile_set_bits(&bits.words[row % tile_rows / 32], 1U << (row % 32));
    }
  }
};

}  // namespace slant::kernels
