#include "peers/petsc_program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <system_error>
#include <thread>

#include "harness/gpu.hpp"
#include "petsc_build.hpp"
#include "slant/error.hpp"

namespace slant::bench {

const char* why_no_petsc(const Device& device) {
  if (is_gpu(device)) return "PETSc runs on the CPU only";
  return petsc::built ? nullptr : "PETSc is missing; `make bench` installs it";
}

namespace petsc {
namespace {

std::string describe_failure(const Solve& solve) {
  return fmt::format("left a residual of {:.6e} after {} iterations", solve.residual,
                     solve.iterations);
}

CsrExchange sized_for(const Csr<double>& a, CsrExchange head) {
  head.rows = narrow(a.rows());
  head.entries = narrow(a.nnz());
  return head;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes)
    : bytes_(bytes),
      file_(memfd_create("slant-bench", MFD_CLOEXEC)),
      data_(ftruncate(file_, static_cast<off_t>(bytes)) == 0
                ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0)
                : MAP_FAILED) {
  if (data_ != MAP_FAILED) return;
  const int cause = errno;
  close(file_);
  throw std::system_error(cause, std::generic_category(), "no memory to share with PETSc");
}

SharedMemory::~SharedMemory() {
  munmap(data_, bytes_);
  close(file_);
}

std::string SharedMemory::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), file_);
}

SharedSystem::SharedSystem(const Csr<double>& a, const double* b, CsrExchange head)
    : Shared(sized_for(a, head)) {
  std::copy_n(b, a.rows(), (*this)->b());
  std::copy_n(a.values.data(), a.nnz(), (*this)->values());
  std::copy_n(a.row_offsets(), a.rows() + 1, (*this)->row_offsets());
  std::copy_n(a.columns(), a.nnz(), (*this)->columns());
}

Program::Program(const char* path, int ranks, const SharedMemory& problem, Channel& channel,
                 std::vector<Method> methods, Check is_right)
    : ranks_(ranks),
      channel_(channel),
      methods_(std::move(methods)),
      is_right_(std::move(is_right)) {
  for (const Method& method : methods_) trials_.push_back({method.name});
  channel.owner = getpid();
  sem_init(&channel.requested, 1, 0);
  sem_init(&channel.answered, 1, 0);

  std::vector<std::string> words{mpiexec};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  add({"-n", std::to_string(ranks), "--use-hwthread-cpus", "--stdin", "none"});
  add({"--allow-run-as-root"});                                            // As in a container.
  add({"--mca", "pml", "ob1", "--mca", "btl", "self,vader"});              // Shared memory only.
  add({"--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"});  // This machine only.
  add({"-x", "OMP_NUM_THREADS=1"});
  add({"-x", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"});  // slant asks for huge pages too.
  add({path, problem.path()});
  for (const Method& method : methods_) add({method.options});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  // The standard output belongs to the rows.
  posix_spawn_file_actions_t redirection;
  posix_spawn_file_actions_init(&redirection);
  posix_spawn_file_actions_adddup2(&redirection, STDERR_FILENO, STDOUT_FILENO);
  const int error =
      posix_spawn(&process_, mpiexec, &redirection, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&redirection);
  if (error != 0) throw std::system_error(error, std::generic_category(), mpiexec);
  await_answer();
}

Program::~Program() {
  if (process_ == 0) return;
  channel_.quit = true;
  wake_ranks();
  waitpid(process_, nullptr, 0);
}

std::string Program::description() const {
  return fmt::format("PETSc {}, {} ranks", version, ranks_);
}

void Program::race() {
  channel_.entered.fill(true);
  ask(Request::solve);
  const auto best = [](const Trial& trial) { return trial.seconds.value_or(HUGE_VAL); };
  for (std::size_t method = 0; method < methods_.size(); ++method) {
    const Solve& solve = channel_.solves.at(method);
    Trial& trial = trials_[method];
    if (is_right_(solve)) trial.seconds = std::min(best(trial), solve.seconds);
    trial.failure = trial.seconds ? "" : describe_failure(solve);
  }
  chosen_ = std::ranges::min_element(trials_, {}, best) - trials_.begin();
}

Solve Program::run(Request request) {
  // Half steps have one method of their own.
  return run(request == Request::solve ? chosen_ : 0, request);
}

Solve Program::run(std::size_t method, Request request) {
  channel_.entered = {};
  channel_.entered.at(method) = true;
  ask(request);
  Solve solve = channel_.solves.at(method);
  if (!is_right_(solve)) {
    throw NumericalError(methods_[method].name + " " + describe_failure(solve));
  }
  solve.seconds += channel_.other_seconds;
  return solve;
}

void Program::ask(Request request) {
  channel_.request = request;
  wake_ranks();
  await_answer();
}

void Program::wake_ranks() {
  for (int rank = 0; rank < ranks_; ++rank) sem_post(&channel_.requested);
}

void Program::await_answer() {
  const auto lives = [this] { return process_ != 0 && waitpid(process_, nullptr, WNOHANG) == 0; };
  if (await(channel_.answered, lives)) return;
  process_ = 0;
  throw Error("PETSc's program ended early");
}

void let_threads_rest() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace petsc
}  // namespace slant::bench
