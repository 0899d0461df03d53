#include "common/events/fingerprint.hpp"
#include "common/events/operations.hpp"
#include "cpu/elementwise.hpp"

namespace slant::kernels::cpu {

SLANT_STREAM_OPERATIONS(SLANT_RUN_ON_CPU)
SLANT_FINGERPRINT_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
