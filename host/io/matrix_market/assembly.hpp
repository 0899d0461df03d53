#pragma once

#include "io/matrix_market/entries.hpp"

namespace slant::io::matrix_market {

/// Mirrors the entries as the symmetry asks, sorts each row, and sums repeats in the file's order.
/// Throws `ParseError` for an entry that contradicts the symmetry.
template <class T>
CsrMatrix<T> assemble(Blocks<T> blocks, const std::string& name, const Header& header, int threads);

}  // namespace slant::io::matrix_market
