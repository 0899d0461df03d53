#pragma once

#include "formats/kernel_supplier.hpp"

namespace slant::detail {

inline constexpr int trial_rounds = 3;

/// The generated kernel's time over the precompiled one's, each the best of a few rounds of
/// `repeats` launches on scratch vectors.
template <class M>
double relative_time(const Device& device, const kernels::DiagonalView<M>& a, KernelKind kind,
                     kernels::GeneratedKernel generated, int repeats);

}  // namespace slant::detail
