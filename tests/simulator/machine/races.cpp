#include "machine/races.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace slant::simulator {
namespace {

constexpr Stamp write_flag = h100::max_block_threads;
constexpr Stamp atomic_flag = 2 * write_flag;
constexpr Stamp time_step = 2 * atomic_flag;

unsigned thread_of(Stamp stamp) {
  return stamp % h100::max_block_threads;
}

unsigned warp_of(Stamp stamp) {
  return thread_of(stamp) / warp_size;
}

bool conflict(Stamp a, Stamp b) {
  return ((a | b) & write_flag) != 0 && (a & b & atomic_flag) == 0;
}

}  // namespace

void Shadow::refine(std::size_t range_bytes, unsigned access_bytes) {
  const unsigned log2_bytes = std::countr_zero(access_bytes);
  if (!cells_.empty() && log2_cell_bytes_ <= log2_bytes) return;
  std::vector<Cell> finer(round_up(range_bytes, access_bytes) / access_bytes);
  if (!cells_.empty()) {
    for (std::size_t i = 0; i < finer.size(); ++i) finer[i] = *cell_at(i * access_bytes);
  }
  cells_ = std::move(finer);
  log2_cell_bytes_ = log2_bytes;
}

Stamp RaceDetector::tick() {
  return now_ += time_step;
}

void RaceDetector::begin_launch() {
  launch_start_ = tick();
  blocks_.clear();
}

void RaceDetector::begin_block() {
  block_start_ = last_barrier_ = tick();
  block_has_read_an_atomic_ = false;
  blocks_.push_back({.start = block_start_, .last_fence = 0});
}

void RaceDetector::warp_barrier(unsigned warp, Mask members, Mask live) {
  WarpTimes& times = warps_[warp];
  if ((live & ~members) == 0) {
    times.last_full_barrier = tick();
    return;
  }
  std::array<Stamp, warp_size> seen_by_any{};
  for_each_lane(members, [&](unsigned lane) {
    for (unsigned other = 0; other < warp_size; ++other) {
      seen_by_any[other] = std::max(seen_by_any[other], times.seen[lane][other]);
    }
  });
  tick();
  for_each_lane(members, [&](unsigned lane) { seen_by_any[lane] = now_; });
  for_each_lane(members, [&](unsigned lane) { times.seen[lane] = seen_by_any; });
}

std::size_t RaceDetector::block_of(Stamp stamp) const {
  return std::ranges::upper_bound(blocks_, stamp, {}, &BlockTimes::start) - blocks_.begin() - 1;
}

[[gnu::always_inline]] inline bool RaceDetector::ordered(Stamp earlier, unsigned thread) const {
  if (earlier < horizon_) return true;
  if (earlier < block_start_) {
    return block_has_read_an_atomic_ && earlier < blocks_[block_of(earlier)].last_fence;
  }
  if (earlier < last_barrier_ || thread_of(earlier) == thread) return true;
  if (warp_of(earlier) != thread / warp_size) return false;
  const WarpTimes& times = warps_[thread / warp_size];
  return earlier < times.last_full_barrier ||
         earlier < times.seen[thread % warp_size][earlier % warp_size];
}

// Returns the stamp that races with `mine`, or zero once `mine` is recorded.
[[gnu::always_inline]] inline Stamp RaceDetector::update(Shadow::Cell& cell, Stamp mine) const {
  const unsigned thread = thread_of(mine);
  auto& [first, second] = cell.sharers;
  if (!ordered(cell.write, thread) && conflict(cell.write, mine)) return cell.write;
  if (conflict(first, mine) && !ordered(first, thread)) return first;
  if (conflict(second, mine) && !ordered(second, thread)) return second;

  if ((mine & write_flag) != 0) {
    cell.write = mine;
    if ((mine & atomic_flag) == 0) return 0;
  }
  // Prefer two sharers from different warps, which a warp barrier cannot both order.
  if (ordered(first, thread)) {
    first = mine;
  } else if (warp_of(first) == warp_of(second) || ordered(second, thread)) {
    second = mine;
  }
  return 0;
}

std::optional<Race> RaceDetector::record(Shadow& shadow, const Lanes& offsets, Mask lanes,
                                         Access access, unsigned warp) {
  const bool shared = access.space == Space::shared;
  horizon_ = shared ? last_barrier_ : launch_start_;
  const Stamp lane_zero = now_ | (access.writes ? write_flag : 0) |
                          (access.atomic ? atomic_flag : 0) | (Stamp{warp} * warp_size);
  const unsigned cells_per_lane = shadow.cells_in(access.bytes);
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = first_lane(lanes);
    for (Shadow::Cell& cell : std::span(shadow.cell_at(offsets[lane]), cells_per_lane)) {
      if (const Stamp other = update(cell, lane_zero | lane); other != 0) [[unlikely]] {
        return Race{lane, block_of(other), thread_of(other), (other & write_flag) != 0, false};
      }
      if (access.noncoherent && cell.write >= launch_start_) [[unlikely]] {
        return Race{lane, block_of(cell.write), thread_of(cell.write), true, true};
      }
    }
  }
  if (access.atomic && !shared) block_has_read_an_atomic_ = true;
  return std::nullopt;
}

}  // namespace slant::simulator
