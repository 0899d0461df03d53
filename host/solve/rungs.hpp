#pragma once

// What each rung of the ladder is for an operator, and what it is forecast to cost.

#include "solve/choice.hpp"
#include "solve/ladder.hpp"

namespace slant::detail {

/// `none` for the light rung too.
PreconditionerKind kind_of(Rung rung);

/// For `amg`, `ilu` or `lu`.
Rung rung_of(PreconditionerKind kind);

/// What sets it apart from the usual one of its kind, to start a sentence with; or nothing.
std::string_view qualifier_of(Rung rung);

/// The rungs above the light one that serve this method, up to `strongest`.
template <class T>
Ladder heavy_rungs(const OperatorState<T>& a, const Costs& costs, Method method,
                   PreconditionerKind strongest, int max_iterations);

/// From its cost for the `usual_reduction`, in iterations of a short method.
Price light_price(const Costs& costs, double cost);

/// Offers the light rung, whose cost `model` gives, and says whether multigrid should come first.
/// `is_described` if the caller has told multigrid of the operator's blocks or null vectors.
template <class T>
bool plan_light_rung(Ladder& ladder, Operator<T>& a, const Costs& costs, double gain,
                     bool is_described, const std::function<double()>& model);

template <class T>
SharedPreconditioner<T> make_heavy(Rung rung, Analysis<T>& analysis,
                                   const MultigridOptions& multigrid, const SetupWatch& watch);

}  // namespace slant::detail
