#pragma once

// Tuning constants of sparse sums and products.

#include "common/events/add_ops.hpp"
#include "cuda/tuning.cuh"

namespace slant::kernels::cuda {

inline constexpr int merge_threads = 256;

/// Odd, so that the threads' stretches start in different banks of shared memory.
inline constexpr int merge_steps_per_thread = 11;
static_assert(merge_threads * merge_steps_per_thread == gpu_tile_words * 32);

/// The results whose operands a thread loads before it uses any.
template <class T>
inline constexpr int add_batch = sizeof(T) <= 8 ? 4 : 2;

// A row's work is its products and its runs.

/// One thread merges a row with this few runs, keeping their heads in registers.
inline constexpr int thread_runs = 8;
inline constexpr Index thread_work = 128;

/// A pyramid's buffer holds this many columns for each of its threads.
inline constexpr int pyramid_depth = 16;

inline constexpr int narrow_block = 128;  ///< Of threads or warps that each take a row.
inline constexpr int row_block = 256;
inline constexpr int giant_block = 1024;

/// Beyond these a row moves up a class, however few entries it has.
inline constexpr Index warp_work = 8192;
inline constexpr Index block_work = Index{1} << 18;
inline constexpr Index block_runs = 4096;

/// The blocks that share a giant row, and the most such rows. Where there would be more, a block
/// for each fills the device as well.
inline constexpr int giant_shares = 32;
inline constexpr int most_giants = 256;

inline constexpr int bitmap_words = 8192;

/// With more columns, a wide row leaves its bitmaps nearly empty, and pyramids cost less.
inline constexpr Index most_bitmap_columns = Index{16} * 32 * bitmap_words;

/// The rows whose match rate is measured, and the most work in each.
inline constexpr int sampled_rows = 64;
inline constexpr Index sampled_work = Index{1} << 15;

/// The sums that a group keeps in shared memory.
template <class T, int Threads>
inline constexpr int slice_entries = Threads == warp_size   ? 256
                                     : Threads == row_block ? (sizeof(T) <= 8 ? 2048 : 1024)
                                                            : 512;

/// Threads enough to fill the largest card several times, which evens out the rows of a list.
inline constexpr Index list_threads = Index{1} << 20;

}  // namespace slant::kernels::cuda
