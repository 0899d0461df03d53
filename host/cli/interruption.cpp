#include "cli/interruption.hpp"

#include <atomic>
#include <csignal>

namespace slant::cli {
namespace {

// Any thread may take the signal, so sig_atomic_t would not do.
std::atomic<int> pending_signal = 0;

}  // namespace

void defer_interruptions() {
  struct sigaction defer{};
  defer.sa_handler = [](int number) { pending_signal = number; };
  defer.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What the caller ignores, as nohup does, stays ignored.
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(number, &defer, nullptr);
  }
}

void throw_if_interrupted() {
  if (const int number = pending_signal) throw Interrupted(number);
}

}  // namespace slant::cli
