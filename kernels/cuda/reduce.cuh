#pragma once

#include "common/sums.hpp"
#include "cuda/block_sums.cuh"
#include "cuda/queue.cuh"

namespace slant::kernels::cuda {

/// totals[k] = the sum of partials[k * parts + p] over p.
void add_partials(Sums sums, int count, unsigned parts, Queue& queue);

}  // namespace slant::kernels::cuda
