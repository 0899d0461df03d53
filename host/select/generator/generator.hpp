#pragma once

#include "formats/diagonal_storage.hpp"
#include "select/generator/source.hpp"

namespace slant::detail {

/// Gives a new storage the generated kernels that the options call for: its own product's now,
/// and others when they are prepared. Does nothing on the CPU, or to a format without diagonals.
template <class M>
void offer_generated_kernels(const Device& device, const Storage<M>& storage,
                             const MatrixOptions& options);

template <class M>
KernelSignature signature_of(const DiagonalStorage<M>& storage, KernelKind kind) {
  return {kind, sizeof(kernels::Real<M>) == sizeof(float), kernels::is_complex<M>,
          storage.pattern().block()};
}

}  // namespace slant::detail
