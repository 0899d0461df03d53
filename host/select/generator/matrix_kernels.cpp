// The members of `Matrix` that concern generated kernels.
#include "core/checks.hpp"
#include "formats/matrix_state.hpp"
#include "select/generator/generator.hpp"

namespace slant {

template <Scalar T>
KernelReport Matrix<T>::kernel_for(bool complex_vectors, bool prepare_first) const {
  const auto* diagonals = state_->formatted().diagonal_part();
  if (diagonals == nullptr) {
    return {false, fmt::format("format {} has no generated kernels", to_string(format()))};
  }
  if (prepare_first) diagonals->prepare({complex_vectors});
  return diagonals->report({complex_vectors});
}

template <Scalar T>
std::string Matrix<T>::cuda_source_for(bool complex_vectors) const {
  const auto* diagonals = state_->formatted().diagonal_part();
  if (diagonals == nullptr) {
    throw InvalidArgument(
        fmt::format("format {} has no generated kernels; choose dia, brcsd1, brcsd2 or indexbdia",
                    to_string(format())));
  }
  return detail::write_source(detail::find_dominant_shapes(diagonals->layout()).shapes,
                              detail::signature_of(*diagonals, {complex_vectors}));
}

#define SLANT_INSTANTIATE(T)                                     \
  template KernelReport Matrix<T>::kernel_for(bool, bool) const; \
  template std::string Matrix<T>::cuda_source_for(bool) const;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
