#pragma once

#include <span>

namespace slant::detail {

/// Throws `InvalidArgument`, naming the cause, if every matrix with these columns is singular.
/// Each column's rows must be sorted.
void require_full_structure(std::span<const int> offsets, std::span<const int> rows);

}  // namespace slant::detail
