#pragma once

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "precondition/setup_watch.hpp"
#include "slant/error.hpp"
#include "slant/tgmres.hpp"
#include "solve/ladder.hpp"

namespace slant::detail {

/// The caller's callback has stopped a set-up.
struct SetupCancelled : NumericalError {
  using NumericalError::NumericalError;
};

struct Refusal {
  Setback setback;
  std::string why;
};

/// Shows long set-ups to the caller's callback, and holds a factorisation to its allowance.
class SetupGuard {
public:
  explicit SetupGuard(SetupCallback callback) : callback_(std::move(callback)) {}
  SetupGuard(const SetupGuard&) = delete;
  SetupGuard& operator=(const SetupGuard&) = delete;

  SetupWatch watch(PreconditionerKind kind) {
    return [this, kind](double share, double seconds) {
      if (kind != PreconditionerKind::amg && seconds > allowance_) throw TooLong{};
      if (!callback_) return;
      in_callback_ = true;
      if (callback_({kind, share}) == Control::stop)
        throw SetupCancelled(fmt::format("the set-up of {} was cancelled", to_string(kind)));
      in_callback_ = false;
    };
  }

  /// Runs `work`, and says why it could not be done. What the callback throws passes through.
  template <class Work>
  std::optional<Refusal> attempt(double allowance, const Work& work) {
    in_callback_ = false;
    allowance_ = allowance;
    std::optional<Refusal> refusal;
    try {
      work();
    } catch (...) {
      allowance_ = unlimited;
      if (in_callback_) throw;
      refusal = current_refusal(allowance);
    }
    allowance_ = unlimited;
    return refusal;
  }

  static Refusal too_long(double allowance) {
    return {
        Setback::too_long,
        fmt::format("its factors need more than the {:.2g} s of modelled work allowed", allowance)};
  }

private:
  struct TooLong {};

  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  static Refusal current_refusal(double allowance) {
    try {
      throw;
    } catch (const TooLong&) {
      return too_long(allowance);
    } catch (const OutOfMemory& error) {
      return {Setback::no_memory, error.what()};
    } catch (const InvalidArgument& error) {
      return {Setback::unsuited, error.what()};
    } catch (const NumericalError& error) {
      return {Setback::unsuited, error.what()};
    }
  }

  SetupCallback callback_;
  double allowance_ = unlimited;
  bool in_callback_ = false;
};

}  // namespace slant::detail
