#include "io/png.hpp"

#include <png.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace slant::io {

void write_png(OutputFile& file, const Image& image) {
  static_assert(sizeof(Colour) == PNG_IMAGE_PIXEL_SIZE(PNG_FORMAT_RGB));
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.format = PNG_FORMAT_RGB;
  png.width = image.width();
  png.height = image.height();

  // Encoding to memory leaves disk errors, with their errno, to OutputFile. The bound is far above
  // the usual size, and pages that are never touched cost nothing.
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  const auto bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  if (!png_image_write_to_memory(&png, bytes.get(), &size, 0, image.pixels().data(), 0, nullptr)) {
    throw std::runtime_error(std::string("cannot encode a PNG: ") + png.message);
  }
  file.write(std::span(bytes.get(), size));
}

}  // namespace slant::io
