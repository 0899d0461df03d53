#pragma once

// Tuning constants, chosen on an H100. The GPU bundle sweeps the macros.

#ifndef SLANT_PRODUCT_WARPS
#define SLANT_PRODUCT_WARPS 8
#endif
#ifndef SLANT_TILES_PER_WARP
#define SLANT_TILES_PER_WARP 1
#endif
#ifndef SLANT_ROWS
#define SLANT_ROWS 4
#endif
#ifndef SLANT_PREFETCH
#define SLANT_PREFETCH 0
#endif
#ifndef SLANT_GAPPED
#define SLANT_GAPPED 1
#endif
#ifndef SLANT_VALUES
#define SLANT_VALUES streaming
#endif
#ifndef SLANT_STCS
#define SLANT_STCS 0
#endif
#ifndef SLANT_BATCH_BYTES
#define SLANT_BATCH_BYTES 32
#endif
#ifndef SLANT_RESIDENT_WARPS
#define SLANT_RESIDENT_WARPS 32
#endif

namespace slant::kernels::cuda {

inline constexpr int warp_size = 32;

inline constexpr int product_warps = SLANT_PRODUCT_WARPS;
inline constexpr int tiles_per_warp = SLANT_TILES_PER_WARP;
inline constexpr int resident_warps = SLANT_RESIDENT_WARPS;

/// What a thread loads for one row before it uses any of it. This sets how many diagonals are in
/// flight together, and with that the registers.
inline constexpr int batch_bytes = SLANT_BATCH_BYTES;

inline constexpr int vector_threads = 256;

/// The bytes of each vector that a thread of a vector kernel has in flight.
inline constexpr int vector_bytes_per_thread = 32;

/// The basis vectors whose dots one block takes, for one reading of w.
inline constexpr int dots_per_block = 8;

}  // namespace slant::kernels::cuda
