// The card that the simulator reports and whose limits it enforces: an H100 SXM5.
#pragma once

#include <array>
#include <cstddef>

namespace slant::simulator::h100 {

inline constexpr std::size_t kib = 1024;

inline constexpr std::size_t memory_bytes = 80 * kib * kib * kib;
inline constexpr std::size_t l2_bytes = 50 * kib * kib;
inline constexpr unsigned multiprocessors = 132;

inline constexpr std::array<unsigned, 3> max_grid = {2147483647, 65535, 65535};
inline constexpr std::array<unsigned, 3> max_block = {1024, 1024, 64};
inline constexpr unsigned max_block_threads = 1024;
inline constexpr std::size_t default_block_shared_bytes = 48 * kib;
inline constexpr std::size_t max_block_shared_bytes = 227 * kib;
inline constexpr std::size_t reserved_block_shared_bytes = kib;

inline constexpr unsigned multiprocessor_threads = 2048;
inline constexpr unsigned multiprocessor_blocks = 32;
inline constexpr unsigned multiprocessor_registers = 65536;
inline constexpr std::size_t multiprocessor_shared_bytes = 228 * kib;

}  // namespace slant::simulator::h100
