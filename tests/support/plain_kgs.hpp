// The KGS scheme, straight from its definition.
#pragma once

#include "slant/kgs.hpp"
#include "support/reference.hpp"

namespace slant::test {

/// The Laplacian on the library's axes, with sorted and unique columns.
Csr plain_laplacian(const kgs::Options& options);

/// The coordinates of each grid point, in the order of the fields.
std::vector<std::vector<double>> grid_points(const kgs::Options& options);

class PlainKgs {
public:
  /// Starts from the library's initial fields.
  explicit PlainKgs(const kgs::Options& options);

  /// K(dt/2), S, K(dt), ..., S, K(dt/2).
  void run(int steps);
  kgs::Invariants invariants() const;

  Values psi;
  Values phi;
  Values phi_t;

private:
  void klein_gordon_substep(double tau);
  void schroedinger_substep();
  Values density() const;

  kgs::Options options_;
  Csr laplacian_;
  Csr b_;  ///< m² - c² L
};

}  // namespace slant::test
