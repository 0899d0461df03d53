#pragma once

#include <string>

#include "io/image.hpp"
#include "io/output_file.hpp"
#include "slant/types.hpp"

namespace slant::io {

enum class PngEffort { small, quick };

std::string encode_png(const Image& image, PngEffort effort);
void write_png(OutputFile& file, const Image& image);

/// A byte for each pixel, from the bottom row up: 1 where it is dark and opaque, and else 0. A file
/// that is no PNG of this size throws `InvalidArgument`, and a failure of the system `FileError`.
std::vector<std::uint8_t> read_png_mask(const std::filesystem::path& path, Index width,
                                        Index height);

}  // namespace slant::io
