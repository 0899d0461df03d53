#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>

#include "precondition/lu/superlu.hpp"

namespace slant::detail {

/// What a session throws where SuperLU finds no pivot. The step counts the ordered columns.
struct NoPivot {
  int step;
};

/// While one exists, SuperLU throws on this thread where it would print, exit or run on with broken
/// factors. The session owns all that SuperLU allocates, and keeps that within a budget.
class SuperLuSession {
public:
  SuperLuSession(std::size_t budget, const SetupWatch& watch, FactorisationModel model);
  SuperLuSession(const SuperLuSession&) = delete;
  SuperLuSession& operator=(const SuperLuSession&) = delete;
  ~SuperLuSession();

  /// Throws `OverBudget` unless that much more fits.
  void require_room(std::size_t bytes) const;
  void* allocate(std::size_t bytes);
  void forget(void* block) noexcept;

  /// After each column: the operations since the last, and the entries of the factors so far.
  void count(double share, double operations, double entries);
  double operations() const noexcept { return operations_; }

private:
  std::unique_lock<std::mutex> turn_;
  std::unordered_map<void*, std::size_t> blocks_;
  std::size_t held_ = 0;
  std::size_t budget_;
  const SetupWatch& watch_;
  FactorisationModel model_;
  double operations_ = 0;
  double watched_seconds_ = 0;
};

}  // namespace slant::detail
