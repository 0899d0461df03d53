#include "kgs/time_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kgs/composition.hpp"

namespace slant::kgs {
namespace {

// Each change costs new solvers and their history, so the counts are well apart.
constexpr std::array inner_step_counts{
    1,  2,  3,   4,   6,   8,   12,  16,  24,   32,   48,
    64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, ticks_per_step};

/// The share of the error that is left which a run may spend. It favours the present count, which
/// would otherwise go up and down.
double share_to_spend(int count, int present) {
  return count == present ? 0.75 : count > present ? 0.5 : 0.25;
}

/// The rest is left for the solves, and for what the estimate misses.
constexpr double budget_share = 0.9;

}  // namespace

void FieldError::expect(const Spectrum& spectrum, double h) {
  const double step = h / substeps_;
  std::array<double, cutoff_count> squared_rates{};
  std::array<double, cutoff_count> above{};
  for (const auto [frequency, weight] : spectrum) {
    const double rate = phase_lag(time_order_, frequency * step) / step;
    // The cutoffs are octaves about 1 / dt. The last cuts nothing off.
    double cutoff = 1 / (dt_ * (1 << (cutoff_count / 2 - 1)));
    for (int k = 0; k < cutoff_count; ++k, cutoff *= 2) {
      if (frequency > cutoff && k < cutoff_count - 1) {
        above[k] += weight;
      } else {
        squared_rates[k] += weight * rate * rate;
      }
    }
  }
  for (int k = 0; k < cutoff_count; ++k) {
    cutoffs_[k].rate = std::sqrt(squared_rates[k]);
    cutoffs_[k].above = std::max(cutoffs_[k].above, above[k]);
  }
}

void FieldError::book(const Spectrum& spectrum, double h, double elapsed) {
  for (Cutoff& cutoff : cutoffs_) cutoff.lag += cutoff.rate * elapsed / 2;
  expect(spectrum, h);
  for (Cutoff& cutoff : cutoffs_) cutoff.lag += cutoff.rate * elapsed / 2;
}

double FieldError::after(double elapsed) const {
  double best = 2;
  for (const auto [lag, rate, above] : cutoffs_) {
    best = std::min(best, std::hypot(lag + rate * elapsed, 2 * std::sqrt(above)));
  }
  return best;
}

bool FieldError::affords(double span, double share, ErrorBudget budget) const {
  const double total = budget_share * budget.total;
  return std::ranges::any_of(cutoffs_, [&](const Cutoff& cutoff) {
    // What is written off may yet grow, so it gets no more than half of the total's square.
    const double most = total * total / 2;
    const double written_off = 4 * cutoff.above;
    return written_off <= std::max(most, budget.spare * budget.spare) &&
           cutoff.rate * span <=
               share * (std::sqrt(total * total - std::min(written_off, most)) - cutoff.lag);
  });
}

void FieldError::visit(const std::string& name, StateVisitor& visitor) {
  for (int k = 0; k < cutoff_count; ++k) {
    visitor.number(fmt::format("{}.lag{}", name, k), cutoffs_[k].lag);
    visitor.number(fmt::format("{}.rate{}", name, k), cutoffs_[k].rate);
    visitor.number(fmt::format("{}.above{}", name, k), cutoffs_[k].above);
  }
}

// A composed stage takes phi's two half steps apart.
TimeError::TimeError(double dt, int time_order)
    : dt_(dt),
      stages_(static_cast<double>(stage_shares(time_order).size())),
      fields_{FieldError(dt, time_order, 1), FieldError(dt, time_order, time_order == 2 ? 1 : 2),
              FieldError(dt, time_order, time_order == 2 ? 1 : 2)} {}

bool TimeError::whole_steps_will_do(const Spectra& spectra, double dt) {
  FieldError error(dt, 2, 1);
  error.expect(spectra.psi, dt);
  return error.affords(least_steps_ahead * dt, share_to_spend(1, 1), {time_error_target});
}

void TimeError::assume_steady(const Spectra& spectra, double time) {
  expect(spectra, 1);
  elapsed_ = time;
}

void TimeError::add_step(double h, double residual) {
  elapsed_ += h;
  of_solves_ += 2 * stages_ * residual;
}

void TimeError::observe(const Spectra& spectra, int inner_steps) {
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    fields_[k].book(*spectra.all()[k], dt_ / inner_steps, elapsed_);
  }
  elapsed_ = 0;
}

void TimeError::expect(const Spectra& spectra, int inner_steps) {
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    fields_[k].expect(*spectra.all()[k], dt_ / inner_steps);
  }
}

// The steps heed phi_t too, but it is not reported: where phi only follows psi, its bound is ten
// times too large, and would raise false alarms.
double TimeError::of_steps() const {
  return std::max(fields_[0].after(elapsed_), fields_[1].after(elapsed_));
}

int TimeError::inner_steps_needed(const Spectra& spectra, double time, int present, int tick,
                                  ErrorBudget budget) const {
  const double span = std::max(time, least_steps_ahead * dt_);
  const auto with = [&](int count) {
    TimeError trial = *this;
    trial.expect(spectra, count);
    return trial;
  };
  const TimeError finest = with(ticks_per_step);
  for (const int count : inner_step_counts) {
    if (tick % (ticks_per_step / count) != 0) continue;
    const double share = share_to_spend(count, present);
    // Where the target is out of reach, steps are added only while they make a difference.
    const auto will_do = [&](const FieldError& error, const FieldError& least) {
      if (least.affords(span, 1, budget)) return error.affords(span, share, budget);
      return error.after(span) <= (1 + share / 4) * least.after(span);
    };
    if (std::ranges::equal(with(count).fields_, finest.fields_, will_do)) return count;
  }
  return ticks_per_step;
}

void TimeError::visit(StateVisitor& visitor) {
  fields_[0].visit("error.psi", visitor);
  fields_[1].visit("error.phi", visitor);
  fields_[2].visit("error.phi_t", visitor);
  visitor.number("error.elapsed", elapsed_);
  visitor.number("error.of_solves", of_solves_);
}

double modelled_time_error(const Spectra& spectra, int time_order, double dt, double duration) {
  TimeError error(dt, time_order);
  error.assume_steady(spectra, duration);
  return error.of_steps();
}

TimeScheme cheapest_scheme(const Spectra& spectra, const std::vector<int>& orders, double length,
                           double duration, double target) {
  constexpr double most_steps = 1e7;
  TimeScheme best{};
  for (const int order : orders) {
    double parts = 1;
    while (duration / length * parts < most_steps &&
           modelled_time_error(spectra, order, length / parts, duration) > target) {
      parts = std::ceil(1.15 * parts);
    }
    if (best.parts == 0 || parts * step_cost(order) < best.parts * step_cost(best.time_order))
      best = {order, parts};
  }
  return best;
}

}  // namespace slant::kgs
