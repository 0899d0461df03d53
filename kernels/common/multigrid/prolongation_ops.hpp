#pragma once

// The two factors of a prolongator: the tentative one, and the step of Jacobi that smooths it.

#include "common/multigrid/aggregation_ops.hpp"

namespace slant::kernels::multigrid {

/// Puts each row in the group of its node.
struct Grouping {
  int block_size;     ///< Rows in a node.
  const int* groups;  ///< With none, each node is a group.
  int width;          ///< Columns for each group.

  SLANT_INLINE int of(Index row) const {
    const int node = static_cast<int>(row) / block_size;
    return groups != nullptr ? groups[node] : node;
  }
};

struct CountGrouped {
  Index size;
  Grouping grouping;
  int* counts;

  SLANT_INLINE void operator()(Index row) const {
    counts[row] = grouping.of(row) == no_aggregate ? 0 : grouping.width;
  }
};

/// Writes each row's part of some vectors, or else ones, in the columns of its group.
template <class W>
struct FillGrouped {
  Index size;
  Grouping grouping;
  const double* vectors;
  IndexArray offsets;
  int* columns;
  W* values;

  SLANT_INLINE void operator()(Index row) const {
    const int group = grouping.of(row);
    if (group == no_aggregate) return;
    const Index first = offsets[row];
    for (int v = 0; v < grouping.width; ++v) {
      columns[first + v] = group * grouping.width + v;
      values[first + v] = widened<W>(vectors != nullptr ? vectors[v * size + row] : 1.0);
    }
  }
};

/// A constant for each of a node's unknowns, as vectors of `size` one after another.
struct FillConstants {
  Index size;
  int block_size;
  double* vectors;

  SLANT_INLINE void operator()(Index row) const {
    const int own = static_cast<int>(row) % block_size;
    for (int v = 0; v < block_size; ++v) vectors[v * size + row] = v == own ? 1 : 0;
  }
};

/// Makes the vectors orthonormal on one aggregate, by Gram-Schmidt twice. The coefficients are the
/// next level's vectors. One that depends on the earlier ones there becomes 0.
struct Orthonormalise {
  Index size;
  StreamPattern members;  ///< A row for each aggregate.
  int count;
  double* vectors;
  double* coarse;

  SLANT_INLINE void operator()(Index aggregate) const {
    const Index first = members.offsets[aggregate], end = members.offsets[aggregate + 1];
    for (int v = 0; v < count; ++v) {
      double* const x = vectors + v * members.cols;
      double* const coefficients = coarse + (v * size + aggregate) * count;
      for (int u = 0; u < count; ++u) coefficients[u] = 0;
      const double before = dot(first, end, x, x);
      for (int step = 0; step < 2 * v; ++step) {
        const int u = step < v ? step : step - v;
        const double* const q = vectors + u * members.cols;
        const double along = dot(first, end, q, x);
        coefficients[u] += along;
        combine(first, end, 1, x, -along, q);
      }
      const double after = dot(first, end, x, x);
      const bool independent = after > 1e-16 * before;
      coefficients[v] = independent ? sqrt(after) : 0;
      combine(first, end, independent ? 1 / sqrt(after) : 0, x, 0, x);
    }
  }

  SLANT_INLINE double dot(Index first, Index end, const double* x, const double* y) const {
    double sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (Index k = first; k < end; ++k) sum += x[members.columns[k]] * y[members.columns[k]];
    return sum;
  }

  SLANT_INLINE void combine(Index first, Index end, double of_x, double* x, double of_y,
                            const double* y) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (Index k = first; k < end; ++k) {
      const Index row = members.columns[k];
      x[row] = of_x * x[row] + of_y * y[row];
    }
  }
};

/// Counts or, if it has `columns`, lists each row's diagonal entry and its strong ties.
template <class W>
struct FilterRows {
  Index size;
  ScaledRows<W> a;
  double strength;
  int* counts;
  IndexArray offsets{};
  int* columns = nullptr;

  SLANT_INLINE void operator()(Index row) const {
    const double least = strength * a.strongest_tie(row);
    int* const kept = columns != nullptr ? columns + offsets[row] : nullptr;
    int count = 0;
    for (Index k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      const int column = a.columns[k];
      const double tie = a.tie(row, column, a.values[k]);
      if (column != row && (tie == 0 || tie < least)) continue;
      if (kept != nullptr) kept[count] = column;
      ++count;
    }
    if (kept == nullptr) counts[row] = count;
  }
};

/// I - damping D^-1 F, where F is the matrix on a part of its pattern. The entries left out go to
/// the diagonal, which keeps the row's sum. Sum: the rows whose ties no longer suit that part.
template <class W>
struct FillJacobiStep {
  static constexpr int sum_count = 1;

  Index size;
  ScaledRows<W> a;
  StreamPattern kept;
  double strength;
  double damping;
  W* values;
  Sums sums{};

  SLANT_INLINE void operator()(Index row, double* outdated) const {
    const Index first = kept.offsets[row], last = kept.offsets[row + 1];
    W own{}, lumped{};
    double others = 0, strongest = 0, strongest_left = 0, weakest_kept = -no_peak;
    for (Index k = a.offsets[row], end = a.offsets[row + 1], at = first; k < end; ++k) {
      const int column = a.columns[k];
      const W value = a.values[k];
      const double tie = a.tie(row, column, value);
      const bool is_kept = at < last && kept.columns[at] == column;
      if (is_kept) values[at++] = value;
      raise_peak(strongest, tie);
      if (column == row) {
        own = value;
      } else if (is_kept || a.isolated[column]) {
        others += modulus(value);
        if (is_kept && tie < weakest_kept) weakest_kept = tie;
      } else {
        lumped = lumped + value;
        raise_peak(strongest_left, tie);
      }
    }
    // Ties must move by over a factor of 3, so that a slow drift does not count.
    const double high = strength < 0.3 ? 3 * strength : 0.9 + strength / 10;
    if (strongest_left > high * strongest || 3 * weakest_kept < strength * strongest) ++*outdated;

    const W diagonal = own + lumped;
    const bool regular = real_part(times(diagonal, a.inverses[row])) > 1e-12;
    const W factor = regular ? scaled(-damping, inverse_scale(diagonal, others)) : W{};
    for (Index at = first; at < last; ++at) {
      values[at] = kept.columns[at] == row ? widened<W>(1.0) + times(factor, diagonal)
                                           : times(factor, values[at]);
    }
  }
};

}  // namespace slant::kernels::multigrid
