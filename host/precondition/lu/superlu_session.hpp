#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>

namespace slant::detail {

/// What a session throws where SuperLU finds no pivot. The step counts the ordered columns.
struct NoPivot {
  int step;
};

/// While one exists, SuperLU throws on this thread where it would print, exit or run on with broken
/// factors. The session owns all that SuperLU allocates, and keeps that within a budget.
class SuperLuSession {
public:
  explicit SuperLuSession(std::size_t budget);
  SuperLuSession(const SuperLuSession&) = delete;
  SuperLuSession& operator=(const SuperLuSession&) = delete;
  ~SuperLuSession();

  /// Throws `OverBudget` unless that much more fits.
  void require_room(std::size_t bytes) const;
  void* allocate(std::size_t bytes);
  void forget(void* block) noexcept;

private:
  std::scoped_lock<std::mutex> turn_;
  std::unordered_map<void*, std::size_t> blocks_;
  std::size_t held_ = 0;
  std::size_t budget_;
};

}  // namespace slant::detail
