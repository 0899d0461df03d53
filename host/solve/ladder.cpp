#include "solve/ladder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace slant::detail {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

constexpr std::array all_rungs{Rung::light, Rung::amg,       Rung::ilu,  Rung::tight_ilu,
                               Rung::lu,    Rung::nudged_lu, Rung::plain};

/// On a 2D mesh complete factors take no longer than incomplete ones, but in 3D they may outgrow
/// any allowance. Up to this many entries, little is lost by finding out first.
constexpr double most_small_entries = 1e6;
constexpr std::array small_order{Rung::amg, Rung::lu,        Rung::nudged_lu,
                                 Rung::ilu, Rung::tight_ilu, Rung::plain};
constexpr std::array large_order{Rung::amg,       Rung::ilu,       Rung::lu,
                                 Rung::nudged_lu, Rung::tight_ilu, Rung::plain};

/// A residual often stands still at first. So a solve first spends this share of what the next rung
/// would cost, and a climb that was not needed takes at most five times as long.
constexpr double patient_share = 0.25;

/// How much better an earlier rung must look, to be made again.
constexpr double margin_of_return = 2;

/// The easy parts of a residual go first, so a rate falls about as the residual does, up to this.
constexpr double most_slowing = 30;

/// Any way that ends the solve is better than one that cannot.
double weighed(const Price& price, const Outlook& now) {
  return price.seconds(now.gain) * (now.finishes(price) ? 1 : 1e6);
}

/// Until the solve ends, one way or the other.
double seconds_left(const Price& price, const Outlook& now) {
  return price.setup_seconds +
         std::min<double>(price.iterations(now.gain), now.left) * price.iteration_seconds;
}

}  // namespace

double Price::iterations(double gain) const {
  return gain / std::max(rate, 1e-9) + 1;
}

// An iteration takes a CPU about 1 ns for each entry.
Ladder::Ladder(double entries, int max_iterations)
    : entries_(entries),
      max_iterations_(max_iterations),
      allowance_(std::max(std::min(5e-3 * max_iterations, 5.0), 1e-9 * entries * max_iterations)) {}

void Ladder::offer(Rung rung, const Price& forecast) {
  at(rung) = {rung == Rung::light ? State::tried : State::untried, forecast, forecast};
}

bool Ladder::has_choices() const noexcept {
  return std::ranges::any_of(all_rungs,
                             [&](Rung rung) { return rung != Rung::light && has(rung); });
}

bool Ladder::is_small() const noexcept {
  return entries_ <= most_small_entries && has(Rung::lu);
}

std::optional<Rung> Ladder::first(State state) const {
  const auto& order = is_small() ? small_order : large_order;
  const auto found = std::ranges::find(order, state, [&](Rung rung) { return at(rung).state; });
  return found != order.end() ? std::optional(*found) : std::nullopt;
}

/// Sets the rungs in this range that are yet to be made.
void Ladder::replace(Rung from, Rung to, State state) {
  for (const Rung rung : all_rungs) {
    State& own = at(rung).state;
    if (rung >= from && rung <= to && (own == State::untried || own == State::postponed))
      own = state;
  }
}

void Ladder::begin_solve(bool matrix_has_changed) {
  for (const Rung rung : all_rungs) {
    Step& step = at(rung);
    step.returned = false;
    if (!matrix_has_changed) continue;
    if (step.state == State::unsuited) step.state = State::untried;
    if (is_factorisation(rung)) step.regret = 0;  // Those factors would not have lasted.
  }
}

double Ladder::patience(double gain) const {
  double least = is_heavy(current_) ? allowance_ : never;
  const std::optional<Rung> next = first(State::untried);
  for (const Rung rung : all_rungs) {
    const State state = at(rung).state;
    if (rung == next || state == State::postponed || (rung != current_ && state == State::tried))
      least = std::min(least, patient_share * price(rung).seconds(gain));
  }
  return least;
}

std::optional<Move> Ladder::better_than(const Outlook& now) const {
  std::optional<Move> best;
  double least = now.stalled ? never : weighed(now.pace, now);
  double with_nothing_new = now.stalled ? never : seconds_left(now.pace, now);
  const bool has_had_its_turn =
      now.stalled || now.spent_seconds >= price(current_).setup_seconds / 2;
  const bool inverse_fails = has_tried_the_inverse() || current_ == Rung::nudged_lu;
  for (const Rung rung : all_rungs) {
    const Step& step = at(rung);
    if (rung == current_ || step.state != State::tried || step.returned) continue;
    Price price = step.price;
    price.rate /= std::clamp(std::exp(step.priced_at - now.gain), 1.0, most_slowing);
    if (inverse_fails && !now.finishes(price)) continue;
    with_nothing_new = std::min(with_nothing_new, seconds_left(price, now));
    if (has_had_its_turn && margin_of_return * weighed(price, now) < least) {
      least = margin_of_return * weighed(price, now);
      best = Move{rung, allowance_};
    }
  }

  const bool falls_short = now.stalled || !now.finishes(now.pace);
  const bool is_far_short =
      now.used >= max_iterations_ / 4 && now.pace.iterations(now.gain) > 5.0 * now.left;
  const bool last_chance = with_nothing_new == never || is_futile(now) ||
                           (falls_short && now.left <= max_iterations_ / 10) || is_far_short;
  std::optional<Rung> next = first(State::untried);
  if (const std::optional<Rung> postponed = first(State::postponed); !next && postponed) {
    if (last_chance || now.spent_seconds >= price(*postponed).setup_seconds) next = postponed;
  }
  if (!next) return best;
  const double seconds = price(*next).seconds(now.gain);
  const bool cannot_wait = now.stalled || last_chance || (falls_short && now.used >= now.left / 3);
  if (seconds >= least || (!cannot_wait && now.spent_seconds < patient_share * seconds))
    return best;
  // No forecast knows the fill, so factors may take as long as the solve would without them.
  const bool incomplete_is_left = *next >= Rung::lu && at(Rung::tight_ilu).state == State::untried;
  const double worth =
      std::max(incomplete_is_left ? 0 : with_nothing_new, 4 * price(*next).setup_seconds);
  const bool takes_all = (last_chance && !incomplete_is_left) || 2 * worth > allowance_;
  return Move{*next, takes_all ? allowance_ : worth};
}

bool Ladder::is_futile(const Outlook& now) const {
  return is_heavy(current_) && now.spent_seconds > allowance_ && !now.finishes(now.pace);
}

void Ladder::begin_at(double gain) {
  for (Step& step : steps_) step.priced_at = gain;
}

void Ladder::leave(const Outlook& now) {
  Step& step = at(current_);
  if (now.stalled) step.state = State::stalled;
  step.price = {step.price.setup_seconds, now.pace.iteration_seconds, now.pace.rate};
  step.priced_at = now.gain;
  step.fell_short = now.stalled || !now.finishes(now.pace);
}

void Ladder::reach(Rung rung) {
  Step& step = at(rung);
  step.returned = step.state == State::tried;
  step.state = State::tried;
  for (Step& other : steps_) other.regret = 0;
  if (rung == Rung::lu || rung == Rung::nudged_lu)
    replace(Rung::ilu, Rung::tight_ilu, State::unsuited);
}

void Ladder::refuse(const Move& move, Setback setback) {
  const State state = setback == Setback::unsuited ? State::unsuited
                      : setback == Setback::too_long && move.allowance < allowance_
                          ? State::postponed
                          : State::too_large;
  at(move.rung).state = state;
  for (const Rung rung : all_rungs) {
    double& seconds = at(rung).price.setup_seconds;
    if (state == State::postponed && rung >= move.rung && is_factorisation(rung))
      seconds = std::max(seconds, 2 * move.allowance);
  }
  // Those above take longer. But an ILU asks for all the memory that its limit allows.
  if (setback == Setback::too_long || (setback == Setback::no_memory && move.rung == Rung::lu))
    replace(move.rung, Rung::nudged_lu, state);
}

void Ladder::strike_regular_factors() {
  replace(Rung::ilu, Rung::lu, State::unsuited);
}

bool Ladder::has_tried_the_inverse() const noexcept {
  return at(Rung::nudged_lu).state == State::stalled;
}

void Ladder::review(double gain, int iterations, double seconds) {
  if (iterations == 0) return;
  Price& own = at(current_).price;
  own = {own.setup_seconds, seconds / iterations, gain / iterations};
  const std::optional<Rung> next = first(State::untried);
  for (const Rung rung : all_rungs) {
    Step& step = at(rung);
    // Large factors take too much memory to be made for speed alone.
    const bool is_new = rung == next && (rung == Rung::amg || (rung == Rung::lu && is_small()));
    if (rung == current_ || (!is_new && step.state != State::tried)) continue;
    const double doubt = is_new ? 2 : 1.25;
    step.regret = std::max(step.regret + seconds - doubt * step.price.solve_seconds(gain), 0.0);
  }
}

std::optional<Move> Ladder::due() const {
  for (const Rung rung : all_rungs) {
    const Step& step = at(rung);
    const bool is_open = step.state == State::tried || step.state == State::untried;
    if (is_open && step.regret > step.price.setup_seconds)
      return Move{rung, std::min(4 * step.regret, allowance_)};
  }
  return {};
}

void Ladder::reprice_light(const Price& forecast) {
  Step& light = at(Rung::light);
  if (forecast.rate > 2 * light.forecast.rate) offer(Rung::light, forecast);
  light.forecast.rate = std::min(light.forecast.rate, forecast.rate);
}

void Ladder::start_over(Rung home) {
  for (const Rung rung : all_rungs) {
    const State state = at(rung).state;
    if (state != State::absent && state != State::too_large) offer(rung, at(rung).forecast);
  }
  current_ = home;
}

void Ladder::inherit(const Ladder& other, double gain) {
  const auto is_near = [](double a, double b) { return a <= 2 * b && b <= 2 * a; };
  const Step& top = other.at(other.current_);
  const Step& light = other.at(Rung::light);
  if (!has(other.current_) || !is_near(entries_, other.entries_) ||
      !is_near(at(Rung::light).forecast.rate, light.forecast.rate)) {
    return;
  }
  // It must be made again, so it must pay in one solve. The matrix may also have grown easy, so
  // the light rung's bad name fades, and it is tried again within some thirty operators.
  const double own = top.price.seconds(gain);
  const double known = light.fell_short ? never : light.price.solve_seconds(gain);
  const double seconds = std::min(known, 20 * own) / 1.1;
  if (other.current_ == Rung::light || seconds <= own) return;
  for (const Rung rung : all_rungs) {
    if (has(rung) && other.has(rung))
      at(rung) = {other.at(rung).state, at(rung).forecast, other.at(rung).price};
  }
  Step& first = at(Rung::light);
  first.state = State::tried;
  first.price.rate = gain * first.price.iteration_seconds / seconds;
  current_ = other.current_;
}

void Ladder::visit_state(const std::string& name, StateVisitor& visitor) {
  if (!has_choices()) return;
  const auto visit = [&]<class Enum>(const std::string& key, Enum& value, Enum last) {
    int number = static_cast<int>(value);
    visitor.integer(key, number, 0, static_cast<int>(last));
    value = static_cast<Enum>(number);
  };
  Rung current = current_;
  visit(name + ".rung", current, Rung::plain);
  if (has(current)) current_ = current;
  for (const Rung rung : all_rungs) {
    if (!has(rung)) continue;
    Step& step = at(rung);
    const std::string own = fmt::format("{}.rung{}.", name, static_cast<int>(rung));
    visit(own + "state", step.state, State::too_large);
    visitor.number(own + "setup_seconds", step.price.setup_seconds);
    visitor.number(own + "iteration_seconds", step.price.iteration_seconds);
    visitor.number(own + "rate", step.price.rate);
    visitor.number(own + "forecast_rate", step.forecast.rate);
    visitor.number(own + "regret", step.regret);
  }
}

}  // namespace slant::detail
