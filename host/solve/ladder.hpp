#pragma once

// When to leave one preconditioner for another. All seconds are the machine model's, never a
// clock's, so a run repeats its bits. A gain is the logarithm of a residual's reduction.

#include <array>
#include <limits>
#include <optional>
#include <string>

#include "slant/state_visitor.hpp"

namespace slant::detail {

enum class Rung {
  light,  ///< The cheapest of the `Offers`.
  amg,
  ilu,
  tight_ilu,
  lu,
  nudged_lu,  ///< For a singular system that has solutions.
  plain,      ///< No preconditioner, where the light one was a guess.
};

constexpr bool is_heavy(Rung rung) {
  return rung != Rung::light && rung != Rung::plain;
}

constexpr bool is_factorisation(Rung rung) {
  return is_heavy(rung) && rung != Rung::amg;
}

struct Price {
  double setup_seconds = 0;
  double iteration_seconds = 0;
  double rate = 1;  ///< The gain of an iteration.

  double iterations(double gain) const;
  double solve_seconds(double gain) const { return iterations(gain) * iteration_seconds; }
  double seconds(double gain) const { return setup_seconds + solve_seconds(gain); }
};

/// How a solve stands on its rung.
struct Outlook {
  double gain = 0;  ///< Still needed.
  Price pace{};     ///< Of late.
  bool stalled = false;
  double spent_seconds = 0;
  int used = 0;  ///< Iterations on this rung.
  int left = 0;

  bool finishes(const Price& price) const { return price.iterations(gain) <= left; }
};

struct Move {
  Rung rung;
  double allowance;  ///< The seconds after which a factorisation is given up.
};

/// Why a rung could not be made.
enum class Setback { unsuited, no_memory, too_long };

class Ladder {
public:
  /// With the light rung alone.
  Ladder() = default;
  Ladder(double entries, int max_iterations);

  void offer(Rung rung, const Price& forecast);
  bool has(Rung rung) const noexcept { return at(rung).state != State::absent; }
  bool has_choices() const noexcept;
  const Price& price(Rung rung) const noexcept { return at(rung).price; }

  Rung current() const noexcept { return current_; }
  void stand_on(Rung rung) noexcept { current_ = rung; }

  /// The most that one factorisation may take.
  double allowance() const noexcept { return allowance_; }

  // Within a solve.

  void begin_solve(bool matrix_has_changed);
  void begin_at(double gain);

  /// What a solve can spend on its rung before any answer below could be yes.
  double patience(double gain) const;
  std::optional<Move> better_than(const Outlook& now) const;

  /// Whether going on would take as long again as the allowance, and still not end the solve.
  bool is_futile(const Outlook& now) const;
  void leave(const Outlook& now);
  void reach(Rung rung);
  void refuse(const Move& move, Setback setback);

  /// For a matrix that is known to have no factors of its own.
  void strike_regular_factors();

  /// Whether complete factors were made, and did not end the solve.
  bool has_tried_the_inverse() const noexcept;

  // From one solve to the next.

  /// Learns from one that converged.
  void review(double gain, int iterations, double seconds);

  /// A rung that would by now have saved what it costs to make.
  std::optional<Move> due() const;

  /// Takes a new forecast for the light rung, if the matrix has become much easier.
  void reprice_light(const Price& forecast);

  /// Forgets how the rungs did, which may have been the fault of one b.
  void start_over(Rung home);

  /// Takes what `other` has learnt, if it was for a matrix much like this one's.
  void inherit(const Ladder& other, double gain);

  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  enum class State {
    absent,
    untried,
    tried,
    postponed,  ///< It outran an allowance that was less than the whole.
    stalled,
    unsuited,   ///< Until the values change.
    too_large,  ///< For the memory, or the whole allowance.
  };

  struct Step {
    State state = State::absent;
    Price forecast{};
    Price price{};
    double priced_at = 0;     ///< The gain that this solve then needed.
    double regret = 0;        ///< The seconds that it would have saved so far.
    bool fell_short = false;  ///< When it was left, it could not have ended the solve.
    bool returned = false;    ///< To it, in this solve.
  };

  Step& at(Rung rung) noexcept { return steps_[static_cast<int>(rung)]; }
  const Step& at(Rung rung) const noexcept { return steps_[static_cast<int>(rung)]; }
  bool is_small() const noexcept;
  std::optional<Rung> first(State state) const;
  void replace(Rung from, Rung to, State state);

  std::array<Step, static_cast<int>(Rung::plain) + 1> steps_{};
  Rung current_ = Rung::light;
  double entries_ = 0;
  int max_iterations_ = 0;
  double allowance_ = std::numeric_limits<double>::infinity();
};

}  // namespace slant::detail
