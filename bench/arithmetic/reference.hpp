// The right answer to a problem, from plain loops on the host.
#pragma once

#include <span>

#include "peers/arithmetic.hpp"

namespace slant::bench {

/// Totals over the steps of a problem.
struct Workload {
  Index products = 0;
  Index operand_entries = 0;
  Index result_entries = 0;
  Index bytes = 0;  ///< Of the operands and the results, as CSR with 32-bit indices.
};

template <Scalar T>
class Reference {
public:
  /// Throws `OutOfMemory` for a result that is too large to check.
  explicit Reference(const Problem<T>& problem);

  const Workload& workload() const noexcept { return workload_; }

  /// Whether `c` is the result, repeated along the diagonal: the same columns in the same order,
  /// and values that differ by rounding alone. A NaN is never right.
  bool matches(const Csr<T>& c, Index copies = 1) const;

private:
  struct Entry {
    int column;
    T value;
    double scale;  ///< The sum of the magnitudes of its terms.
  };

  static constexpr Index chunk_rows = 1024;

  struct Chunk {
    std::vector<std::size_t> offsets{0};
    std::vector<Entry> entries{};
  };

  /// Sums the terms that `terms_of(row, take)` passes to `take`, and makes them the result.
  void accumulate(Index rows, Index cols, const auto& terms_of);

  std::span<const Entry> row_of(Index row) const;

  Index rows_ = 0;
  Index cols_ = 0;
  Index nnz_ = 0;
  std::vector<Chunk> chunks_;
  Workload workload_;
};

}  // namespace slant::bench
