#include "common/multigrid/operations.hpp"
#include "cuda/elementwise.cuh"

namespace slant::kernels::cuda {

SLANT_MULTIGRID_OPERATIONS(SLANT_RUN_ON_CUDA)

}  // namespace slant::kernels::cuda
