#pragma once

#include <memory>

#include "formats/csr_input.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

/// Builds the format that the options name. `Format::automatic` follows the class rule.
template <class M>
std::unique_ptr<Storage<M>> make_storage(const Device& device, const CsrInput& csr, const M* values,
                                         const MatrixOptions& options);

}  // namespace slant::detail
