#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "slant/gmres.hpp"
#include "slant/multigrid.hpp"
#include "slant/preconditioners.hpp"
#include "slant/state_visitor.hpp"

namespace slant {

/// The most solutions that T-GMRES extrapolates from.
inline constexpr int max_history = 8;

enum class Method {
  automatic,
  gmres,             ///< Restarted and flexible: for any operator and preconditioner.
  cg,                ///< For a Hermitian definite operator, and a definite preconditioner.
  minres,            ///< For a Hermitian operator, and a definite preconditioner.
  bicgstab,          ///< For any operator, in a few vectors.
  cocg,              ///< For a complex symmetric operator and preconditioner.
  short_recurrence,  ///< For sigma I + alpha H with H Hermitian, and no preconditioner.
  corrections,       ///< x += P (b - Ax), where P is `chebyshev` or `fft_inverse`.
};

/// "auto", "short-recurrence", or else the enumerator's name.
SLANT_API std::string_view to_string(Method method);

struct SetupProgress {
  PreconditionerKind preconditioner = PreconditionerKind::none;
  double share = 0;  ///< 0 at the start, and 1 once it is complete.
};

/// Called while a solver makes or refreshes its own `amg`, `ilu` or `lu`, or changes to another
/// rung. To stop cancels the solve; outside one, the call that began the set-up throws
/// `NumericalError`.
using SetupCallback = std::function<Control(const SetupProgress&)>;

template <Scalar T>
struct TGmresOptions {
  int restart = 30;                         ///< Only GMRES needs one.
  double tolerance = default_tolerance<T>;  ///< On |b - Ax| / |b|.
  int max_iterations = 10000;

  /// Past solutions to keep, and so the highest order of extrapolation. 0 always takes the guess.
  int history = 5;

  /// Applies an approximate inverse, on the right.
  std::optional<LinearOperator<T>> preconditioner{};
  Callback callback{};
  std::optional<Workspace> workspace{};

  /// One that is named is refused for a matrix that it cannot serve, and is never changed.
  Method method = Method::automatic;

  /// What the solver makes for itself. It must be `automatic` if a preconditioner is given.
  PreconditionerKind preconditioner_kind = PreconditionerKind::automatic;

  /// The last that `automatic` may climb to: `jacobi`, `amg`, `ilu` or `lu`.
  PreconditionerKind strongest = PreconditionerKind::lu;

  /// For when the solver makes `amg`.
  MultigridOptions multigrid{};
  SetupCallback setup_callback{};
};

/// What each solve starts with.
struct SolverChoice {
  Method method = Method::gmres;
  PreconditionerKind preconditioner = PreconditionerKind::none;
  std::string reason{};  ///< One line, for people.
};

/// A way that a solve tried and left, or could not start.
struct Attempt {
  Method method = Method::gmres;
  PreconditionerKind preconditioner = PreconditionerKind::none;
  int iteration = 0;             ///< Of the whole solve, when it was left.
  double relative_residual = 0;  ///< The best until then.
  std::string outcome{};         ///< Why, in one line for people.

  /// False for a preconditioner that could not be made. The way that was running then went on.
  bool started = true;
};

struct TGmresReport : SolveReport {
  /// The past solutions that the start was extrapolated from; 0 for the caller's guess.
  int extrapolation_order = 0;
  bool short_recurrence = false;  ///< Whether that is the method.

  /// What the solve ended with.
  Method method = Method::gmres;
  PreconditionerKind preconditioner = PreconditionerKind::none;

  /// The products inside Chebyshev's polynomials, which do not count as iterations.
  Index polynomial_products = 0;

  /// Whether a preconditioner that had been left behind by updates was first brought up to date.
  bool refreshed = false;

  /// In order. There are none if the solve ended with the way that it began with.
  std::vector<Attempt> attempts{};

  /// What kept it from converging, in one line for people. Empty if it converged or was cancelled.
  std::string cause{};
};

/// Time-domain GMRES, for one system or for a sequence whose solution moves smoothly, in equal
/// steps. It chooses its method and preconditioner from the operator, and again if that changes
/// much. Between solves, update the matrix in place or call `set_operator`.
template <Scalar T>
class SLANT_API TGmres {
public:
  explicit TGmres(const LinearOperator<T>& a, const TGmresOptions<T>& options = {});
  TGmres(TGmres&&) noexcept;
  TGmres& operator=(TGmres&&) noexcept;
  ~TGmres();

  /// Starts from x or from an extrapolation, whichever kind of start has lately been cheaper.
  /// x holds the best iterate on return. After `reset()`, it always starts from x.
  [[nodiscard]] TGmresReport solve(VectorView<const T> b, VectorView<T> x);

  /// The same without the final copy: the result is `solution()`. `guess` may be b.
  [[nodiscard]] TGmresReport advance(VectorView<const T> b, VectorView<const T> guess);

  /// The last result, valid until the next solve, to which it may be passed as the guess or as b.
  VectorView<const T> solution() const;

  /// Valid until the next call that is not const.
  const SolverChoice& choice() const noexcept;

  /// Swaps in an operator of the same size, on the same device and stream. History is kept.
  void set_operator(const LinearOperator<T>& a);

  /// Swaps in the caller's preconditioner, or a kind for the solver to make. History is kept.
  void set_preconditioner(const LinearOperator<T>& preconditioner);
  void set_preconditioner(PreconditionerKind kind);

  /// Forgets the past solutions, as after a jump in the data or a change of step.
  void reset();

  /// Saves the history and the choices, under names that start with `name`, or restores them to a
  /// solver that was made with the same operator and options.
  void visit_state(const std::string& name, StateVisitor& visitor);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// One system, chosen for as by a `TGmres`, but with no memory for a history. x holds the guess on
/// entry, and the best iterate on return. `choice`, if given, is set to what the solve began with.
template <Scalar T>
[[nodiscard]] SLANT_API TGmresReport solve(const LinearOperator<T>& a, VectorView<const T> b,
                                           VectorView<T> x, const TGmresOptions<T>& options = {},
                                           SolverChoice* choice = nullptr);

/// The same for a `Matrix` or an operator, with the type taken from the vectors.
template <Scalar T>
[[nodiscard]] TGmresReport solve(const std::type_identity_t<LinearOperator<T>>& a,
                                 const Vector<T>& b, Vector<T>& x,
                                 const TGmresOptions<T>& options = {},
                                 SolverChoice* choice = nullptr) {
  return solve<T>(a, b.view(), x.view(), options, choice);
}

}  // namespace slant
