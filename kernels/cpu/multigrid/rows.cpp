#include "common/multigrid/operations.hpp"
#include "cpu/elementwise.hpp"

namespace slant::kernels::cpu {

SLANT_MULTIGRID_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
