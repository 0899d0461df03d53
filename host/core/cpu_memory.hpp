#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>
#include <vector>

namespace slant::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// The CPU's default memory for blocks of a huge page or more. It keeps some that were freed, since
/// the system takes longer to clear fresh pages than a sum takes to fill them.
///
/// `MADV_FREE` would let the system take those back by itself. But it goes on counting such pages
/// as available after they are written again, so work that cannot fit would no longer be refused.
class LargeBlocks {
public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::size_t most_idle_blocks = 32;
  static constexpr std::size_t most_idle_bytes = std::size_t{1} << 30;
  static constexpr std::size_t free_bytes_per_idle_byte = 16;

  /// An answer of `free_memory` serves for `patience`, while no new pages are needed.
  explicit LargeBlocks(std::size_t (*free_memory)(),
                       Clock::duration patience = std::chrono::milliseconds(100))
      : free_memory_(free_memory), patience_(patience) {}
  LargeBlocks(const LargeBlocks&) = delete;
  LargeBlocks& operator=(const LargeBlocks&) = delete;
  ~LargeBlocks() { keep_at_most(0); }

  /// Null if there is no memory.
  void* allocate(std::size_t bytes) {
    const std::size_t size = mapped_size(bytes);
    if (size < bytes) return nullptr;
    const std::scoped_lock lock(mutex_);
    char* pages = reuse(size);
    if (pages == nullptr) pages = make_room_and_map(size);
    if (pages == nullptr) return nullptr;
    lent_ += size;
    most_lent_ = std::max(most_lent_, lent_);
    // On huge pages, arrays that start alike would meet in the same cache sets all the way along.
    return pages + turn_++ % staggers * stagger_bytes;
  }

  void deallocate(void* block, std::size_t bytes) noexcept {
    const Pages pages(
        static_cast<char*>(block) - reinterpret_cast<std::uintptr_t>(block) % huge_page,
        mapped_size(bytes));
    const std::scoped_lock lock(mutex_);
    lent_ -= pages.size();
    try {
      if (Clock::now() >= next_look_) look_at_system(0);
      if (pages.size() > allowed_) {
        unmap(pages);
      } else {
        idle_.push_back(pages);
        idle_bytes_ += pages.size();
      }
    } catch (const std::exception&) {
      unmap(pages);
      allowed_ = 0;
    }
    keep_at_most(allowed_);
  }

  /// Idle blocks count as free. Asking sheds those that the system can no longer spare.
  std::size_t available_bytes() {
    const std::scoped_lock lock(mutex_);
    const std::size_t available = look_at_system(0) + idle_bytes_;
    keep_at_most(allowed_);
    return available;
  }

  std::size_t idle_bytes() const {
    const std::scoped_lock lock(mutex_);
    return idle_bytes_;
  }

  void give_back() noexcept {
    const std::scoped_lock lock(mutex_);
    keep_at_most(0);
    most_lent_ = lent_;
  }

  /// For a fork, which must not copy the lock while another thread holds it.
  std::mutex& mutex() const noexcept { return mutex_; }

private:
  using Pages = std::span<char>;

  static constexpr std::size_t staggers = 12;
  static constexpr std::size_t stagger_bytes = 320;

  static std::size_t mapped_size(std::size_t bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    return (bytes + staggers * stagger_bytes + page - 1) / page * page;
  }

  static void unmap(Pages pages) noexcept {
    if (!pages.empty()) munmap(pages.data(), pages.size());
  }

  /// From a huge page's start, so that only the end is left to small pages.
  static char* map(std::size_t size) {
    const std::size_t padded = size + huge_page;
    if (padded < size) return nullptr;
    void* const start =
        mmap(nullptr, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    const Pages all(static_cast<char*>(start), padded);
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
    unmap(all.first(lead));
    unmap(all.subspan(lead + size));
    madvise(&all[lead], size, MADV_HUGEPAGE);
    return &all[lead];
  }

  /// The smallest idle block that is enough, cut to size, unless much of it would be lost.
  char* reuse(std::size_t size) {
    const auto best = std::ranges::min_element(
        idle_, {}, [size](Pages pages) { return pages.size() < size ? SIZE_MAX : pages.size(); });
    if (best == idle_.end() || best->size() < size || best->size() - size > size / 4)
      return nullptr;
    const Pages pages = *best;
    idle_.erase(best);
    idle_bytes_ -= pages.size();
    unmap(pages.subspan(size));
    return pages.data();
  }

  char* make_room_and_map(std::size_t size) {
    if (!idle_.empty()) {
      look_at_system(size);
      // Idle blocks raise the peak of memory by an eighth at most.
      const std::size_t peak = std::max(most_lent_, lent_ + size);
      keep_at_most(std::min(allowed_, peak - (lent_ + size) + peak / 8));
    }
    if (char* const pages = map(size)) return pages;
    keep_at_most(0);
    return map(size);
  }

  /// Returns its free memory.
  std::size_t look_at_system(std::size_t about_to_take) {
    const std::size_t free = free_memory_();
    allowed_ = std::min((free - std::min(free, about_to_take)) / free_bytes_per_idle_byte,
                        most_idle_bytes);
    next_look_ = Clock::now() + patience_;
    return free;
  }

  void keep_at_most(std::size_t bytes) noexcept {
    while (idle_bytes_ > bytes || idle_.size() > most_idle_blocks) {
      unmap(idle_.front());
      idle_bytes_ -= idle_.front().size();
      idle_.erase(idle_.begin());
    }
  }

  std::size_t (*free_memory_)();
  Clock::duration patience_;
  mutable std::mutex mutex_;
  std::vector<Pages> idle_;  // The oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t allowed_ = 0;
  Clock::time_point next_look_{};
  std::size_t lent_ = 0;
  std::size_t most_lent_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace slant::detail
