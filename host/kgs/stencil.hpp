#pragma once

// Central differences of any even order.

#include "common/kgs/operations.hpp"
#include "core/array.hpp"
#include "kgs/grid.hpp"

namespace slant::kgs {

/// CSR arrays on a device.
struct DeviceCsr {
  Index size;
  detail::Array<Index> offsets;
  detail::Array<int> columns;
  detail::Array<double> values;

  CsrView<double> view(const Device& device) const;
};

/// The first derivative's weight for the point `distance` ahead, at a spacing of 1.
double slope_weight(int order, int distance);

/// The second derivative is off by this times h^order times the derivative of order + 2.
double leading_error(int order);

/// A bound on the magnitudes of the Laplacian's eigenvalues.
double laplacian_norm(const Grid& grid, int order);

/// Of `factor` times the Laplacian. `mask` is on the device that will use it, or null.
kernels::LaplacianStencil laplacian_stencil(const Grid& grid, int order, double factor,
                                            const double* mask);

DeviceCsr assemble(const Device& device, Index points, const kernels::LaplacianStencil& stencil);

}  // namespace slant::kgs
