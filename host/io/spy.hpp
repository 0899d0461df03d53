#pragma once

#include <cstdint>
#include <span>

#include "io/image.hpp"
#include "slant/types.hpp"

namespace slant::io {

/// Draws where the entries of a CSR pattern lie, in a frame with the last row's and column's
/// numbers. Where a pixel covers many positions it is the darker, the more entries they hold.
Image draw_spy(Index cols, std::span<const std::int64_t> row_offsets,
               std::span<const std::int32_t> columns);

}  // namespace slant::io
