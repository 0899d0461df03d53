#pragma once

#include "core/checks.hpp"
#include "precondition/preconditioner.hpp"
#include "slant/tgmres.hpp"

namespace slant::capi {

/// `Gmres` with the calls of `TGmres`, since one kind of handle holds both.
template <class T>
class PlainGmres {
public:
  PlainGmres(const LinearOperator<T>& a, const TGmresOptions<T>& options)
      : gmres_(a, own_options(options)) {
    if (options.preconditioner) choice_.preconditioner = kind_of(*options.preconditioner);
  }

  TGmresReport solve(VectorView<const T> b, VectorView<T> x) {
    TGmresReport report{gmres_.solve(b, x)};
    report.preconditioner = choice_.preconditioner;
    return report;
  }

  const SolverChoice& choice() const noexcept { return choice_; }
  void set_operator(const LinearOperator<T>& a) { gmres_.set_operator(a); }

  void set_preconditioner(const LinearOperator<T>& preconditioner) {
    gmres_.set_preconditioner(preconditioner);
    choice_.preconditioner = kind_of(preconditioner);
  }

  void set_preconditioner(PreconditionerKind kind) {
    require_none(kind);
    gmres_.set_preconditioner({});
    choice_.preconditioner = PreconditionerKind::none;
  }

  void reset() {}

private:
  static void require_none(PreconditionerKind kind) {
    detail::require(kind == PreconditionerKind::automatic || kind == PreconditionerKind::none,
                    "plain GMRES makes no {} preconditioner; give it one, or use "
                    "slant_solver_create_tgmres",
                    to_string(kind));
  }

  static GmresOptions<T> own_options(const TGmresOptions<T>& options) {
    detail::require(options.method == Method::automatic || options.method == Method::gmres,
                    "the method is {}; for that, use slant_solver_create_tgmres",
                    to_string(options.method));
    require_none(options.preconditioner_kind);
    detail::require(
        !options.preconditioner || options.preconditioner_kind == PreconditionerKind::automatic,
        "a preconditioner is given, and the kind none is asked for too; leave one out");
    return {options.restart, options.tolerance, options.max_iterations, options.preconditioner,
            options.callback};
  }

  static PreconditionerKind kind_of(const LinearOperator<T>& preconditioner) {
    const auto& own = preconditioner.state().preconditioner;
    return own ? own->kind() : PreconditionerKind::custom;
  }

  Gmres<T> gmres_;
  SolverChoice choice_{.reason = "plain GMRES chooses nothing"};
};

}  // namespace slant::capi
