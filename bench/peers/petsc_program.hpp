// Starts one of the PETSc programs under MPI, and talks to it through shared memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/array.hpp"
#include "harness/row.hpp"
#include "petsc/exchange.hpp"

namespace slant::bench {

/// Null if PETSc can be the peer on this device.
const char* why_no_petsc(const Device& device);

namespace petsc {

/// A file in memory, which vanishes with the process.
class SharedMemory {
public:
  explicit SharedMemory(std::size_t bytes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  void* data() const noexcept { return data_; }
  std::string path() const;

private:
  std::size_t bytes_;
  int file_;
  void* data_;
};

/// An exchange, with room for the arrays that follow it.
template <class Exchange>
class Shared : public SharedMemory {
public:
  explicit Shared(const Exchange& head) : SharedMemory(head.bytes()) {
    new (data()) Exchange(head);
  }

  Exchange* operator->() const noexcept { return static_cast<Exchange*>(data()); }
};

/// A copy of a system on the host. `head` gives all but its size.
class SharedSystem : public Shared<CsrExchange> {
public:
  SharedSystem(const Csr<double>& a, const double* b, CsrExchange head);
};

struct Method {
  std::string name;
  std::string options;
};

/// A running program, and the choice among its methods.
class Program {
public:
  /// Whether a solve did what was asked.
  using Check = std::function<bool(const Solve&)>;

  /// `channel` lies in `problem`. Waits until the program is ready.
  Program(const char* path, int ranks, const SharedMemory& problem, Channel& channel,
          std::vector<Method> methods, Check is_right);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// The library's version and the ranks.
  std::string description() const;
  const std::string& chosen_name() const { return methods_[chosen_].name; }

  /// A request that every method solves. The one with the fastest right solve so far is chosen.
  void race();

  /// By the chosen method. Throws if the solve is wrong, or if the program has died.
  Solve run(Request request = Request::solve);

  /// The same by any method.
  Solve run(std::size_t method, Request request);

  /// How the methods fared in the races.
  const std::vector<Trial>& trials() const noexcept { return trials_; }

private:
  void ask(Request request);
  void wake_ranks();
  void await_answer();

  int ranks_;
  Channel& channel_;
  std::vector<Method> methods_;
  Check is_right_;
  std::vector<Trial> trials_;
  std::size_t chosen_ = 0;
  pid_t process_ = 0;
};

/// Call it between slant's work and a request: OpenMP's idle threads spin for a while, on the cores
/// that the ranks need. The programs time themselves, so this costs PETSc nothing.
void let_threads_rest();

}  // namespace petsc
}  // namespace slant::bench
