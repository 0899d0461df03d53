// A PNG file that carries bytes of its writer's in a private chunk, which viewers pass over.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/image.hpp"
#include "io/output_file.hpp"

namespace slant::io {

/// It is encoded for speed, as such a picture is likely to be drawn again.
void write_png(OutputFile& file, const Image& image, std::string_view note);

/// Empty if the file has none, or a damaged one.
std::string read_png_note(const std::filesystem::path& path);

}  // namespace slant::io
