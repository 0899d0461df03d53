#pragma once

// Which method and preconditioner suit an operator. Nothing is timed, so a run repeats its bits.

#include <functional>

#include "operators/operator.hpp"
#include "precondition/fft_inverse.hpp"
#include "slant/tgmres.hpp"

namespace slant::detail {

/// What a solve is taken to divide its residual by: in a sequence, from an extrapolated start.
inline constexpr double usual_reduction = 1e4;

/// What the parts of a solve cost, in iterations of a short method.
struct Costs {
  Costs() = default;
  Costs(const Machine& machine, const Workload& load);

  double iteration_seconds = 0;
  double correction = 0;  ///< Adding one, and measuring the residual.
  double wait = 0;        ///< The part of that which the host waits.
  double product = 0;     ///< In a polynomial.
  double jacobi = 0;
  double vector = 0;  ///< Reading one.
};

/// Of the transforms, there and back.
double transform_cost(const Costs& costs, DeviceKind device, const GridStencil& grid);

struct Situation {
  const Facts& facts;
  const Costs& costs;
  Index rows;
  double epsilon;  ///< Of the vectors.
  DeviceKind device;
  Method method;  ///< As the caller asked.

  /// Null if the matrix is no stencil, or the device has no transforms. It may cost a pass.
  std::function<const GridStencil*()> grid;
  std::function<double()> diagonal_spread;  ///< See `Analysis`.
};

/// The modelled cost of a solve with each kind of preconditioner that could serve.
class Offers {
public:
  explicit Offers(const Situation& situation);

  PreconditionerKind cheapest() const;

  /// Of the cheapest. Where nothing bounds the spectrum, it is a guess.
  double cost() const { return offers_.empty() || best().cost == 0 ? guess_ : best().cost; }

  /// Whether `kind` is near enough to the cheapest to be kept.
  bool keeps(PreconditionerKind kind) const;
  std::string describe() const;

private:
  struct Offer {
    PreconditionerKind kind;
    double cost;
  };

  const Offer& best() const;

  std::vector<Offer> offers_;
  double guess_ = 0;
};

/// The quickest method that is valid with this preconditioner, or none.
Method method_for(const Facts& facts, const std::optional<PreconditionerTraits>& preconditioner);

/// Throws `InvalidArgument` if the method is known not to serve them.
void require_suited(Method method, const Facts& facts,
                    const std::optional<PreconditionerTraits>& preconditioner,
                    PreconditionerKind kind);

/// "Hermitian and definite, with a condition number of at most 41".
std::string describe(const Facts& facts);

}  // namespace slant::detail
