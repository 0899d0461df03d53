#include "cpu/elementwise.hpp"

namespace slant::kernels::cpu {

SLANT_ELEMENTWISE_OPERATIONS(SLANT_RUN_ON_CPU)
SLANT_SET_UP_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
