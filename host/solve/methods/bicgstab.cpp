// BiCGStab (van der Vorst), preconditioned on the right. The next rho follows from the dots of s
// and t with the shadow residual, so x, r and p are updated in one pass.

#include "solve/methods/iteration.hpp"

namespace slant::detail {
namespace {

template <class T>
class Bicgstab final : public Iteration<T> {
public:
  int prepare(Operator<T>& a, const std::optional<PreconditionerTraits>& preconditioner) override {
    a.prepare(false, true);
    return preconditioner ? 7 : 5;
  }

  CycleResult run(const Cycle<T>& cycle) override {
    const Space<T>& space = cycle.space();
    T* const r = cycle.vectors[0];
    T* const s = r;
    T* const shadow = cycle.vectors[1];
    T* const p = cycle.vectors[2];
    T* const v = cycle.vectors[3];
    T* const t = cycle.vectors[4];
    space.pass(shadow, p).add({1 / cycle.residual, 1}, r).run();
    Number<T> rho = cycle.residual;
    CycleResult result{.estimate = cycle.residual};
    double least = cycle.residual;

    while (true) {
      const T* y = cycle.precondition(p, result.estimate, cycle.vectors[5]);
      const ProductDots<T> first = cycle.a.apply(y, v, y, shadow, Form::hermitian);
      const Number<T> alpha = rho / first.zw;
      result.finite = std::isfinite(first.ww);
      if (!result.finite || !is_finite(alpha)) break;
      // The second dot is zero but for rounding, which would stay in every later rho.
      const auto of_s = space.pass(s)
                            .add(1, r)
                            .add(-alpha, v)
                            .square(s)
                            .dot(shadow, s, Form::hermitian)
                            .measure();
      const double half_way = std::sqrt(std::real(of_s[0]));

      const T* z = nullptr;
      ProductDots<T> second{};
      if (half_way > cycle.target) {
        z = cycle.precondition(s, half_way, cycle.vectors[6]);
        second = cycle.a.apply(z, t, s, shadow, Form::hermitian);
      }
      const Number<T> omega = narrow<Number<T>>(std::conj(second.uw) / second.ww);
      const T* x = cycle.iterate(result.length++);
      if (!is_finite(omega) || omega == 0.0) {
        space.pass(cycle.improved).add(1, x).add(alpha, y).run();
        result.finite = std::isfinite(second.ww);
        cycle.monitor.record(result.estimate = half_way);
        break;
      }

      const Number<T> last_rho = std::exchange(rho, of_s[1] - omega * second.zw);
      const Number<T> beta = rho / last_rho * alpha / omega;
      const bool plain = cycle.preconditioner == nullptr;  // Then y is p, and z is s.
      const auto sums = space.pass(cycle.improved, r, p)
                            .add({1, 0, 0}, x)
                            .add({alpha, 0, 0}, plain ? nullptr : y)
                            .add({omega, 0, 0}, plain ? nullptr : z)
                            .add({plain ? omega : 0, 1, 1}, s)
                            .add({0, -omega, -omega}, t)
                            .add({plain ? alpha : 0, 0, beta}, p)
                            .add({0, 0, -beta * omega}, v)
                            .square(r)
                            .measure();
      cycle.monitor.record(result.estimate = std::sqrt(std::real(sums[0])));
      // Once r is orthogonal to the shadow, the next cycle takes a new one.
      const bool breaks_down = !(std::abs(rho) > epsilon<T> * result.estimate);
      least = std::min(least, result.estimate);
      result.gave_up = !(result.estimate * epsilon<T> <= least);
      if (breaks_down || result.gave_up || cycle.ends_at(result.length, result.estimate)) break;
    }
    return result;
  }
};

}  // namespace

template <class T>
OwnedIteration<T> make_bicgstab() {
  return std::make_unique<Bicgstab<T>>();
}

#define SLANT_INSTANTIATE(T) template OwnedIteration<T> make_bicgstab<T>();
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
