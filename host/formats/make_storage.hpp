#pragma once

#include <limits>
#include <memory>
#include <span>

#include "formats/csr_input.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

/// Builds the format that the options name. `Format::automatic` follows the class rule.
template <class M>
std::unique_ptr<Storage<M>> make_storage(const Device& device, const CsrInput& csr, const M* values,
                                         const MatrixOptions& options);

template <class M>
std::unique_ptr<Storage<M>> make_split_storage(const Device& device, const CsrInput& csr,
                                               const M* values, std::span<const int> kept_offsets,
                                               const MatrixOptions& options,
                                               Index max_slots = std::numeric_limits<Index>::max());

}  // namespace slant::detail
