// How slant-bench talks to a PETSc program, through memory that they share.
#pragma once

#include <semaphore.h>
#include <sys/types.h>

#include <array>
#include <cstddef>
#include <ctime>

namespace slant::bench::petsc {

inline constexpr std::size_t max_methods = 16;

enum class Request {
  solve,      ///< Once by each method that is entered. For KGS, a whole substep.
  next_step,  ///< With new values and a new b, by the solver that the last `solve` made.
  open_wave,  ///< K(dt/2).
  close_wave  ///< K(dt/2) on a copy.
};

struct Solve {
  double seconds = 0;  ///< With the assembly.
  int iterations = 0;
  double residual = 0;  ///< Recomputed, and relative to the right-hand side.

  /// The parts of `seconds` that made or updated the matrix, and the preconditioner.
  double assembly_seconds = 0;
  double setup_seconds = 0;
};

struct Channel {
  pid_t owner = 0;    ///< The program ends when this process does.
  sem_t requested{};  ///< Posted once for each rank. Unlike MPI's waits, it leaves the cores idle.
  sem_t answered{};
  Request request = Request::solve;
  bool quit = false;
  std::array<bool, max_methods> entered{};
  std::array<Solve, max_methods> solves{};
  double other_seconds = 0;  ///< Of the right-hand side and the update.
};

/// False if the other side died before it posted.
template <class IsAlive>
bool await(sem_t& semaphore, const IsAlive& other_side_lives) {
  do {
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    ++deadline.tv_sec;
    if (sem_timedwait(&semaphore, &deadline) == 0) return true;
  } while (other_side_lives());
  return false;
}

}  // namespace slant::bench::petsc
