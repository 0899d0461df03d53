#pragma once

#include "io/image.hpp"
#include "io/output_file.hpp"

namespace slant::io {

void write_png(OutputFile& file, const Image& image);

}  // namespace slant::io
