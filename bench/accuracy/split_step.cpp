// A kick is the coupling, which is exact at each point: psi turns, phi_t takes its source, and
// neither |psi| nor phi changes. A drift is the linear part, which is exact in each mode. The wave
// stays in Fourier space, so a stage costs two complex transforms and two real ones.
#include "accuracy/split_step.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "harness/array.hpp"
#include "peers/vendors.hpp"

namespace slant::bench::accuracy {
namespace {

/// A step is kick 0, drift 0, kick 1, ..., and a last kick. Both lists are symmetric and sum to 1.
struct Splitting {
  std::vector<double> kicks;
  std::vector<double> drifts;
};

std::vector<double> symmetric_weights(std::vector<double> weights, std::size_t count) {
  const std::vector<double> outer = weights;
  const double rest = 1 - 2 * std::accumulate(outer.begin(), outer.end(), 0.0);
  const std::size_t middle = count - 2 * outer.size();
  weights.insert(weights.end(), middle, rest / static_cast<double>(middle));
  weights.insert(weights.end(), outer.rbegin(), outer.rend());
  return weights;
}

// Blanes and Moan's Runge-Kutta-Nyström methods of 6 and 11 stages apply, since the linear part's
// energy is quadratic in the length of a kick.
Splitting splitting_of(int order) {
  if (order == 2) return {{0.5, 0.5}, {1}};
  if (order == 4) {
    return {symmetric_weights({0.0829844064174052, 0.396309801498368, -0.0390563049223486}, 7),
            symmetric_weights({0.245298957184271, 0.604872665711080}, 6)};
  }
  if (order != 6) throw InvalidArgument("split-step has the orders 2, 4 and 6");
  return {symmetric_weights({0.0414649985182624, 0.198128671918067, -0.0400061921041533,
                             0.0752539843015807, -0.0115113874206879},
                            12),
          symmetric_weights({0.123229775946271, 0.290553797799558, -0.127049212625417,
                             -0.246331761062075, 0.357208872795928},
                            11)};
}

std::vector<double> squared_wavenumbers(const kgs::Axis& axis, Index modes) {
  const double unit = 2 * std::numbers::pi / (static_cast<double>(axis.points) * axis.spacing);
  std::vector<double> squares;
  for (Index j = 0; j < modes; ++j) {
    const double k = unit * static_cast<double>(std::min(j, axis.points - j));
    squares.push_back(k * k);
  }
  return squares;
}

/// The share of |k|² that is the same along each row of a spectrum.
std::vector<double> squares_by_row(const Axes& axes) {
  std::vector<double> sums{0};
  for (std::size_t d = 0; d + 1 < axes.size(); ++d) {
    const std::vector<double> squares = squared_wavenumbers(axes[d], axes[d].points);
    std::vector<double> more;
    for (const double sum : sums) {
      for (const double square : squares) more.push_back(sum + square);
    }
    sums = std::move(more);
  }
  return sums;
}

/// What a drift of one length does to each mode.
struct Drift {
  // Psi's phase is a product of these, so it takes no memory traffic.
  std::vector<Complex> phase_by_row{};
  std::vector<Complex> phase_in_row{};

  std::vector<double> cosine{};
  std::vector<double> sine_over_frequency{};
};

std::vector<int> sides_of(const Axes& axes) {
  std::vector<int> sides;
  for (const kgs::Axis& axis : axes) sides.push_back(static_cast<int>(axis.points));
  return sides;
}

// Complex numbers as pairs of reals, which the compiler vectorises.
double* reals(Complex* numbers) {
  return reinterpret_cast<double*>(numbers);
}

class FftwSplitStep final : public SplitStep {
public:
  FftwSplitStep(const PeriodicProblem& problem, const SplitStepPlan& plan)
      : problem_(problem),
        plan_(plan),
        splitting_(splitting_of(plan.time_order)),
        cpu_(Device::cpu({.threads = plan.threads})),
        psi_shape_{sides_of(problem.axes), plan.padded ? 4 : 0},
        wave_shape_{psi_shape_.sides},
        points_(std::ssize(problem.start.phi)),
        rows_(points_ / psi_shape_.sides.back()),
        wave_modes_(rows_ * wave_shape_.row_pitch()),
        psi_(cpu_, points_),
        padded_modes_(cpu_, plan.padded ? rows_ * psi_shape_.row_pitch() : 0),
        psi_modes_(plan.padded ? padded_modes_.data() : psi_.data()),
        real_(cpu_, points_),
        real_modes_(cpu_, wave_modes_),
        phi_modes_(cpu_, wave_modes_),
        phi_t_modes_(cpu_, wave_modes_),
        complex_transform_(plan_fftw(cpu_, psi_shape_, psi_.data(), psi_modes_)),
        real_transform_(plan_fftw(cpu_, wave_shape_, real_.data(), real_modes_.data())) {
    const kgs::Coefficients& e = problem.coefficients;
    const std::vector<double> in_row =
        squared_wavenumbers(problem.axes.back(), wave_shape_.row_pitch());
    for (const double by_row : squares_by_row(problem.axes)) {
      for (const double square : in_row) {
        squared_frequencies_.push_back(e.m * e.m + e.c * e.c * (by_row + square));
      }
    }
    for (const double weight : splitting_.drifts) {
      if (!drifts_.contains(weight)) drifts_.emplace(weight, tabulate(weight * plan.dt));
    }
  }

  void run(Index steps) override {
    const kgs::Fields& start = problem_.start;
    std::ranges::copy(start.psi, psi_.data());
    std::ranges::copy(start.phi_t, real_.data());
    real_transform_->forward(real_.data(), phi_t_modes_.data());
    std::ranges::copy(start.phi, real_.data());
    real_transform_->forward(real_.data(), phi_modes_.data());

    const std::vector<double>& kicks = splitting_.kicks;
    for (Index step = 0; step < steps; ++step) {
      for (std::size_t stage = 0; stage < splitting_.drifts.size(); ++stage) {
        const double joined = stage == 0 && step > 0 ? kicks.back() : 0;
        kick((kicks[stage] + joined) * plan_.dt, true);
        drift(drifts_.at(splitting_.drifts[stage]));
      }
    }
    kick(kicks.back() * plan_.dt, false);
  }

  Solution solution() const override {
    return {problem_.axes,
            {psi_.data(), psi_.data() + points_},
            {real_.data(), real_.data() + points_}};
  }

private:
  static constexpr Index block = 256;

  Drift tabulate(double length) const {
    const double turn = -problem_.coefficients.a * length;
    const kgs::Axis& last = problem_.axes.back();
    Drift table;
    for (const double square : squares_by_row(problem_.axes)) {
      table.phase_by_row.push_back(std::polar(1 / static_cast<double>(points_), turn * square));
    }
    for (const double square : squared_wavenumbers(last, last.points)) {
      table.phase_in_row.push_back(std::polar(1.0, turn * square));
    }
    for (const double square : squared_frequencies_) {
      const double frequency = std::sqrt(square);
      table.cosine.push_back(std::cos(frequency * length));
      table.sine_over_frequency.push_back(square > 0 ? std::sin(frequency * length) / frequency
                                                     : length);
    }
    return table;
  }

  template <class Body>
  void for_each(Index count, const Body& body) const {
    if (plan_.threads == 1) {
      for (Index i = 0; i < count; ++i) body(i);
      return;
    }
#pragma omp parallel for num_threads(plan_.threads)
    for (Index i = 0; i < count; ++i) body(i);
  }

  /// `real_` holds phi. If a drift follows, it gets what the kick adds to phi_t.
  void kick(double length, bool drift_follows) {
    for_each((points_ + block - 1) / block, [&](Index number) {
      const Index first = number * block;
      kick_block(length, drift_follows, first, std::min(block, points_ - first));
    });
  }

  void kick_block(double length, bool drift_follows, Index first, Index count) {
    const double strength = length * problem_.coefficients.g;
    double* __restrict psi = reals(psi_.data() + first);
    double* __restrict phi = real_.data() + first;
    double angle[block];
    double source[block];
    for (Index i = 0; i < count; ++i) {
      angle[i] = strength * phi[i];
      source[i] = strength * (psi[2 * i] * psi[2 * i] + psi[2 * i + 1] * psi[2 * i + 1]);
    }
    if (!problem_.coupling_sign.empty()) {
      const double* sign = problem_.coupling_sign.data() + first;
      for (Index i = 0; i < count; ++i) {
        angle[i] *= sign[i];
        source[i] *= sign[i];
      }
    }
    if (!problem_.potential.empty()) {
      const double* potential = problem_.potential.data() + first;
      for (Index i = 0; i < count; ++i) angle[i] -= length * potential[i];
    }
    if (!problem_.meson_potential.empty()) {
      const double* potential = problem_.meson_potential.data() + first;
      for (Index i = 0; i < count; ++i) source[i] -= length * potential[i] * phi[i];
    }
    if (drift_follows) std::copy_n(source, count, phi);

    // In one loop these would become a sincos, which is not vectorised.
    double cosine[block];
    double sine[block];
    for (Index i = 0; i < count; ++i) cosine[i] = std::cos(angle[i]);
    for (Index i = 0; i < count; ++i) sine[i] = std::sin(angle[i]);
    for (Index i = 0; i < count; ++i) {
      const double re = psi[2 * i];
      const double im = psi[2 * i + 1];
      psi[2 * i] = re * cosine[i] - im * sine[i];
      psi[2 * i + 1] = re * sine[i] + im * cosine[i];
    }
  }

  void drift(const Drift& table) {
    complex_transform_->forward(psi_.data(), psi_modes_);
    for_each(rows_, [&](Index row) {
      Complex* __restrict modes = psi_modes_ + row * psi_shape_.row_pitch();
      const Complex* in_row = table.phase_in_row.data();
      const Complex by_row = table.phase_by_row[static_cast<std::size_t>(row)];
      const Index count = psi_shape_.modes_per_row();
      for (Index j = 0; j < count; ++j) modes[j] *= by_row * in_row[j];
    });
    complex_transform_->backward(psi_modes_, psi_.data());

    real_transform_->forward(real_.data(), real_modes_.data());
    for_each((wave_modes_ + block - 1) / block, [&](Index number) {
      const Index first = number * block;
      drift_wave_block(table, first, std::min(block, wave_modes_ - first));
    });
    real_transform_->backward(real_modes_.data(), real_.data());
  }

  /// `real_modes_` holds the kick to phi_t, and gets phi.
  void drift_wave_block(const Drift& table, Index first, Index count) {
    const double scale = 1 / static_cast<double>(points_);
    const double* cosine = table.cosine.data() + first;
    const double* sine = table.sine_over_frequency.data() + first;
    const double* square = squared_frequencies_.data() + first;
    double* __restrict exchanged = reals(real_modes_.data() + first);
    double* __restrict phi = reals(phi_modes_.data() + first);
    double* __restrict phi_t = reals(phi_t_modes_.data() + first);
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      for (Index part = 0; part < 2; ++part) {
        const Index j = 2 * i + part;
        const double position = phi[j];
        const double velocity = phi_t[j] + exchanged[j];
        phi[j] = cosine[i] * position + sine[i] * velocity;
        phi_t[j] = cosine[i] * velocity - square[i] * sine[i] * position;
        exchanged[j] = scale * phi[j];
      }
    }
  }

  const PeriodicProblem& problem_;
  SplitStepPlan plan_;
  Splitting splitting_;
  Device cpu_;
  TransformShape<Complex> psi_shape_;
  TransformShape<double> wave_shape_;
  Index points_;
  Index rows_;
  Index wave_modes_;
  Array<Complex> psi_;
  Array<Complex> padded_modes_;
  Complex* psi_modes_;
  Array<double> real_;
  Array<Complex> real_modes_;
  Array<Complex> phi_modes_;
  Array<Complex> phi_t_modes_;
  std::unique_ptr<Transform<Complex>> complex_transform_;
  std::unique_ptr<Transform<double>> real_transform_;
  std::vector<double> squared_frequencies_;
  std::map<double, Drift> drifts_;  ///< By weight.
};

}  // namespace

std::unique_ptr<SplitStep> make_fftw_split_step(const PeriodicProblem& problem,
                                                const SplitStepPlan& plan) {
  return std::make_unique<FftwSplitStep>(problem, plan);
}

}  // namespace slant::bench::accuracy
