#pragma once

#include "harness/array.hpp"

namespace slant::bench {

/// cuSPARSE's Sliced ELL: column-major within a slice, padded with column -1 and value 0.
template <Scalar T>
struct SlicedEll {
  int slice_height;
  Array<int> slice_offsets;
  Array<int> columns;
  Array<T> values;
};

/// Converts on the GPU that holds `a`; cuSPARSE has no routine for it.
template <Scalar T>
SlicedEll<T> to_sliced_ell(const Csr<T>& a, int slice_height);

}  // namespace slant::bench
