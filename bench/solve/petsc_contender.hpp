#pragma once

#include "solve/contender.hpp"

namespace slant::bench {

/// Each kind has its own short list of PETSc's configurations.
enum class SystemKind { poisson_2d, poisson_3d, diffusion, convection, elasticity, steps };

/// Needs `why_no_petsc` to be null.
std::unique_ptr<Contender> make_petsc_contender(int ranks, const LinearSystem& system,
                                                SystemKind kind);

}  // namespace slant::bench
