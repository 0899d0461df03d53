#pragma once

#include <memory>

#include "kgs/stepper.hpp"

namespace slant::bench {

/// The KGS scheme in PETSc, with an MPI rank for each of the CPU's threads. For periodic grids of
/// order 2.
std::unique_ptr<Stepper> make_petsc_peer(const Device& cpu, const kgs::Options& options);

}  // namespace slant::bench
