// SuperLU calls its own functions through the dynamic linker, so those defined here take their
// places. Outside a session they do as SuperLU's, for a program that also uses it directly.
#include "precondition/lu/superlu_session.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <slu_ddefs.h>
#include <slu_zdefs.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/checks.hpp"
#include "precondition/lu/superlu_module.hpp"

namespace slant::detail {
namespace {

thread_local SuperLuSession* open_session = nullptr;

/// Some builds of BLAS, such as Debian's serial OpenBLAS, serve only one thread at a time.
std::mutex blas_mutex;

// A child has no thread that could end the turn of one of its parent's.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { blas_mutex.lock(); }, [] { blas_mutex.unlock(); }, [] { blas_mutex.unlock(); });

template <class Function>
Function* find_original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// SuperLU would go on to the last column after a zero pivot.
int require_pivot(int status, int step) {
  if (open_session != nullptr && status != 0) throw NoPivot{step};
  return status;
}

/// An ILU replaces a zero pivot. But it exits if a column has no number in a row that it may take,
/// and its search for entries to drop never ends among NaNs.
template <class Value>
void require_sound_column(const GlobalLU_t& lu, int step, const int* reserved_for) {
  if (open_session == nullptr) return;
  const int leader = lu.xsup[lu.supno[step]];
  const int* const rows = lu.lsub + lu.xlsub[leader];
  const int count = lu.xlsub[leader + 1] - lu.xlsub[leader];
  const auto* const column = static_cast<const Value*>(lu.lusup) + lu.xlusup[step];
  const bool sound = std::all_of(column, column + count, has_finite_parts<Value>) &&
                     std::any_of(rows + std::min(step - leader, count), rows + count,
                                 [&](int row) { return reserved_for[row] <= step; });
  if (!sound) throw NoPivot{step};
}

/// SuperLU counts in floats, which stop growing on a large matrix unless they are emptied.
void count_column(const GlobalLU_t& lu, int step, SuperLUStat_t& counts) {
  if (open_session == nullptr) return;
  double operations = 0;
  for (const PhaseType phase : {FACT, TRSV, GEMV})
    operations += std::exchange(counts.ops[phase], 0);
  open_session->count(static_cast<double>(step) / lu.n, operations,
                      static_cast<double>(lu.xlusup[step]) + lu.xusub[step]);
}

}  // namespace

SuperLuSession::SuperLuSession(std::size_t budget, const SetupWatch& watch,
                               FactorisationModel model)
    : turn_(blas_mutex), budget_(budget), watch_(watch), model_(model) {
  open_session = this;
}

SuperLuSession::~SuperLuSession() {
  open_session = nullptr;
  for (const auto& [block, bytes] : blocks_) std::free(block);
}

void SuperLuSession::require_room(std::size_t bytes) const {
  if (bytes > budget_ - held_) throw OverBudget{held_ + bytes};
}

void* SuperLuSession::allocate(std::size_t bytes) {
  // A length that has overflowed an int comes as a negative one.
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) {
    throw OutOfMemory(
        "the factors outgrow SuperLU's 32-bit indices; use an ILU, or one with a lower fill limit");
  }
  // An ILU writes one value past its array where a column that it fills in comes just at the end.
  constexpr std::size_t slack = sizeof(doublecomplex);
  require_room(bytes);
  std::unique_ptr<void, decltype(&std::free)> block(std::malloc(bytes + slack), &std::free);
  if (!block) throw OverBudget{held_ + bytes};
  blocks_.emplace(block.get(), bytes);
  held_ += bytes;
  return block.release();
}

void SuperLuSession::forget(void* block) noexcept {
  if (const auto entry = blocks_.extract(block)) held_ -= entry.mapped();
}

void SuperLuSession::count(double share, double operations, double entries) {
  constexpr double interval_seconds = 0.005;
  operations_ += operations;
  const double seconds = model_.seconds(operations_, entries);
  if (!watch_ || seconds < watched_seconds_ + interval_seconds) return;
  watched_seconds_ = seconds;
  // A caller's code may factorise, or wait for a thread that is forking.
  open_session = nullptr;
  turn_.unlock();
  watch_(share, seconds);
  turn_.lock();
  open_session = this;
}

}  // namespace slant::detail

using slant::detail::open_session;

#define SLANT_ORIGINAL(name) \
  static auto* const original = slant::detail::find_original<decltype(name)>(#name)

// NOLINTBEGIN(readability-identifier-naming): the names are SuperLU's
extern "C" {

SLANT_API void* superlu_malloc(std::size_t bytes) {
  return open_session != nullptr ? open_session->allocate(bytes) : std::malloc(bytes);
}

SLANT_API void superlu_free(void* block) {
  if (open_session != nullptr) open_session->forget(block);
  std::free(block);
}

SLANT_API void superlu_abort_and_exit(char* message) {
  if (open_session != nullptr) {
    const std::string_view text = message;
    throw slant::NumericalError(fmt::format("SuperLU failed: {}", text.substr(0, text.find('\n'))));
  }
  SLANT_ORIGINAL(superlu_abort_and_exit);
  original(message);
}

SLANT_API int sp_ienv(int parameter) {
  constexpr int first_fill = 6;
  if (open_session != nullptr && parameter == first_fill) return slant::detail::first_lu_fill;
  SLANT_ORIGINAL(sp_ienv);
  return original(parameter);
}

#define SLANT_CHECK_PIVOTS(complete, incomplete, Value, W)                                         \
  SLANT_API int complete(int step, double threshold, int* reuse, int* row_steps, int* rows,        \
                         int* columns, int* row, GlobalLU_t* lu, SuperLUStat_t* counts) {          \
    SLANT_ORIGINAL(complete);                                                                      \
    slant::detail::count_column(*lu, step, *counts);                                               \
    return slant::detail::require_pivot(                                                           \
        original(step, threshold, reuse, row_steps, rows, columns, row, lu, counts), step);        \
  }                                                                                                \
  SLANT_API int incomplete(int step, double threshold, int* reuse, int* row_steps, int diagonal,   \
                           int* swaps, int* inverse_swaps, int* marks, int* row, double filler,    \
                           milu_t modification, Value dropped, GlobalLU_t* lu,                     \
                           SuperLUStat_t* counts) {                                                \
    SLANT_ORIGINAL(incomplete);                                                                    \
    slant::detail::count_column(*lu, step, *counts);                                               \
    slant::detail::require_sound_column<W>(*lu, step, marks);                                      \
    const int status = original(step, threshold, reuse, row_steps, diagonal, swaps, inverse_swaps, \
                                marks, row, filler, modification, dropped, lu, counts);            \
    slant::detail::require_sound_column<W>(*lu, step, marks);                                      \
    return status;                                                                                 \
  }

SLANT_CHECK_PIVOTS(dpivotL, ilu_dpivotL, double, double)
SLANT_CHECK_PIVOTS(zpivotL, ilu_zpivotL, doublecomplex, std::complex<double>)
}
// NOLINTEND(readability-identifier-naming)

#undef SLANT_CHECK_PIVOTS
#undef SLANT_ORIGINAL
