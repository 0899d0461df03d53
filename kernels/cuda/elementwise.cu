#include "cuda/elementwise.cuh"

namespace slant::kernels::cuda {

SLANT_ELEMENTWISE_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_NEW_VALUE_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_SET_UP_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
