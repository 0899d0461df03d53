#pragma once

// Tuning constants of sparse products.

#include "common/arithmetic.hpp"

namespace slant::kernels::cpu {

/// With this many products for each group of its span, a row reads all the groups' flags.
inline constexpr Index products_per_scanned_group = 4;

/// A window's cost grows with the span, and a pyramid's with the products. Beyond this many
/// columns for each product, the pyramid wins.
inline constexpr Index widest_span_per_product = 1024;

/// The same where the columns are known, and the other way is a search for each product.
inline constexpr Index widest_span_per_entry = 8192;

/// The shapes of rows that a thread remembers.
inline constexpr int recent_rows = 64;

/// What a pyramid holds where the window is wide enough for any row.
inline constexpr Index pyramid_slots = 4096;

/// A thread with less workspace would overflow so often that fewer threads do better.
inline constexpr Index least_thread_workspace = Index{64} << 10;

/// How many of A's entries ahead a run is prefetched. Its offset is fetched twice as far ahead.
inline constexpr Index run_lookahead = 16;
inline constexpr Index most_runs_fetched = 256;

/// Rows of B further apart than this are not found by the processor's own prefetching.
inline constexpr int nearby_rows = 64;

inline constexpr Index tasks_per_thread = 256;

}  // namespace slant::kernels::cpu
