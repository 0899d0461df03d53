// What the suite sees of a solver, and the one loop that runs and checks each of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/array.hpp"
#include "solve/problems.hpp"

namespace slant::bench {

inline constexpr double solve_tolerance = 1e-8;

/// Leaves room for rounding between a peer's recurrence and the true residual.
inline constexpr double peer_tolerance = 0.99 * solve_tolerance;

/// A peer that needs more is not the fastest.
inline constexpr int most_peer_iterations = 300;

/// On the host. `a.symmetric` means definite too.
struct LinearSystem {
  Csr<double> a;
  std::vector<double> b;
  std::vector<double> near_null{};

  /// If there is one, it sets the values and b before each of the steps.
  std::optional<problems::DriftingDiffusion> drift{};
  int steps = 1;
};

/// In seconds, but for the iterations.
struct SolveCost {
  double assembly = 0;  ///< From CSR arrays on the host to a matrix, or to its new values.
  double setup = 0;     ///< Of the preconditioner.
  double solve = 0;
  Index iterations = 0;

  double seconds() const { return assembly + setup + solve; }
};

/// It reads its system, which must outlive it, at each call.
class Contender {
public:
  virtual ~Contender() = default;

  /// In full, with the library.
  virtual std::vector<std::string> configurations() const = 0;

  /// Step 0 starts afresh, and from x = 0. Each later one has new values and a new b.
  virtual SolveCost solve(std::size_t configuration, int step) = 0;

  /// A copy on the host.
  virtual Array<double> solution() const = 0;
};

struct SolveRun {
  SolveCost cost{};     ///< Of all the steps.
  double residual = 0;  ///< The largest, by a plain loop.
};

/// Throws `NumericalError` for a step whose true residual misses the tolerance.
SolveRun run_checked(LinearSystem& system, Contender& contender, std::size_t configuration = 0);

}  // namespace slant::bench
