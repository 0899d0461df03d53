// A matrix gets its format here.

#include "core/checks.hpp"
#include "formats/make_storage.hpp"
#include "formats/matrix_state.hpp"
#include "select/diagonal_survey.hpp"
#include "select/generator/generator.hpp"

namespace slant {
namespace detail {

template <class M>
Chosen<M> choose_storage(const Device& device, const CsrInput& csr, const M* values,
                         const MatrixOptions& options) {
  MatrixOptions settled = options;
  if (options.format != Format::indexbdia) {
    settled.block_size = 0;
  } else if (options.block_size == 0) {
    settled.block_size = survey_blocks(Sample(device, csr, values, sizeof(M))).size;
  }
  return {make_storage(device, csr, values, settled),
          {.reason = options.format == Format::automatic ? "the class rule" : "asked for by name",
           .block_size = settled.block_size}};
}

namespace {

template <class M>
Chosen<M> choose_storage_and_kernels(const Device& device, const CsrInput& csr, const M* values,
                                     const MatrixOptions& options) {
  Chosen<M> chosen = choose_storage(device, csr, values, options);
  offer_generated_kernels(device, *chosen.storage, options);
  return chosen;
}

const MatrixOptions& checked(const MatrixOptions& options) {
  require(options.block_size >= 0 && options.block_size <= max_dimension,
          "block_size is {}; it must be from 1 to {}, or 0 to find the best", options.block_size,
          max_dimension);
  require(options.expected_products >= 0, "expected_products is {}; it cannot be negative",
          options.expected_products);
  require(options.selector == Selector::classifier || options.selector == Selector::class_rule,
          "{} is no Selector", static_cast<int>(options.selector));
  require(options.generation >= Generation::automatic && options.generation <= Generation::always,
          "{} is no Generation", static_cast<int>(options.generation));
  return options;
}

}  // namespace
}  // namespace detail

template <Scalar T>
Matrix<T>::Matrix(const Device& device, const CsrView<T>& csr, const MatrixOptions& options)
    : state_(std::make_shared<detail::MatrixState<T>>(
          device, csr, detail::checked(options),
          detail::choose_storage_and_kernels<detail::Lowered<T>>)) {}

#define SLANT_INSTANTIATE(T) \
  template Matrix<T>::Matrix(const Device&, const CsrView<T>&, const MatrixOptions&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)

}  // namespace slant
