// The matrices of the KGS scheme, in the form that the peers take.
#pragma once

#include "harness/array.hpp"
#include "slant/kgs.hpp"

namespace slant::bench {

/// `kgs::laplacian` on a device, with 32-bit row offsets.
Csr<double> narrow_laplacian(const Device& device, const kgs::Options& options);

/// sigma I + alpha H on H's pattern, which must hold the whole diagonal.
template <Scalar T>
Csr<T> shifted(T sigma, T alpha, const Csr<double>& h);

}  // namespace slant::bench
