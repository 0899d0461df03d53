#include "formats/make_storage.hpp"

#include "core/checks.hpp"
#include "formats/csr_storage.hpp"
#include "formats/diagonal_storage.hpp"
#include "formats/sell_storage.hpp"

namespace slant::detail {

template <class M>
std::unique_ptr<Storage<M>> make_storage(const Device& device, const CsrInput& csr, const M* values,
                                         const MatrixOptions& options) {
  switch (options.format) {
    case Format::automatic:
    case Format::dia:
    case Format::brcsd1:
    case Format::brcsd2:
    case Format::indexbdia:
      return std::make_unique<DiagonalStorage<M>>(device, csr, values, options);
    case Format::csr:
      return std::make_unique<CsrStorage<M>>(device, csr, values);
    case Format::sell:
      return std::make_unique<SellStorage<M>>(device, csr, values);
  }
  throw InvalidArgument(fmt::format("{} is no Format", static_cast<int>(options.format)));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define SLANT_INSTANTIATE(M)                                                                  \
  template std::unique_ptr<Storage<M>> make_storage(const Device&, const CsrInput&, const M*, \
                                                    const MatrixOptions&);
// NOLINTEND(bugprone-macro-parentheses)
SLANT_FOR_LOWERED_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
