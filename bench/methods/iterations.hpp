// The time of one iteration of a named method with no preconditioner, against PETSc's.
#pragma once

#include "harness/array.hpp"
#include "harness/row.hpp"
#include "slant/tgmres.hpp"

namespace slant::bench {

/// The 7-point matrix of diffusion in a cube with walls: symmetric and positive definite. Each edge
/// conducts 1, or if `variable` a random amount from 0.5 to 1.5.
Csr<double> diffusion_matrix(Index rows, bool variable);

/// `method` is `cg`, `bicgstab` or `gmres`, and `a` is symmetric and on the host.
void compare_iterations(const Device& device, const Settings& settings, const Csr<double>& a,
                        Method method, Row& row);

}  // namespace slant::bench
