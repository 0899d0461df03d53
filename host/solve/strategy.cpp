#include "solve/strategy.hpp"

#include "core/checks.hpp"
#include "precondition/chebyshev.hpp"
#include "precondition/jacobi.hpp"
#include "precondition/lu/factorisation.hpp"
#include "precondition/multigrid/multigrid.hpp"

namespace slant::detail {
namespace {

constexpr std::size_t workspace_alignment = 256;

template <class T>
void check_preconditioner(const std::optional<LinearOperator<T>>& given, PreconditionerKind kind,
                          const LinearOperator<T>& a) {
  require(kind < PreconditionerKind::block_jacobi,
          "the preconditioner's kind is {}, which the solver cannot make; give it one instead",
          to_string(kind));
  if (!given) return;
  require(kind == PreconditionerKind::automatic,
          "a preconditioner is given, and the kind {} is asked for too; leave one out",
          to_string(kind));
  require(given->size() == a.size(),
          "the preconditioner has size {} and the operator {}; they must agree", given->size(),
          a.size());
  require_same_queue("the preconditioner", given->device(), a.device());
}

template <class T>
OwnedIteration<T> make_iteration(Method method, const Device& device, int restart) {
  switch (method) {
    case Method::cg:
      return make_conjugate_gradients<T>(Form::hermitian);
    case Method::cocg:
      return make_conjugate_gradients<T>(Form::bilinear);
    case Method::minres:
      return make_minres<T>();
    case Method::bicgstab:
      return make_bicgstab<T>();
    case Method::short_recurrence:
      return make_short_recurrence<T>(device);
    case Method::corrections:
      return make_corrections<T>();
    default:
      return make_gmres<T>(restart);
  }
}

}  // namespace

template <class T>
Strategy<T>::Strategy(const LinearOperator<T>& a, const TGmresOptions<T>& options,
                      Refreshing refreshing)
    : a_(a),
      asked_method_(options.method),
      asked_kind_(options.preconditioner_kind),
      given_(options.preconditioner),
      restart_(static_cast<int>(std::clamp<Index>(std::min<Index>(a.size(), options.max_iterations),
                                                  1, options.restart))),
      refreshing_(refreshing),
      workspace_(options.workspace ? *options.workspace : Workspace(a.device())),
      reducer_(a.device(), a.size()) {
  to_string(asked_method_);  // Refuses a number that names none.
  check_preconditioner(given_, asked_kind_, a);
  require_same_queue("the workspace", workspace_.buffer().device(), a.device());
  replace_setup(a);
}

template <class T>
void Strategy<T>::set_operator(const LinearOperator<T>& a) {
  require(a.size() == a_.size(), "the new operator has size {}, but the solver was made for {}",
          a.size(), a_.size());
  require_same_queue("the new operator", a.device(), a_.device());
  replace_setup(a);
  a_ = a;
}

template <class T>
void Strategy<T>::set_preconditioner(const std::optional<LinearOperator<T>>& given,
                                     PreconditionerKind kind) {
  check_preconditioner(given, kind, a_);
  auto before = std::pair(std::exchange(given_, given), std::exchange(asked_kind_, kind));
  try {
    replace_setup(a_);
  } catch (...) {
    std::tie(given_, asked_kind_) = std::move(before);
    throw;
  }
}

template <class T>
void Strategy<T>::replace_setup(const LinearOperator<T>& a) {
  if (given_) given_->state().notice_changes();
  if (setup_) setup_->a.facts();  // The new one takes the channel in which its survey may wait.
  std::unique_ptr<Setup> before = std::exchange(setup_, std::make_unique<Setup>(a, reducer_));
  try {
    if (before) setup_->a.analysis().inherit(before->a.analysis());
    choose({});
  } catch (...) {
    setup_ = std::move(before);
    if (setup_) setup_->chosen_for = -1;
    vector_count_ = 0;
    throw;
  }
}

template <class T>
bool Strategy<T>::chooses_preconditioner() const noexcept {
  return !given_ && asked_kind_ == PreconditionerKind::automatic;
}

template <class T>
bool Strategy<T>::is_stale() {
  return preconditioned_ && setup_->preconditioner && setup_->preconditioner->is_stale();
}

/// For less than an iteration, which a stale one is sure to cost.
template <class T>
bool Strategy<T>::refreshes_cheaply() {
  return setup_->preconditioner &&
         setup_->preconditioner->refresh_cost(setup_->costs.iteration_seconds) < 1 && is_stale();
}

template <class T>
void Strategy<T>::refresh() {
  setup_->preconditioner->refresh();
  refreshed_ = true;
}

template <class T>
std::optional<PreconditionerTraits> Strategy<T>::find_traits() {
  const SharedPreconditioner<T>& p = setup_->preconditioner;
  if (!p) return {};
  PreconditionerTraits traits = p->traits();
  if (traits.contracts && asked_method_ == Method::automatic) {
    // That is known only of the operator that it was made for.
    const OperatorState<T>& own = p->in_single_precision()->target();
    const OperatorState<T>& a = setup_->a.analysis().state();
    traits.contracts = own.has_matrix_of(a) && own.sigma() == a.sigma() && own.alpha() == a.alpha();
  }
  return traits;
}

template <class T>
const GridStencil* Strategy<T>::grid() {
  Setup& s = *setup_;
  const Index version = s.a.analysis().frame().version;
  if (s.grid_version != version && has_fft(a_.device())) s.grid = find_stencil(s.a.analysis());
  s.grid_version = version;
  return s.grid ? &*s.grid : nullptr;
}

template <class T>
Offers Strategy<T>::offers() {
  return Offers({setup_->a.facts(), setup_->costs, a_.size(), epsilon<T>, a_.device().kind(),
                 asked_method_, [this] { return grid(); },
                 [this] { return setup_->a.analysis().diagonal_spread(); }});
}

/// `kept` overrides an automatic choice of preconditioner.
template <class T>
void Strategy<T>::choose(std::optional<PreconditionerKind> kept) {
  Setup& s = *setup_;
  s.is_chosen = false;
  s.costs = Costs(space().machine(), s.a.workload());
  std::string why = given_ ? "the preconditioner was given" : "the preconditioner is as asked";
  PreconditionerKind kind = asked_kind_;
  if (chooses_preconditioner()) {
    if (asked_method_ != Method::short_recurrence && s.chosen_for < 0) s.a.analysis().tighten();
    const Offers all = offers();
    kind = kept.value_or(all.cheapest());
    why = all.describe();
  }
  build_preconditioner(kind);

  s.traits = find_traits();
  kind = s.preconditioner ? s.preconditioner->kind() : PreconditionerKind::none;
  const Facts& facts = s.a.facts();
  require_suited(asked_method_, facts, s.traits, kind);
  const bool named = asked_method_ != Method::automatic;
  s.choice = {
      named ? asked_method_ : method_for(facts, s.traits), kind,
      fmt::format("{}; {}{}", describe(facts), why, named ? "; the method is as asked" : "")};
  const GridStencil* stencil = kind == PreconditionerKind::fft ? grid() : nullptr;
  s.transform = stencil != nullptr ? transform_cost(s.costs, a_.device().kind(), *stencil) : 0;
  use({s.choice.method, s.preconditioner != nullptr});
  s.chosen_for = s.a.analysis().version();
  s.is_chosen = true;
}

template <class T>
void Strategy<T>::build_preconditioner(PreconditionerKind kind) {
  Setup& s = *setup_;
  if (s.preconditioner && (given_ || s.preconditioner->kind() == kind))
    return s.preconditioner->follow();
  s.preconditioner = nullptr;  // First, as it may hold the analysis's preparation.
  fresh_effort_ = lost_effort_ = 0;
  if (given_) {
    s.preconditioner = as_preconditioner(*given_);
    return s.preconditioner->follow();
  }
  Analysis<T>& analysis = s.a.analysis();
  if (kind == PreconditionerKind::chebyshev) s.preconditioner = make_chebyshev(analysis, {});
  if (kind == PreconditionerKind::fft) s.preconditioner = make_fft_inverse(analysis, {});
  if (kind == PreconditionerKind::amg) s.preconditioner = make_multigrid(analysis, {}, {});
  if (kind == PreconditionerKind::ilu) s.preconditioner = make_ilu(analysis, {});
  if (kind == PreconditionerKind::lu) s.preconditioner = make_lu(analysis);
  if (kind != PreconditionerKind::jacobi) return;
  try {
    s.preconditioner = make_block_jacobi(analysis, 1);
  } catch (const InvalidArgument&) {
    // A survey passes over a NaN. The solve will report it.
    if (!chooses_preconditioner()) throw;
  }
}

template <class T>
void Strategy<T>::use(Rung rung) {
  Setup& s = *setup_;
  OwnedIteration<T>& iteration = iterations_[rung.method];
  if (!iteration) iteration = make_iteration<T>(rung.method, a_.device(), restart_);
  const int count = iteration->prepare(s.a, rung.preconditioned ? s.traits : std::nullopt);
  const std::size_t bytes = (count + 1) * vectors().stride * sizeof(T) + workspace_alignment +
                            (rung.preconditioned ? s.preconditioner->scratch_bytes() : 0);
  if (bytes > workspace_.buffer().bytes()) {
    require_memory(a_.device(), bytes,
                   fmt::format("a solver's workspace of {} vectors", count + 1));
    workspace_.reserve(bytes);
  }
  method_ = rung.method;
  preconditioned_ = rung.preconditioned;
  vector_count_ = count;
}

template <class T>
kernels::Basis<T> Strategy<T>::vectors() const noexcept {
  const Index stride = padded_size(a_.size(), sizeof(T));
  auto* first = static_cast<std::byte*>(workspace_.buffer().data());
  if (first == nullptr) return {nullptr, a_.size(), stride};
  first += -reinterpret_cast<std::uintptr_t>(first) % workspace_alignment;
  return {reinterpret_cast<T*>(first) + stride, a_.size(), stride};
}

template <class T>
Tools<T> Strategy<T>::tools() const {
  return {setup_->a, preconditioned_ ? setup_->preconditioner.get() : nullptr,
          vectors()[vector_count_], vectors()};
}

template <class T>
PreconditionerKind Strategy<T>::preconditioner_kind() const noexcept {
  return preconditioned_ ? choice().preconditioner : PreconditionerKind::none;
}

template <class T>
void Strategy<T>::follow() {
  a_.state().notice_changes();
  if (given_) given_->state().notice_changes();
  Setup& s = *setup_;
  if (!s.is_chosen) choose({});
  refreshed_ = false;
  if (s.preconditioner) {
    const std::size_t scratch = s.preconditioner->scratch_bytes();
    try {
      s.preconditioner->follow();
    } catch (const InvalidArgument&) {
      if (!chooses_preconditioner()) throw;
      s.preconditioner = nullptr;  // It no longer suits the matrix.
      return choose({});
    }
    const bool pays = refreshing_ == Refreshing::at_once ||
                      lost_effort_ > s.preconditioner->refresh_cost(s.costs.iteration_seconds);
    if (pays && s.preconditioner->is_stale()) refresh();
    if (pays) lost_effort_ = 0;
    // Another solver may have had it follow, so the last use of this one is what counts.
    if (scratch != s.preconditioner->scratch_bytes() || given_) vector_count_ = 0;
  }
  const bool preconditioned = s.preconditioner != nullptr;
  if (vector_count_ == 0 || method_ != s.choice.method || preconditioned_ != preconditioned) {
    use({s.choice.method, preconditioned});
  }
}

template <class T>
bool Strategy<T>::is_outdated() {
  Setup& s = *setup_;
  const Facts& facts = s.a.facts();
  if (refreshes_cheaply()) return true;
  if (std::exchange(s.chosen_for, s.a.analysis().version()) == s.a.analysis().version())
    return false;
  if (chooses_preconditioner() && !offers().keeps(s.choice.preconditioner)) return true;
  const auto traits = find_traits();
  if (asked_method_ == Method::automatic) return method_for(facts, traits) != s.choice.method;
  s.chosen_for = 0;  // So that a refusal is made again.
  require_suited(asked_method_, facts, traits, s.choice.preconditioner);
  s.chosen_for = s.a.analysis().version();
  return false;
}

template <class T>
void Strategy<T>::choose_again() {
  if (refreshes_cheaply()) refresh();
  const PreconditionerKind kind = choice().preconditioner;
  const bool keeps = chooses_preconditioner() && offers().keeps(kind);
  choose(keeps ? std::optional(kind) : std::nullopt);
}

/// Corrections give way to a Krylov method, and a preconditioner of the solver's own to the short
/// recurrence. CG with the caller's gives way to MINRES, and all to GMRES, which needs nothing.
template <class T>
auto Strategy<T>::next_rung() -> std::optional<Rung> {
  Setup& s = *setup_;
  if (asked_method_ != Method::automatic || method_ == Method::gmres) return {};
  const Facts& facts = s.a.facts();
  if (method_ == Method::corrections && facts.hermitian && s.traits && s.traits->definite) {
    return Rung{facts.definite ? Method::cg : Method::minres, true};
  }
  // A cycle for an indefinite matrix stalls MINRES, but still serves GMRES well.
  const bool may_drop = preconditioned_ && !given_ && method_ != Method::cocg &&
                        s.choice.preconditioner != PreconditionerKind::amg;
  if (may_drop && facts.shifted_hermitian) return Rung{Method::short_recurrence, false};
  if (method_ == Method::cg) return Rung{Method::minres, true};
  return Rung{Method::gmres, s.preconditioner != nullptr};
}

template <class T>
void Strategy<T>::climb() {
  if (!is_stale()) return use(next_rung().value_or(Rung{method_, preconditioned_}));
  refresh();
}

template <class T>
bool Strategy<T>::has_guessed() {
  return chooses_preconditioner() && setup_->preconditioner && method_ == Method::gmres &&
         !setup_->a.facts().frame.hermitian_couplings;
}

template <class T>
double Strategy<T>::effort(int iterations, double needed, Index polynomial_products) const {
  const Setup& s = *setup_;
  const double products = static_cast<double>(polynomial_products) * s.costs.product;
  if (method_ != Method::corrections) return needed * (1 + s.transform) + products;
  // A polynomial's degree is just what its residual needed.
  return polynomial_products > 0 ? iterations * s.costs.correction + products
                                 : needed * (s.costs.correction + s.transform);
}

/// It refreshes once the solves have lost as much as that costs, and so spends at most twice what
/// the best schedule would.
template <class T>
void Strategy<T>::review(double effort, double gain) {
  Preconditioner<T>* p = setup_->preconditioner.get();
  const bool ran_the_choice = preconditioned_ && method_ == choice().method;
  if (p == nullptr || !ran_the_choice || !(gain > 0) || !std::isfinite(gain)) return;
  if (p->is_stale()) {
    lost_effort_ += std::max(effort - fresh_effort_ * gain, 0.0);
  } else {
    fresh_effort_ = effort / gain;
    lost_effort_ = 0;
  }
}

template <class T>
void Strategy<T>::visit_state(const std::string& name, StateVisitor& visitor) {
  int number = static_cast<int>(choice().preconditioner);
  visitor.integer(name + ".preconditioner", number, static_cast<int>(PreconditionerKind::none),
                  static_cast<int>(PreconditionerKind::custom));
  const auto kind = static_cast<PreconditionerKind>(number);
  const bool can_be_made =
      kind <= PreconditionerKind::jacobi && (kind != PreconditionerKind::fft || grid() != nullptr);
  if (kind != choice().preconditioner && chooses_preconditioner() && can_be_made) {
    choose(kind);
    setup_->chosen_for = 0;
  }
  Analysis<T>& analysis = setup_->a.analysis();
  int tightened = analysis.is_tightened() ? 1 : 0;
  visitor.integer(name + ".tightened", tightened, 0, 1);
  if (analysis.is_tightened() != (tightened != 0)) analysis.set_tightened(tightened != 0);
  visitor.number(name + ".fresh_effort", fresh_effort_);
  visitor.number(name + ".lost_effort", lost_effort_);
  if (setup_->preconditioner) setup_->preconditioner->visit_state(name, visitor);
}

#define SLANT_INSTANTIATE(T) template class Strategy<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
