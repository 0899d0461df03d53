#include "precondition/multigrid/multigrid.hpp"

#include <algorithm>
#include <mutex>

#include "core/checks.hpp"
#include "core/space.hpp"
#include "precondition/multigrid/hierarchy.hpp"

namespace slant {
namespace detail {
namespace multigrid {
namespace {

/// shift I + weight H in W. It is H itself where that can be.
template <class W>
class Finest {
public:
  template <class M>
  Finest(const std::shared_ptr<MatrixState<M>>& h, W shift, W weight) {
    const Device& device = h->device();
    if constexpr (std::is_same_v<M, W>) {
      matrix_.emplace(h);
    } else {
      const CsrOperand<M> given{Matrix<M>(h)};
      const auto wide =
          TypedStream<W>::with_pattern(device, as_csr(given->pattern), h->nnz(), "a matrix");
      widen_ = [given, wide] {
        launch(wide->device, ops::WidenValues<Lowered<M>, Lowered<W>>{
                                 wide->pattern.entries, given.values(), wide->own_values()});
      };
      widen_();
      matrix_ = as_matrix(wide);
    }
    if (shift == W{0} && weight == W{1}) return;
    sum_ = plan_add<W>(weight, *matrix_, shift,
                       grouped<W>(device, h->rows(), h->rows(), {1, nullptr, 1}));
    matrix_ = sum_->result();
  }

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor sets it
  const Matrix<W>& matrix() const noexcept { return *matrix_; }

  void refresh() {
    if (widen_) widen_();
    if (sum_) sum_->recompute();
  }

private:
  std::optional<Matrix<W>> matrix_;
  std::function<void()> widen_;
  std::optional<AddPlan<W>> sum_;
};

/// The operator is `factor` times shift I + weight H. With the factor taken out, a real H has a
/// real hierarchy more often.
struct Factored {
  template <class T>
  explicit Factored(const OperatorState<T>& a)
      : weight(a.alpha() != T{0} ? 1 : 0),
        factor(weight != 0 ? std::complex<double>(a.alpha()) : 1),
        shift(std::complex<double>(a.sigma()) / factor) {}

  double weight;
  std::complex<double> factor;
  std::complex<double> shift;
};

/// The hierarchy is of W, which is real if it can be.
template <class T, class W>
class Multigrid final : public Preconditioner<T> {
public:
  Multigrid(Analysis<T>& analysis, const MultigridOptions& options, SetupWatch watch)
      : analysis_(analysis),
        a_(analysis.state()),
        options_(options),
        watch_(std::move(watch)),
        form_(a_),
        reducer_(a_.device, a_.size) {
    options_.block_size = std::max<Index>(options.block_size, 1);
    update(options.expects_updates);
  }

  PreconditionerKind kind() const noexcept override { return PreconditionerKind::amg; }
  PreconditionerTraits traits() override { return traits_; }

  void follow() override {
    if (a_.size == 0) return;
    // COCG would refuse a cycle that lacks the symmetry which the matrix has gained.
    if (!hierarchy_ || (is_stale() && !traits_.symmetric && analysis_.facts().symmetric)) refresh();
  }

  bool is_stale() override { return built_for_ != a_.matrix->updates(); }
  void refresh() override { update(true); }

  double refresh_cost(double iteration_seconds) const noexcept override {
    const double share = hierarchy_ && hierarchy_->task().keeps_plans ? 0.2 : 1;
    return share * forecast_multigrid(a_).setup_seconds / iteration_seconds;
  }

  double apply_seconds() const noexcept override { return forecast_multigrid(a_).apply_seconds; }

  Index apply(const T* r, double /*norm*/, T* z, void* /*scratch*/) override {
    using L = Lowered<T>;
    // A refresh may free what a graph would read.
    a_.device.state().require_no_capture("a cycle of multigrid");
    const std::scoped_lock lock(vectors_in_use_);
    if (!hierarchy_) return 0;
    const Level<W>& finest = hierarchy_->levels()[0];
    const auto* inverses = hierarchy_->inverses();
    const kernels::Sums peak = reducer_.sums();
    launch(a_.device, ops::MeasureResidual<Lowered<W>, L>{a_.size, inverses, lower(r), peak});
    launch(a_.device,
           ops::EnterCycle<Lowered<W>, L>{a_.size, inverses, lower(r), peak.totals,
                                          reinterpret_cast<kernels::Single<L>*>(finest.b.data())});
    run_cycle(hierarchy_->levels(), hierarchy_->task().mirror == Mirror::hermitian);
    launch(a_.device,
           ops::LeaveCycle<L>{a_.size, lower(narrow<Number<T>>(1.0 / form_.factor)),
                              reinterpret_cast<const kernels::Single<L>*>(finest.x.data()),
                              peak.totals, lower(z)});
    return 0;
  }

private:
  Mirror mirror_of(const Facts& facts) const {
    if (facts.hermitian || (facts.symmetric && std::is_floating_point_v<W>)) {
      return Mirror::hermitian;
    }
    return facts.symmetric ? Mirror::symmetric : Mirror::none;
  }

  /// If it throws, no hierarchy is left, and `follow` tries again.
  void update(bool keeps_plans) {
    a_.device.state().require_no_capture("a set-up of multigrid");
    const Facts& facts = analysis_.facts();
    traits_ = {.symmetric = facts.symmetric, .definite = facts.hermitian};
    if (watch_) watch_(0, 0);
    if (a_.size > 0) {
      const Mirror mirror = mirror_of(facts);
      std::unique_ptr<Hierarchy<W>> made = std::move(hierarchy_);
      if (finest_) finest_->refresh();
      if (!made || made->task().mirror != mirror || !made->refresh(reducer_)) {
        made = nullptr;
        made = set_up(mirror, keeps_plans);
      }
      traits_.definite = traits_.definite && made->has_one_sign();
      hierarchy_ = std::move(made);
    }
    built_for_ = a_.matrix->updates();
    if (watch_) watch_(1, 0);
  }

  std::unique_ptr<Hierarchy<W>> set_up(Mirror mirror, bool keeps_plans) {
    finest_ = nullptr;
    const Index entries = a_.matrix->visit([](const auto& h) { return h.nnz(); });
    const Index copies = keeps_plans ? 9 : 5;  // The peak that meshes reach.
    require_memory(a_.device, copies * TypedStream<W>::bytes_for(a_.size, entries, false),
                   "a set-up of multigrid");
    std::unique_ptr<Finest<W>> finest;
    const auto take = [&]<class M>(const std::shared_ptr<MatrixState<M>>& h) {
      if constexpr (std::is_floating_point_v<M> || !std::is_floating_point_v<W>) {
        if (h) finest = std::make_unique<Finest<W>>(h, narrow<W>(form_.shift), W{form_.weight});
      }
    };
    take(a_.matrix->h);
    take(a_.matrix->real_h);
    auto made = std::make_unique<Hierarchy<W>>(
        finest->matrix(),
        HierarchyTask{&options_, mirror, epsilon<T>, kernels::components<Lowered<T>>, keeps_plans},
        reducer_);
    if (keeps_plans) finest_ = std::move(finest);
    return made;
  }

  Analysis<T>& analysis_;
  const OperatorState<T>& a_;
  MultigridOptions options_;
  SetupWatch watch_;
  Factored form_;
  Reducer reducer_;
  std::unique_ptr<Finest<W>> finest_;  // Only beside plans.
  std::unique_ptr<Hierarchy<W>> hierarchy_;
  PreconditionerTraits traits_;
  Index built_for_ = -1;  // The matrix's updates.
  std::mutex vectors_in_use_;
};

}  // namespace
}  // namespace multigrid

void check_multigrid_options(const MultigridOptions& options, Index rows) {
  require(options.strength >= 0 && options.strength <= 1,
          "multigrid's strength is {}; it must be from 0 to 1", options.strength);
  require(options.block_size >= 0 && options.block_size <= max_multigrid_block_size,
          "multigrid's block size is {}; it must be from 0 to {}", options.block_size,
          max_multigrid_block_size);
  require(options.block_size == 0 || rows % options.block_size == 0,
          "multigrid's block size is {}, which does not divide the {} rows", options.block_size,
          rows);
  const Index values = std::ssize(options.near_null);
  require(values <= max_near_null_vectors * rows && (values == 0 || values % rows == 0),
          "near_null has {} values; give up to {} vectors of {}, one after another", values,
          max_near_null_vectors, rows);
  require(std::ranges::all_of(options.near_null, [](double x) { return std::abs(x) < 1e100; }),
          "near_null has a value that is not finite, or is beyond 1e100");
}

template <class T>
Forecast forecast_multigrid(const OperatorState<T>& a) {
  const Machine& machine = a.device.state().machine;
  const auto entries = static_cast<double>(a.matrix->visit([](const auto& h) { return h.nnz(); }));
  return {machine.pass_seconds(3000 * entries, 400) + 120 * machine.wait_seconds,
          machine.pass_seconds(100 * entries, 60)};
}

template <class T>
SharedPreconditioner<T> make_multigrid(Analysis<T>& analysis, const MultigridOptions& options,
                                       const SetupWatch& watch) {
  require_matrix(analysis, PreconditionerKind::amg);
  const OperatorState<T>& a = analysis.state();
  check_multigrid_options(options, a.size);
  if (a.matrix->real_h && multigrid::Factored(a).shift.imag() == 0) {
    return std::make_unique<multigrid::Multigrid<T, double>>(analysis, options, watch);
  }
  return std::make_unique<multigrid::Multigrid<T, Number<T>>>(analysis, options, watch);
}

}  // namespace detail

template <Scalar T>
LinearOperator<T> amg(const LinearOperator<T>& a, const MultigridOptions& options) {
  return detail::publish<T>(
      a, [&](detail::Analysis<T>& analysis) { return make_multigrid(analysis, options, {}); });
}

#define SLANT_INSTANTIATE(T)                                                         \
  template LinearOperator<T> amg(const LinearOperator<T>&, const MultigridOptions&); \
  template detail::SharedPreconditioner<T> detail::make_multigrid(                   \
      Analysis<T>&, const MultigridOptions&, const SetupWatch&);                     \
  template detail::Forecast detail::forecast_multigrid(const OperatorState<T>&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
