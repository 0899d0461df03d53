#include "common/transpose_ops.hpp"
#include "cuda/elementwise.cuh"
#include "cuda/slice_diagonals.cuh"
#include "cuda/tile_values.cuh"
#include "cuda/uneven_rows.cuh"

namespace slant::kernels::cuda {

SLANT_ELEMENTWISE_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_NEW_VALUE_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_SET_UP_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_TRANSPOSE_OPERATIONS(SLANT_RUN_ON_CUDA)
SLANT_RUN_ON_CUDA(TallyDiagonals)

}  // namespace slant::kernels::cuda
