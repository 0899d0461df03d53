#pragma once

#include <string>

#include "formats/kernel_supplier.hpp"
#include "select/generator/tile_shapes.hpp"

namespace slant::detail {

inline constexpr const char* generated_entry = "slant_generated";

/// Compiles a source so that it needs fewer of its registers, at some cost in speed.
inline constexpr const char* fenced_option = "-DSLANT_FENCED=1";

/// What a kernel is compiled for, beside the shapes.
struct KernelSignature {
  KernelKind kind;
  bool single_precision;
  bool complex_matrix;
  int block;

  Index real_bytes() const { return single_precision ? 4 : 8; }
  Index value_bytes() const { return real_bytes() * (complex_matrix ? 2 : 1); }
  Index element_bytes() const { return real_bytes() * (kind.complex_vectors ? 2 : 1); }
};

/// CUDA source that includes nothing. It names neither a value nor the matrix's size, so matrices
/// of the same shapes share a kernel.
std::string write_source(const std::vector<TileShape>& shapes, const KernelSignature& signature);

}  // namespace slant::detail
