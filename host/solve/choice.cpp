#include "solve/choice.hpp"

#include <fmt/format.h>

#include "core/checks.hpp"
#include "precondition/chebyshev.hpp"
#include "precondition/segment.hpp"

namespace slant::detail {
namespace {

using Kind = PreconditionerKind;

bool diagonal_varies(const Facts& facts) {
  return facts.diagonal_sizes().high > 2 * facts.diagonal_sizes().low;
}

bool is_short_for_definite(Method method) {
  return method == Method::cg || method == Method::minres;
}

/// The Chebyshev steps that a Krylov method's iterations are measured against. Where the bounds
/// promise nothing, the operator is taken to be as hard as a 2D Laplacian.
double steps_on(const Segment& segment, Index rows) {
  const double slowest = std::numbers::pi / std::sqrt(static_cast<double>(rows));
  return std::log(2 * usual_reduction) / std::max(slowest, segment.rate());
}

/// A Krylov method finds the part of the spectrum that a residual is in, and so takes fewer.
/// Forming x and its residual is worth one more.
double krylov_iterations(const Segment& segment, Index rows) {
  return 0.6 * steps_on(segment, rows) + 1;
}

/// The spectrum as a scaling of the rows would leave it: no wider than the couplings make it.
Segment scaled_segment(const Facts& facts) {
  Segment segment = segment_of(facts);
  const double nearest = segment.real.nearest(0);
  segment.real = {std::max(segment.real.low, nearest - 2 * facts.radius),
                  std::min(segment.real.high, nearest + 2 * facts.radius)};
  return segment;
}

/// Rounding harms the short recurrence as the square of the condition number.
bool suits_short_recurrence(const Situation& s) {
  return s.facts.shifted_hermitian && std::norm(segment_of(s.facts).condition()) * s.epsilon < 1;
}

/// A high, sharp wall in a potential leaves the spectrum in two clusters. A Krylov method skips the
/// gap between them, which a polynomial must span.
double plain_iterations(const Situation& s) {
  const Facts& f = s.facts;
  const Segment whole = segment_of(f);
  const double iterations = krylov_iterations(whole, s.rows);
  if (!(f.real.width() > 1000 * f.radius) || !(f.radius > 0) || !suits_short_recurrence(s))
    return iterations;
  const double width = 2 * f.radius + s.diagonal_spread();
  const Segment low{{whole.real.low, whole.real.low + width}, whole.imaginary};
  const Segment high{{whole.real.high - width, whole.real.high}, whole.imaginary};
  return std::min(iterations,
                  2 * (krylov_iterations(low, s.rows) + krylov_iterations(high, s.rows)));
}

std::optional<double> plain_cost(const Situation& s) {
  // Without its short recurrence, a complex symmetric method pays for a spectrum with some width.
  const double per_iteration = s.facts.shifted_hermitian ? 1 : s.facts.symmetric ? 1.5 : 4;
  const Range sizes = s.facts.diagonal_sizes();
  const bool unbounded = !segment_of(s.facts).is_of_use() && sizes.low > 0;
  const double roughness = unbounded ? std::min(std::sqrt(sizes.high / sizes.low), 100.0) : 1;
  return plain_iterations(s) * per_iteration * roughness;
}

std::optional<double> jacobi_cost(const Situation& s) {
  const Facts& f = s.facts;
  const bool keeps_short = f.hermitian ? f.real.has_one_sign() : f.symmetric;
  if (!diagonal_varies(f) || !(f.diagonal_sizes().low > 0) || s.method == Method::corrections ||
      (is_short_for_definite(s.method) && !keeps_short)) {
    return {};
  }
  // COCG can break down, as on a moving wave packet, and GMRES must then end the solve. The short
  // recurrence cannot, so it gives way only to a large gain.
  const bool is_risk = s.method == Method::automatic && !f.hermitian && suits_short_recurrence(s);
  const bool has_gap = is_risk && plain_iterations(s) < krylov_iterations(segment_of(f), s.rows);
  if (has_gap) return {};
  const double per_iteration = is_risk ? 8 : keeps_short ? 1.2 : 4;
  return krylov_iterations(scaled_segment(f), s.rows) * (per_iteration + s.costs.jacobi);
}

std::optional<double> chebyshev_cost(const Situation& s) {
  const Facts& f = s.facts;
  const Segment segment = segment_of(f);
  if (s.method == Method::cocg && !f.frame.real_couplings) return {};
  if (chebyshev_contracts(f, s.rows)) {
    if (!segment.is_of_use()) return {};
    return segment.rounds_for(usual_reduction) * s.costs.correction +
           segment.products_for(usual_reduction) * s.costs.product;
  }
  // The polynomial would magnify eigenvalues that lie far on the other side of zero.
  const double other_side = segment.real.middle() > 0 ? -segment.real.low : segment.real.high;
  if (!f.hermitian || !f.real.has_one_sign() || other_side > 0.01 * segment.real.extent() ||
      s.method == Method::corrections) {
    return {};
  }
  const double iterations =
      std::max(steps_on(scaled_segment(f), s.rows) / usual_chebyshev_degree, 4.0);
  return iterations * (1.2 + s.costs.correction + usual_chebyshev_degree * s.costs.product);
}

std::optional<double> fft_cost(const Situation& s, const GridStencil& grid) {
  const TransformFit fit(grid, s.facts);
  // Beyond this condition number, as on a long 1D grid, single precision leaves too little of P.
  if (grid.spectrum.extent() > 1e9 * std::max(fit.margin, grid.gap)) return {};
  const double each = s.costs.correction + transform_cost(s.costs, s.device, grid);
  if ((is_short_for_definite(s.method) && !fit.definite) ||
      (s.method == Method::cocg && fit.splits))
    return {};
  if (fit.contracts()) {
    // These corrections are queued ahead, so a solve waits once.
    const double modelled =
        std::log(usual_reduction) / std::max(-std::log(fit.contraction), 1e-9) + 0.25;
    // The folds at the walls hide a potential that is smaller than they are.
    const double count = fit.splits && grid.folds.width() > 0 ? std::max(modelled, 1.5) : modelled;
    return (each - s.costs.wait) * count + s.costs.wait;
  }
  if (!fit.definite || !(fit.contraction < 1) || s.method == Method::corrections) return {};
  return (each + 1.2) * steps_on({{1 - fit.contraction, 1 + fit.contraction}}, s.rows);
}

}  // namespace

Costs::Costs(const Machine& machine, const Workload& load) {
  const double full = load.rows * load.element_bytes;
  const double single = load.rows * load.single_bytes;
  const auto waited = [&](double bytes, double launches) {
    return machine.pass_seconds(bytes, launches) + machine.wait_seconds;
  };
  const bool in_cache = 16 * full < static_cast<double>(machine.cache_bytes);
  // Each entry costs a load of the vector. For a wide stencil those outlast what memory moves.
  const double hidden = 3 * full + (in_cache ? 0 : load.matrix_bytes);
  const double operands = machine.cached_byte_cost * load.entries * load.element_bytes;
  const double width = load.fused ? std::max(operands - hidden, 0.0) : 0;
  iteration_seconds = machine.pass_seconds(5 * full + 2 * (load.matrix_bytes + width), 3);
  // Its two passes do little but move data, so they gain most where the cache holds a solver.
  const double share = in_cache ? 0.4 : 1;
  const double residual_bytes = std::max(load.matrix_bytes - load.spared_bytes, 0.0);
  correction =
      waited(share * (4 * full + 2 * single + residual_bytes) + width, 2) / iteration_seconds;
  wait = machine.wait_seconds / iteration_seconds;
  jacobi = waited(5 * full, 2) / iteration_seconds;
  vector = machine.pass_seconds(full, 0) / iteration_seconds;

  // Steps that go together find all in the cache, where each entry costs a load of the vector.
  const double streamed = 4 * single + load.value_bytes;
  const double loads = (load.entries + load.rows) * load.single_bytes + load.value_bytes;
  const bool together =
      8 * load.reach * streamed / load.rows < static_cast<double>(machine.cache_bytes) &&
      load.reach < load.rows;
  product = (together ? machine.pass_seconds(machine.cached_byte_cost * loads, 0.2)
                      : machine.pass_seconds(2 * streamed - load.value_bytes, 2)) /
            iteration_seconds;
}

double transform_cost(const Costs& costs, DeviceKind device, const GridStencil& grid) {
  return spectral_inverse_seconds(device, grid.points, grid.stencil.periodic) /
         costs.iteration_seconds;
}

Offers::Offers(const Situation& s) {
  const auto offer = [&](Kind kind, std::optional<double> cost) {
    if (cost && std::isfinite(*cost)) offers_.push_back({kind, *cost});
  };
  const Facts& f = s.facts;
  if (!f.measured || !std::isfinite(f.norm_bound) || s.method == Method::short_recurrence) return;
  guess_ = 4 * krylov_iterations(diagonal_varies(f) ? scaled_segment(f) : segment_of(f), s.rows);
  if (!f.frame.hermitian_couplings) {
    // Nothing bounds this spectrum. Scaling the rows helps where that leaves the diagonal in
    // charge.
    if (f.strong_diagonal && diagonal_varies(f) && s.method != Method::corrections)
      offer(Kind::jacobi, 0);
    return;
  }
  if (s.method != Method::corrections) offer(Kind::none, plain_cost(s));
  offer(Kind::jacobi, jacobi_cost(s));
  offer(Kind::chebyshev, chebyshev_cost(s));
  // No solve by transforms costs much less than this, so a quicker one spares the search for a
  // grid.
  const double least_transform = std::min(s.costs.jacobi, 1.0);
  if (!offers_.empty() && best().cost < 2 * s.costs.correction - s.costs.wait + least_transform)
    return;
  if (const GridStencil* grid = s.grid()) offer(Kind::fft, fft_cost(s, *grid));
}

auto Offers::best() const -> const Offer& {
  return *std::ranges::min_element(offers_, {}, &Offer::cost);
}

Kind Offers::cheapest() const {
  return offers_.empty() ? Kind::none : best().kind;
}

bool Offers::keeps(Kind kind) const {
  const auto own = std::ranges::find(offers_, kind, &Offer::kind);
  return kind == cheapest() || (own != offers_.end() && own->cost <= 1.25 * best().cost);
}

std::string Offers::describe() const {
  if (offers_.empty()) return "no preconditioner is known to suit it";
  if (best().cost == 0) return "its diagonal is strong and varies";
  std::vector<std::string> costs;
  costs.reserve(offers_.size());
  for (const auto& [kind, cost] : offers_)
    costs.push_back(fmt::format("{} {:.3g}", to_string(kind), cost));
  return fmt::format("modelled cost {}", fmt::join(costs, ", "));
}

Method method_for(const Facts& facts, const std::optional<PreconditionerTraits>& preconditioner) {
  if (!preconditioner && facts.shifted_hermitian) return Method::short_recurrence;
  const PreconditionerTraits p = preconditioner.value_or(PreconditionerTraits{.symmetric = true});
  if (p.contracts) return Method::corrections;
  if (facts.hermitian)
    return !p.definite ? Method::gmres : facts.definite ? Method::cg : Method::minres;
  if (facts.symmetric && p.symmetric) return Method::cocg;
  // Flexible GMRES would hold two bases, several times the size of a multigrid hierarchy.
  return p.heavy && !p.linear ? Method::bicgstab : Method::gmres;
}

void require_suited(Method method, const Facts& facts,
                    const std::optional<PreconditionerTraits>& preconditioner, Kind kind) {
  const auto needs = [&](bool holds, std::string_view what) {
    require(holds, "the method {} needs {}; use gmres or bicgstab, or leave the choice to auto",
            to_string(method), what);
  };
  // A function is taken at the caller's word, and a NaN is for the solve to report.
  const bool known = facts.measured && std::isfinite(facts.norm_bound);
  const bool own = preconditioner && kind != Kind::custom;
  const PreconditionerTraits traits = preconditioner.value_or(PreconditionerTraits{});
  if (is_short_for_definite(method)) {
    needs(!known || facts.hermitian, "a Hermitian matrix, and this one is not");
  } else if (method == Method::cocg) {
    needs(!known || facts.symmetric, "a matrix that equals its transpose, and this one does not");
    needs(!own || traits.symmetric,
          fmt::format("a symmetric preconditioner, and here {} is not", to_string(kind)));
  } else if (method == Method::short_recurrence) {
    needs(!known || facts.shifted_hermitian,
          "sigma I + alpha H with H Hermitian, and this matrix is not that");
    needs(!preconditioner, "to run with no preconditioner");
  } else if (method == Method::corrections) {
    needs(kind == Kind::chebyshev || kind == Kind::fft, "the chebyshev or the fft preconditioner");
    needs(!known || traits.contracts,
          fmt::format("a preconditioner that is sure to reduce every residual, and here {} is not",
                      to_string(kind)));
  }
}

std::string describe(const Facts& facts) {
  const char* form = facts.definite            ? "Hermitian and definite"
                     : facts.hermitian         ? "Hermitian"
                     : facts.shifted_hermitian ? "a shifted Hermitian matrix"
                     : facts.symmetric         ? "complex symmetric"
                     : facts.measured          ? "nonsymmetric"
                                               : "a function with no mark of symmetry";
  const double condition =
      facts.measured && facts.frame.hermitian_couplings ? segment_of(facts).condition() : 0;
  return condition > 0 && condition < 1e12 ? fmt::format("{}, condition {:.3g}", form, condition)
                                           : form;
}

}  // namespace slant::detail
