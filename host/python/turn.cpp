#include "turn.hpp"

#include <unistd.h>

#include <algorithm>

namespace slant::python {
namespace {

thread_local Turn* current_turn = nullptr;

/// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
/// stack, which would abort the process at the first destructor. This parks the thread instead.
void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    while (true) pause();
  }
}

}  // namespace

Turn::Turn(std::mutex* first, std::mutex* second, std::mutex* third)
    : locks_{first, second, third} {
  std::ranges::sort(locks_);  // One order for all threads.
  std::ranges::fill(std::ranges::unique(locks_), nullptr);
  leave_python();
}

Turn::~Turn() {
  enter_python();
}

void Turn::leave_python() {
  current_turn = this;
  thread_ = PyEval_SaveThread();
  for (std::mutex* lock : locks_) {
    if (lock != nullptr) lock->lock();
  }
}

void Turn::enter_python() {
  for (std::mutex* lock : locks_) {
    if (lock != nullptr) lock->unlock();
  }
  take_gil(thread_);
  current_turn = nullptr;
}

Turn::Pause::Pause() : turn_(current_turn) {
  turn_->enter_python();
}

Turn::Pause::~Pause() {
  turn_->leave_python();
}

}  // namespace slant::python
