// The matrices that a user names.
#pragma once

#include <string>

#include "harness/array.hpp"
#include "harness/row.hpp"

namespace slant::bench {

inline constexpr const char* file_group = "files";

/// Without its folder, ".gz" and ".mtx".
std::string matrix_name(const std::string& path);

/// The file's matrix on the host, repeated along the diagonal until its values, x and y take
/// `bytes`, and until slant's product, which constant diagonals shrink, moves half of that.
AnyCsr read_tiled(const std::string& path, std::size_t bytes);

/// The size that a benchmark on `device` needs.
std::size_t tiled_file_bytes(const Device& device, const Settings& settings);

/// `read_tiled` at that size.
AnyCsr read_tiled(const std::string& path, const Device& device, const Settings& settings);

}  // namespace slant::bench
