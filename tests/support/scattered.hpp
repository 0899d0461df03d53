// Seeded matrices without diagonal structure.
#pragma once

#include "support/patterns.hpp"

namespace slant::test {

/// Rows of the given lengths. Each draws its columns from the first `span(row)`, or from all.
Csr scattered(Index rows, Index cols, const std::function<Index(Index row)>& length,
              const std::function<Index(Index row)>& span = {});

/// Row k of every thousand has `longest` / k entries, in a shuffled order.
Csr power_law(Index rows, Index cols, Index longest);

/// The sorted sum of two matrices of one shape.
Csr sum_of(const Csr& a, const Csr& b);

}  // namespace slant::test
