#pragma once

#include <array>
#include <chrono>
#include <mutex>

#include "binding.hpp"

namespace slant::python {

/// A stretch of C++ work: it lets go of the GIL, and has up to three objects to itself.
/// No thread holds such a lock while it runs Python or waits for the GIL, so none can deadlock.
class Turn {
public:
  /// Taking the GIL from a busy thread costs 5 ms, so long work looks for signals only this often.
  static constexpr std::chrono::milliseconds look_interval{100};

  explicit Turn(std::mutex* first = nullptr, std::mutex* second = nullptr,
                std::mutex* third = nullptr);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  /// Interrupts this thread's turn, to run Python.
  class Pause {
  public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

  private:
    Turn* turn_;
  };

private:
  void leave_python();
  void enter_python();

  std::array<std::mutex*, 3> locks_;  // Each at most once, and the rest null.
  PyThreadState* thread_ = nullptr;
};

/// Returns `work()`, done in a turn.
template <class Work>
auto in_turn(std::mutex* lock, const Work& work) {
  const Turn turn(lock);
  return work();
}

template <class Work>
auto in_turn(const Work& work) {
  return in_turn(nullptr, work);
}

}  // namespace slant::python
