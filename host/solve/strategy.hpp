#pragma once

#include "solve/equipment.hpp"
#include "solve/rungs.hpp"
#include "solve/setup_guard.hpp"

namespace slant::detail {

/// When a preconditioner that updates have left behind is brought up to date.
enum class Refreshing { at_once, when_it_pays };

/// What a solver runs with: its operator, the method and preconditioner chosen for that, and their
/// memory. It keeps them fit for the matrix as that is updated.
template <class T>
class Strategy {
public:
  /// It uses the options but for `history` and `callback`.
  Strategy(const LinearOperator<T>& a, const TGmresOptions<T>& options, Refreshing refreshing);

  const Space<T>& space() const noexcept { return setup_->a.space(); }
  const SolverChoice& choice() const noexcept { return setup_->choice; }

  // These two leave it as it was if they throw.
  void set_operator(const LinearOperator<T>& a);
  void set_preconditioner(const std::optional<LinearOperator<T>>& given, PreconditionerKind kind);

  /// A vector that no method uses. Any call below that is not const may move it, and the others.
  T* spare() const noexcept { return equipment_.spare(); }
  Tools<T> tools() const;
  Iteration<T>& iteration() const { return equipment_.iteration(); }

  /// What is running, which a safer way changes until the next solve.
  Method method() const noexcept { return equipment_.method(); }
  PreconditionerKind preconditioner_kind() const noexcept;
  bool runs_heavy() const noexcept {
    return preconditioned_ && setup_->traits && setup_->traits->heavy;
  }

  /// Before a solve: goes back to the choice, and follows updates.
  void follow();

  /// Whether the caller stopped a set-up in that. The solve must then only measure its guess.
  bool was_cancelled() const noexcept { return cancelled_; }

  /// Whether the preconditioner has been refreshed since that began.
  bool refreshed() const noexcept { return refreshed_; }

  /// Once the solve has waited for the device: whether the updates call for `choose_again`.
  bool is_outdated();
  void choose_again();

  /// Whether another method is left, for one that has stalled; and turns to that.
  bool has_safer_way() { return safer_way().has_value(); }
  void take_safer_way();

  bool is_stale();
  bool refresh_pays(const Outlook& now);

  /// One of the ladder's that cannot be refreshed gives way to the light rung.
  void refresh_or_fall();

  /// It has no rungs unless the solver chooses the preconditioner, for a matrix.
  Ladder& ladder() noexcept { return setup_->ladder; }

  /// The seconds of a solve before a refresh or another rung could pay.
  double patience(double gain);

  /// Makes a rung's preconditioner beside the one in use, or says why it cannot. A cycle may be
  /// running, and so loses nothing by a refusal.
  std::optional<std::string> prepare(const Move& move);

  /// Makes the rung that was prepared the choice. If it throws, the next solve mends that.
  void enter(Rung rung, std::string why);

  /// After a solve that no rung could end: the next begins where that one did, unless the rung was
  /// not to blame and so `stays`.
  void start_over(bool stays);

  /// What a solve's work cost, in iterations of a short method. The iterations are both as they
  /// were taken and as they were needed.
  double effort(int iterations, double needed, Index polynomial_products) const;
  double seconds(int iterations, Index polynomial_products) const;

  /// Learns from a solve whether a refresh would pay, or another rung. `gain` is the logarithm of
  /// its reduction.
  void review(const TGmresReport& report, double effort, double gain);

  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  /// All that depends on the operator.
  struct Setup {
    Setup(const LinearOperator<T>& given, Reducer& reducer) : a(given, reducer) {}

    Operator<T> a;
    SharedPreconditioner<T> preconditioner;  // It may refer to the operator.
    SharedPreconditioner<T> prepared;
    std::optional<PreconditionerTraits> traits;
    SolverChoice choice;
    bool is_chosen = false;  // Not while the last choice has failed.
    Costs costs;
    double transform = 0;   // Its cost.
    Index chosen_for = -1;  // A version of the analysis.
    std::shared_ptr<const GridStencil> grid;
    Index grid_version = -1;  // Of the frame.

    Ladder ladder;
    std::string history;   // Why it stands on its rung.
    Index made_for = 0;    // The matrix's updates, when the preconditioner was made.
    Index solved_for = 0;  // And at the last solve.
    std::optional<std::pair<Rung, SolverChoice>> home;  // Where this solve began, once it has left.
  };

  struct Way {
    Method method;
    bool preconditioned;
  };

  bool chooses_preconditioner() const noexcept;
  bool is_on_light_rung() const noexcept;
  Index updates() const;
  bool refreshes_cheaply();
  void refresh();
  double refresh_cost() const;
  std::optional<PreconditionerTraits> find_traits();
  const GridStencil* grid();
  Offers offers();
  void replace_setup(const LinearOperator<T>& a);
  void plan_ladder(const Ladder* before);
  void choose(std::optional<PreconditionerKind> kept);
  void build_preconditioner(PreconditionerKind kind);
  void drop_preconditioner();
  void resume();
  void follow_updates();
  template <class Work>
  bool keeps_rung_through(const Work& work);
  std::optional<Way> safer_way();
  void use(Way way);

  LinearOperator<T> a_;
  Method asked_method_;
  PreconditionerKind asked_kind_;
  std::optional<LinearOperator<T>> given_;
  PreconditionerKind strongest_;
  MultigridOptions multigrid_;
  double tolerance_;
  int max_iterations_;
  Refreshing refreshing_;
  SetupGuard guard_;
  Equipment<T> equipment_;
  Reducer reducer_;
  std::unique_ptr<Setup> setup_;

  bool preconditioned_ = false;
  bool is_equipped_ = false;  // For the operator and the preconditioner, as they are.
  bool cancelled_ = false;
  bool refreshed_ = false;

  double fresh_effort_ = 0;  // For each unit of gain, when the preconditioner was last up to date.
  double lost_effort_ = 0;   // Beyond that, since.
};

}  // namespace slant::detail
