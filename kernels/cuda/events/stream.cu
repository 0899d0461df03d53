#include "common/events/fingerprint.hpp"
#include "common/events/operations.hpp"
#include "cuda/elementwise.cuh"

namespace slant::kernels::cuda {

SLANT_STREAM_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_FINGERPRINT_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
