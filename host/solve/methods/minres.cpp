// MINRES (Paige and Saunders), in the notation of Elman, Silvester and Wathen. The Lanczos vectors
// v are not normalised: gamma is their length in the preconditioner's inner product.

#include "solve/methods/iteration.hpp"

namespace slant::detail {
namespace {

template <class T>
class Minres final : public Iteration<T> {
public:
  int prepare(Operator<T>& a, const std::optional<PreconditionerTraits>& preconditioner) override {
    a.prepare(false, true);
    return preconditioner ? 8 : 5;
  }

  CycleResult run(const Cycle<T>& cycle) override {
    const Space<T>& space = cycle.space();
    const kernels::Basis<T>& slots = cycle.vectors;
    const bool preconditioned = cycle.preconditioner != nullptr;
    T* v = slots[0];
    T* older_v = slots[1];
    T* const q = slots[2];
    T* w = slots[3];
    T* older_w = slots[4];
    T* const r =
        slots[5];  // A preconditioner changes the norm that is minimised, so r is kept too.
    if (preconditioned) space.copy(r, v);

    const T* z = cycle.precondition(v, cycle.residual, slots[6]);
    const double first = std::real(space.dot(v, z, Form::real));
    const double sign = first < 0 ? -1 : 1;  // A negative definite preconditioner is negated.
    double gamma = std::sqrt(sign * first);
    double older_gamma = 0;
    double eta = gamma;
    Rotation rotation;
    Rotation older_rotation;
    double operator_norm = 0;
    CycleResult result{.estimate = cycle.residual, .finite = std::isfinite(first)};

    for (int k = 0; gamma > 0 && result.finite; ++k) {
      const double delta =
          std::real(cycle.a.apply(z, q, z, nullptr, Form::real).uw) / (gamma * gamma);
      T* const next_v = older_v;
      double squared = std::real(space.pass(next_v)
                                     .add(sign / gamma, q)
                                     .add(-delta / gamma, v)
                                     .add(k > 0 ? -gamma / older_gamma : 0, older_v)
                                     .square(next_v)
                                     .measure()[0]);
      const T* next_z = next_v;
      if (preconditioned && squared > 0) {
        next_z = cycle.precondition(next_v, std::sqrt(squared), slots[7 - k % 2]);
        squared = sign * std::real(space.dot(next_v, next_z, Form::real));
      }
      result.finite = std::isfinite(squared);
      result.gave_up = squared < 0;  // The preconditioner is not definite.
      if (!result.finite || result.gave_up) break;
      const double next_gamma = std::sqrt(squared);

      // The new column of the tridiagonal matrix, after the last two rotations and its own.
      const double above = k > 0 ? gamma : 0;
      const double far = older_rotation.s * above;
      const double near = rotation.s * delta + older_rotation.c * rotation.c * above;
      const double own = rotation.c * delta - older_rotation.c * rotation.s * above;
      const double pivot = std::hypot(own, next_gamma);
      operator_norm = std::max(operator_norm, std::hypot(above, delta, next_gamma));
      // This is |Ar| / |r|. Where r is all but in the null space, more steps would fill x with
      // that.
      const double leverage = std::hypot(own, rotation.c * next_gamma);
      const double least = std::max(100 * epsilon<T>, preconditioned ? 1e-5 : 1e-7);
      result.gave_up = leverage <= least * operator_norm;
      if (result.gave_up) break;
      // The next product is as small as the norm squared. The driver will scale the operator.
      result.gave_up =
          std::norm(operator_norm) * epsilon<T> < std::numeric_limits<RealOf<T>>::min();
      if (result.gave_up) break;
      older_rotation = std::exchange(rotation, {own / pivot, next_gamma / pivot});

      const double step = rotation.c * eta;
      const auto shares = [&](double weight) {
        return std::array<Number<T>, 2>{weight, step * weight};
      };
      space.pass(older_w, cycle.improved)
          .add(shares(sign / gamma / pivot), z)
          .add(shares(-near / pivot), w)
          .add(shares(-far / pivot), older_w)
          .add({0, 1}, cycle.iterate(result.length++))
          .run();
      eta *= -rotation.s;
      result.estimate = std::abs(eta);
      if (preconditioned) {
        auto pass = space.pass(r).add(rotation.s * rotation.s, r).add(-step / pivot, next_v);
        result.estimate = std::sqrt(std::real(pass.square(r).measure()[0]));
      }
      cycle.monitor.record(result.estimate);
      if (cycle.ends_at(result.length, result.estimate)) break;

      std::swap(w, older_w);
      std::swap(v, older_v);
      z = next_z;
      older_gamma = std::exchange(gamma, next_gamma);
    }
    return result;
  }

private:
  struct Rotation {
    double c = 1;
    double s = 0;
  };
};

}  // namespace

template <class T>
OwnedIteration<T> make_minres() {
  return std::make_unique<Minres<T>>();
}

#define SLANT_INSTANTIATE(T) template OwnedIteration<T> make_minres<T>();
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
