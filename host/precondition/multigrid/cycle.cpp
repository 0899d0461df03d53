#include "precondition/multigrid/cycle.hpp"

#include "precondition/multigrid/level_matrix.hpp"

namespace slant::detail::multigrid {
namespace {

/// Of two steps of Jacobi.
using Dampings = std::array<float, 2>;

template <class W>
class Cycle {
public:
  Cycle(const std::vector<Level<W>>& levels, Dampings dampings)
      : levels_(levels), device_(levels[0].x.device()), dampings_(dampings) {}

  /// Improves the level's x, or sets it.
  void visit(std::size_t number, bool improves) const {
    const Level<W>& level = levels_[number];
    if (!level.a) return solve(level);
    improves ? smooth(level) : smooth_from_zero(level);
    if (number + 1 < levels_.size()) {
      const Level<W>& next = levels_[number + 1];
      multiply(level.a, level.x, 0, level.product);
      relax(level, false, 1, 1, level.product);
      multiply(next.restriction, level.product, 0, next.b);
      visit(number + 1, false);
      if (next.visited_twice) visit(number + 1, true);
      multiply(next.prolongator, next.x, 1, level.x);
    }
    smooth(level);
  }

private:
  using Rounded = typename Level<W>::Rounded;
  using Pair = kernels::Complex<float>;

  static Pair* pairs(const Array<float>& parts) { return reinterpret_cast<Pair*>(parts.data()); }
  bool has_real_vectors() const noexcept { return levels_[0].components == 1; }

  /// y = A x + beta y
  void multiply(const std::optional<Matrix<Rounded>>& a, const Array<float>& x, float beta,
                const Array<float>& y) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a level has all that its place needs
    const auto& storage = a->state()->storage();
    if constexpr (std::is_floating_point_v<W>) {
      if (has_real_vectors()) return storage.multiply_own({1, x.data(), beta, y.data()});
    }
    storage.multiply_complex({{1, 0}, pairs(x), {beta, 0}, pairs(y)});
  }

  void relax(const Level<W>& level, bool adds, float of_b, float of_product,
             const Array<float>& out) const {
    launch(device_, ops::Relax{out.size(), adds, of_b, level.b.data(), of_product,
                               level.product.data(), out.data()});
  }

  void smooth(const Level<W>& level) const {
    for (const float damping : dampings_) {
      multiply(level.a, level.x, 0, level.product);
      relax(level, true, damping, damping, level.x);
    }
  }

  /// The same two steps take one product.
  void smooth_from_zero(const Level<W>& level) const {
    multiply(level.a, level.b, 0, level.product);
    relax(level, false, dampings_[0] + dampings_[1], dampings_[0] * dampings_[1], level.x);
  }

  void solve(const Level<W>& level) const {
    if constexpr (std::is_floating_point_v<W>) {
      if (has_real_vectors()) {
        return launch(device_, ops::SolveCoarsest<W, float>{level.size, level.inverse.data(),
                                                            level.b.data(), level.x.data()});
      }
    }
    launch(device_, ops::SolveCoarsest<Lowered<W>, Pair>{level.size, level.inverse.data(),
                                                         pairs(level.b), pairs(level.x)});
  }

  const std::vector<Level<W>>& levels_;
  const Device& device_;
  Dampings dampings_;
};

}  // namespace

template <class W>
void run_cycle(const std::vector<Level<W>>& levels, bool real_spectrum) {
  constexpr Dampings chebyshev{1.1327F, 3.1530F};  // One over its roots, for 0.2 to 1.
  constexpr Dampings jacobi{1.4F, 1.4F};
  Cycle<W>(levels, real_spectrum ? chebyshev : jacobi).visit(0, false);
}

template void run_cycle(const std::vector<Level<double>>&, bool);
template void run_cycle(const std::vector<Level<std::complex<double>>>&, bool);

}  // namespace slant::detail::multigrid
