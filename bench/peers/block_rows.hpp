// BSR, the peers' format for dense blocks.
#pragma once

#include "harness/array.hpp"

namespace slant::bench {

enum class BlockOrder { by_rows, by_columns };

template <Scalar T>
struct BlockRows {
  Pattern blocks;
  Array<T> values;
};

/// Converts on the host, and returns arrays on a's device. Holes in a block become zeros.
template <Scalar T>
BlockRows<T> to_block_rows(const Csr<T>& a, BlockOrder order);

/// The size from 2 to 16 that divides both dimensions and makes BSR smallest, or 0 if that is over
/// a quarter larger than CSR. The pattern is on the host.
int find_block_size(const Pattern& pattern, std::size_t scalar_bytes);

}  // namespace slant::bench
