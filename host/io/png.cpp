#include "io/png.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "io/input_file.hpp"

namespace slant::io {

std::string encode_png(const Image& image, PngEffort effort) {
  static_assert(sizeof(Colour) == PNG_IMAGE_PIXEL_SIZE(PNG_FORMAT_RGB));
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.format = PNG_FORMAT_RGB;
  png.width = image.width();
  png.height = image.height();
  png.flags = effort == PngEffort::quick ? PNG_IMAGE_FLAG_FAST : 0;

  // Encoding to memory leaves disk errors, with their errno, to OutputFile. The bound is far above
  // the usual size, and pages that are never touched cost nothing.
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (!png_image_write_to_memory(&png, bytes.get(), &size, 0, image.pixels().data(), 0, nullptr)) {
    throw std::runtime_error(std::string("cannot encode a PNG: ") + png.message);
  }
  return {bytes.get(), size};
}

void write_png(OutputFile& file, const Image& image) {
  file.write(encode_png(image, PngEffort::small));
}

std::vector<std::uint8_t> read_png_mask(const std::filesystem::path& path, Index width,
                                        Index height) {
  InputFile file(path);
  std::array<char, 8> signature{};
  file.read(0, signature);
  if (png_sig_cmp(reinterpret_cast<png_const_bytep>(signature.data()), 0, signature.size()) != 0) {
    file.refuse("this is not a PNG file; save the mask as one");
  }

  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&png, png_image_free);
  const auto require_decoded = [&](int done) {
    if (!done)
      file.refuse(fmt::format("the PNG is damaged, cut short or too large ({})", png.message));
  };
  require_decoded(png_image_begin_read_from_file(&png, path.c_str()));
  if (png.width != width || png.height != height) {
    file.refuse(
        fmt::format("the mask is {}x{}, but the grid is {}x{}; it needs a pixel for each cell",
                    png.width, png.height, width, height));
  }

  // Linear, and multiplied by alpha. libpng 1.6.39 garbles 16-bit interlaced files on their way
  // to 8.
  struct Pixel {
    std::uint16_t light;
    std::uint16_t alpha;
  };
  png.format = PNG_FORMAT_LINEAR_Y_ALPHA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // Else 16 bits count as linear, and so as lighter.
  const auto pixels = std::make_unique_for_overwrite<Pixel[]>(width * height);
  const auto upwards = -static_cast<png_int_32>(PNG_IMAGE_ROW_STRIDE(png));
  require_decoded(png_image_finish_read(&png, nullptr, pixels.get(), upwards, nullptr));

  constexpr double mid_grey = 0.2176;  // 0.5 to the power of libpng's gamma, 2.2.
  constexpr int half_opaque = 0x8000;
  std::vector<std::uint8_t> mask(width * height);
  for (std::size_t i = 0; i < mask.size(); ++i) {
    mask[i] = pixels[i].light < mid_grey * pixels[i].alpha && pixels[i].alpha >= half_opaque;
  }
  if (std::ranges::count(mask, 0) == 0) {
    file.refuse(
        "every pixel is dark, and so a wall; draw the inside in white, such as 255 and not 1");
  }
  return mask;
}

}  // namespace slant::io
