#include "common/solve/operations.hpp"
#include "cpu/elementwise.hpp"

namespace slant::kernels::cpu {

SLANT_SOLVER_ROW_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
