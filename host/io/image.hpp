#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace slant::io {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  friend bool operator==(Colour, Colour) = default;
};

/// Pixels in rows, from the top left.
class Image {
public:
  Image(int width, int height, Colour background)
      : width_(width),
        height_(height),
        pixels_(static_cast<std::size_t>(width) * height, background) {}

  int width() const noexcept { return width_; }
  int height() const noexcept { return height_; }
  std::span<const Colour> pixels() const noexcept { return pixels_; }

  Colour at(int x, int y) const { return pixels_[offset(x, y)]; }

  /// Ignores a pixel outside the image.
  void set(int x, int y, Colour colour) {
    if (x >= 0 && x < width_ && y >= 0 && y < height_) pixels_[offset(x, y)] = colour;
  }

private:
  std::size_t offset(int x, int y) const { return static_cast<std::size_t>(y) * width_ + x; }

  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace slant::io
