#pragma once

#include <memory>
#include <optional>

#include "slant/tgmres.hpp"
#include "support/scalars.hpp"

namespace slant::test {

/// Fit for the name of a test.
std::string name_of(Method method);

/// The operator sigma I + alpha H, and the solver's options.
struct SolverSetup {
  Csr h;
  Complex sigma = 0;
  Complex alpha = 1;
  int restart = 30;
  std::optional<double> tolerance{};  ///< The default of the scalar type, if empty.
  int max_iterations = 10000;
  std::optional<Csr> preconditioner{};
  Callback callback{};
  bool as_function = false;  ///< Hides the matrix behind a user's operator.
  Symmetry mark = Symmetry::general;
  Format format = Format::automatic;

  /// With no `preconditioner`, and for an automatic method, `automatic` is the usual choice.
  PreconditionerKind kind = PreconditionerKind::none;
  PreconditionerKind strongest = PreconditionerKind::lu;
  Index shift = 0;  ///< Moves b and x off their alignment, in real numbers.
};

struct Solution : TGmresReport {
  Values x;
  std::string choice_reason{};
};

/// A method in any scalar type: by `Gmres` for plain GMRES, and else by `TGmres`. It holds every
/// solve to what all must satisfy: the residual reported is the true one, a success meets the
/// tolerance, and x is no worse than the guess.
class AnySolver {
public:
  AnySolver(const Device& device, Types types, Method method, SolverSetup setup);

  /// The guess defaults to zero.
  Solution solve(const Values& b, const Values& guess = {});

  /// The operator, as the scalar types hold it.
  const Csr& matrix() const { return matrix_; }
  double tolerance() const { return tolerance_; }

private:
  void check(const Values& b, const Values& guess, const Solution& solution) const;

  Types types_;
  double tolerance_;
  int max_iterations_;
  Csr matrix_;
  std::function<Solution(const Values& b, const Values& guess)> solve_;
};

}  // namespace slant::test
