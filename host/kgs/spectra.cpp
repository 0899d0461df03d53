#include "kgs/spectra.hpp"

#include <cmath>

#include "operators/lanczos.hpp"

namespace slant::kgs {
namespace {

using detail::RitzValue;
using detail::TridiagonalRow;

/// What an overflow stands for: no step can follow it.
constexpr Mode beyond_reach{1e100, 1};

/// Whether the Ritz values show the bulk of a vector, as far as its moment of this power needs.
/// They go first to the far end of the spectrum, even if that holds only a faint roughness.
bool show_the_bulk(std::span<const TridiagonalRow> rows, int power) {
  constexpr std::size_t fewest = 3;
  constexpr std::size_t most = 24;
  constexpr double faint = 1e-3;
  if (rows.size() < std::max<std::size_t>(fewest, power / 2 + 1)) return false;
  if (rows.size() > 8 && rows.size() % 4 != 0) return false;  // On a small grid, this is the cost.
  std::size_t in_bulk = 0;
  double excess = 0;  // Of the faint values' moment over the bulk's.
  for (const auto [value, weight] : detail::ritz_values(rows)) {
    in_bulk += weight >= faint ? 1 : 0;
    excess += (weight >= faint ? -weight : weight) * std::pow(std::abs(value), power);
  }
  return in_bulk >= fewest || excess <= 0 || rows.size() == most;
}

/// A field may be passing through zero, so its size is at least that of its swing.
void make_relative(Spectrum& spectrum, double squares) {
  double swing = 0;
  for (const Mode& mode : spectrum) swing += mode.weight;
  if (swing == 0) return;
  for (Mode& mode : spectrum) mode.weight /= std::max(squares, swing);
}

class Spectrometer {
public:
  Spectrometer(System& system, int time_order)
      : system_(system),
        state_(system.state),
        reducer_(system.reducer),
        wave_(system.options().coefficients),
        time_order_(time_order),
        laplacian_norm_(laplacian_norm(system.setup.grid, system.options().order)) {}

  Spectra measure() {
    const Coefficients& e = system_.options().coefficients;
    double* const phi_tt = system_.scratch<double>(3).data();
    system_.laplacian.multiply(state_.phi, view(phi_tt), wave_.c * wave_.c, 0);
    const auto [psi, phi, v, acceleration, felt_v, felt_acceleration, felt_loss] =
        reducer_.run(kernels::Accelerate{
            points(), wave_.g, wave_.m, detail::lower(state_.psi.data()), state_.phi.data(),
            state_.v.data(), if_any(state_.imaginary_potential), wall(), phi_tt});

    Spectra found;
    add_wave(state_.v.data(), v, 1, found.phi);
    add_wave(phi_tt, acceleration, 2, found.phi);
    found.phi_t = found.phi;
    for (Mode& mode : found.phi_t) mode.weight *= mode.frequency * mode.frequency;
    make_relative(found.phi, phi);
    // Damping does not commute with the solves, which errs as a mode of its rate does.
    if (e.phi_damping > 0)
      found.phi.push_back({e.phi_damping, swing_of(found.phi) * swing_of(found.phi)});
    // Where phi is all but at rest, its rate is sized as if it changed by a tenth at a slow pace.
    make_relative(found.phi_t, std::max(v, phi * std::pow(0.1 * slowest(), 2)));

    if (psi != 0) {
      found.psi = of_psi(psi);
      found.drift = std::max(std::sqrt(std::abs(e.g) * std::sqrt(felt_v / psi) / 2),
                             std::cbrt(std::abs(e.g) * std::sqrt(felt_acceleration / psi) / 2));
      // A step holds phi still, which errs as a mode of this frequency does.
      found.psi.push_back({found.drift, 1});
      if (const double loss = e.psi_damping + std::sqrt(felt_loss / psi); loss > 0)
        found.psi.push_back({loss, 1});
    }
    for (Spectrum* spectrum : {&found.psi, &found.phi, &found.phi_t}) {
      for (Mode& mode : *spectrum) {
        const bool is_sound = mode.frequency < beyond_reach.frequency && mode.weight <= 2;
        if (!is_sound) mode = beyond_reach;
      }
    }
    return found;
  }

private:
  using Complex = std::complex<double>;

  Index points() const { return system_.points(); }

  /// With m = 0 a mode may drift for ever. It is sized by how far it gets in 50 steps.
  double slowest() const { return 1 / (50 * system_.options().dt); }

  /// A wall's height would swamp the bulk. Beyond this, psi neither enters it nor can be followed.
  double wall() const {
    return std::max(16 * std::abs(system_.options().coefficients.a) * laplacian_norm_,
                    200 / system_.options().dt);
  }

  template <class T>
  VectorView<T> view(T* data) const {
    return {reducer_.device(), data, points()};
  }

  /// The spectrum of `start`, whose squared norm is `squares`, under an operator of about `norm`.
  template <class T, class Multiply>
  std::vector<RitzValue> analyse(const T* start, double squares, double norm, int power,
                                 const Multiply& multiply) {
    const detail::Space<T> space(reducer_, points());
    T* const first = system_.scratch<T>(0).data();
    space.pass(first).add(1 / std::sqrt(squares), start).run();
    std::vector<RitzValue> values = detail::ritz_values(detail::tridiagonalise(
        space, {first, first + points(), first + 2 * points()}, 1e-13 * norm, multiply,
        [&](std::span<const TridiagonalRow> rows) { return show_the_bulk(rows, power); }));
    if (values.empty() || !std::isfinite(squares)) return {{1e300, 1}};
    return values;
  }

  /// Psi turns at the eigenvalues of H.
  Spectrum of_psi(double squares) {
    const double a = system_.options().coefficients.a;
    const auto multiply = [&](const Complex* x, Complex* y) {
      system_.laplacian.multiply(view(x), view(y), a, 0);
      detail::launch(reducer_.device(), kernels::AddPotential{points(), system_.felt(), wall(),
                                                              detail::lower(x), detail::lower(y)});
    };
    Spectrum spectrum;
    for (const auto [value, weight] :
         analyse(state_.psi.data(), squares, std::abs(a) * laplacian_norm_, 2 * (time_order_ + 1),
                 multiply)) {
      spectrum.push_back({std::abs(value), weight});
    }
    return spectrum;
  }

  /// Phi swings about its rest at the roots of B's eigenvalues. Its first and second derivatives in
  /// time give the sine and the cosine of that. The weights are not yet relative.
  void add_wave(const double* derivative, double squares, int order, Spectrum& spectrum) {
    if (squares == 0) return;
    const double stiffness = wave_.c * wave_.c;
    const auto multiply = [&](const double* x, double* y) {
      system_.laplacian.multiply(view(x), view(y), -stiffness, 0);
    };
    for (const auto [value, weight] : analyse(derivative, squares, stiffness * laplacian_norm_,
                                              time_order_ + 1 - order, multiply)) {
      const double frequency = std::hypot(wave_.m, std::sqrt(std::abs(value)));
      spectrum.push_back(
          {frequency, squares * weight / std::pow(std::max(frequency, slowest()), 2 * order)});
    }
  }

  System& system_;
  const State& state_;
  detail::Reducer& reducer_;
  Wave wave_;
  int time_order_;
  double laplacian_norm_;
};

}  // namespace

double swing_of(const Spectrum& spectrum) {
  double weight = 0;
  for (const Mode& mode : spectrum) weight += mode.weight;
  return std::sqrt(weight);
}

Spectra measure_spectra(System& system, int time_order) {
  return Spectrometer(system, time_order).measure();
}

}  // namespace slant::kgs
