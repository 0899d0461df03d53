#pragma once

#include <map>

#include "solve/choice.hpp"
#include "solve/methods/iteration.hpp"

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
  T* spare() const noexcept { return vectors()[-1]; }
  Tools<T> tools() const;
  Iteration<T>& iteration() const { return *iterations_.at(method_); }

  /// What is running, which `climb` changes until the next solve.
  Method method() const noexcept { return method_; }
  PreconditionerKind preconditioner_kind() const noexcept;

  /// Before a solve: goes back to the choice, and follows updates.
  void follow();

  /// Whether the preconditioner has been refreshed since that began.
  bool refreshed() const noexcept { return refreshed_; }

  /// Once the solve has waited for the device: whether the updates call for `choose_again`.
  bool is_outdated();
  void choose_again();

  /// Whether a safer way is left, for one that has stalled; and turns to that.
  bool can_climb() { return is_stale() || next_rung().has_value(); }
  void climb();

  /// Whether it took a preconditioner that nothing shows to help; and turns that off, or on again.
  bool has_guessed();
  void switch_preconditioner() { use({method_, !preconditioned_}); }

  /// What a solve's work cost, in iterations of a short method. The iterations are both as they
  /// were taken and as they were needed.
  double effort(int iterations, double needed, Index polynomial_products) const;

  /// Learns from a solve whether a refresh would pay. `gain` is the logarithm of its reduction.
  void review(double effort, double gain);

  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  /// All that depends on the operator.
  struct Setup {
    Setup(const LinearOperator<T>& given, Reducer& reducer) : a(given, reducer) {}

    Operator<T> a;
    SharedPreconditioner<T> preconditioner;  // It may refer to the operator.
    std::optional<PreconditionerTraits> traits;
    SolverChoice choice;
    bool is_chosen = false;  // Not while the last choice has failed.
    Costs costs;
    double transform = 0;   // Its cost.
    Index chosen_for = -1;  // A version of the analysis.
    std::optional<GridStencil> grid;
    Index grid_version = -1;  // Of the frame.
  };

  struct Rung {
    Method method;
    bool preconditioned;
  };

  bool chooses_preconditioner() const noexcept;
  bool is_stale();
  bool refreshes_cheaply();
  void refresh();
  std::optional<PreconditionerTraits> find_traits();
  const GridStencil* grid();
  Offers offers();
  void choose(std::optional<PreconditionerKind> kept);
  void build_preconditioner(PreconditionerKind kind);
  void replace_setup(const LinearOperator<T>& a);
  std::optional<Rung> next_rung();
  void use(Rung rung);
  kernels::Basis<T> vectors() const noexcept;

  LinearOperator<T> a_;
  Method asked_method_;
  PreconditionerKind asked_kind_;
  std::optional<LinearOperator<T>> given_;
  int restart_;
  Refreshing refreshing_;
  Workspace workspace_;
  Reducer reducer_;
  std::unique_ptr<Setup> setup_;
  std::map<Method, OwnedIteration<T>> iterations_;

  Method method_ = Method::gmres;
  bool preconditioned_ = false;
  int vector_count_ = 0;
  bool refreshed_ = false;

  double fresh_effort_ = 0;  // For each unit of gain, when the preconditioner was last up to date.
  double lost_effort_ = 0;   // Beyond that, since.
};

}  // namespace slant::detail
