#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>

namespace slant::detail {

/// What a session throws where SuperLU finds no pivot. The step counts the ordered columns.
struct NoPivot {
  int step;
};

/// The multiple of a matrix's entries that a complete LU has room for at first. SuperLU's own
/// is 30.
inline constexpr int first_lu_fill = 4;

/// While one exists, SuperLU throws on this thread where it would print, exit or run on with broken
/// factors. The session owns all that SuperLU allocates, and keeps that within the free memory.
class SuperLuSession {
public:
  SuperLuSession();
  SuperLuSession(const SuperLuSession&) = delete;
  SuperLuSession& operator=(const SuperLuSession&) = delete;
  ~SuperLuSession();

  void* allocate(std::size_t bytes);
  void forget(void* block) noexcept;

private:
  std::scoped_lock<std::mutex> turn_;
  std::unordered_map<void*, std::size_t> blocks_;
  std::size_t held_ = 0;
  std::size_t budget_;
};

}  // namespace slant::detail
