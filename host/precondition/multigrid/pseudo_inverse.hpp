#pragma once

#include <complex>
#include <vector>

#include "slant/types.hpp"

namespace slant::detail::multigrid {

// Of a dense square matrix, stored by columns. Directions in which it is under `threshold` times
// its greatest count as null.

std::vector<double> pseudo_inverse(const std::vector<double>& a, Index size, double threshold);
std::vector<std::complex<double>> pseudo_inverse(const std::vector<std::complex<double>>& a,
                                                 Index size, double threshold);

}  // namespace slant::detail::multigrid
