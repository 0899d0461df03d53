// The race detector. Each access leaves a stamp, of its thread and the time, in shadow memory.
// Time advances at each synchronisation and blocks run one after another, so a few comparisons
// tell whether an earlier access is ordered before this one, whichever thread happened to go first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "machine/h100.hpp"
#include "machine/program.hpp"

namespace slant::simulator {

/// From the top: the time, whether the access was atomic, whether it wrote, and the thread.
using Stamp = std::uint64_t;

/// The recent accesses to a range of memory, in cells as wide as the narrowest access so far.
class Shadow {
public:
  struct Cell {
    Stamp write = 0;
    /// Reads and atomics. Two that are unordered will do: a write must race with one of them.
    std::array<Stamp, 2> sharers{};
  };

  /// Makes cells for a range of `range_bytes`, none wider than `access_bytes`.
  void refine(std::size_t range_bytes, unsigned access_bytes);
  void clear() { cells_.clear(); }
  Cell* cell_at(std::size_t offset) { return &cells_[offset >> log2_cell_bytes_]; }
  unsigned cells_in(unsigned bytes) const { return bytes >> log2_cell_bytes_; }

private:
  std::vector<Cell> cells_;
  unsigned log2_cell_bytes_ = 0;
};

struct Race {
  unsigned lane;
  std::uint64_t other_block;
  unsigned other_thread;
  bool other_wrote;
  bool only_for_cache;  ///< The accesses are ordered, but the read may come from a stale cache.
};

class RaceDetector {
public:
  void begin_launch();
  void begin_block();
  void block_barrier() { last_barrier_ = tick(); }
  void warp_barrier(unsigned warp, Mask members, Mask live);
  /// Publishes this block's accesses so far to later blocks that go on to read an atomic.
  void fence() { blocks_.back().last_fence = tick(); }

  /// Records one request at the given offsets into a range, or returns the first race in it.
  std::optional<Race> record(Shadow& shadow, const Lanes& offsets, Mask lanes, Access access,
                             unsigned warp);

private:
  struct BlockTimes {
    Stamp start;
    Stamp last_fence;
  };
  struct WarpTimes {
    Stamp last_full_barrier;
    /// For barriers of part of the warp: the time up to which a lane has seen another's accesses.
    std::array<std::array<Stamp, warp_size>, warp_size> seen;
  };

  Stamp tick();
  std::size_t block_of(Stamp stamp) const;
  bool ordered(Stamp earlier, unsigned thread) const;
  Stamp update(Shadow::Cell& cell, Stamp mine) const;

  Stamp now_ = 0;
  Stamp launch_start_ = 0;
  Stamp block_start_ = 0;
  Stamp last_barrier_ = 0;
  Stamp horizon_ = 0;  // What came before it cannot race with the request being recorded.
  bool block_has_read_an_atomic_ = false;
  std::vector<BlockTimes> blocks_;
  std::array<WarpTimes, h100::max_block_threads / warp_size> warps_{};
};

}  // namespace slant::simulator
