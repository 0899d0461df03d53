#pragma once

#include "kgs/system.hpp"

namespace slant::kgs {

/// The phase by which an inner step would err, from what its stages miss of the drive: their sum
/// against a finer quadrature, as psi feels it. It sees a jump or a pulse, which no frequency
/// shows. It overwrites the middle of the workspace.
double drive_defect(System& system, double time, double length);

}  // namespace slant::kgs
