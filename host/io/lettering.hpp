#pragma once

#include <string_view>

#include "io/image.hpp"

namespace slant::io {

inline constexpr int text_height = 18;

int text_width(std::u32string_view text);

/// Knows numbers and the characters | ψ φ; leaves any other blank.
void draw_text(Image& image, int left, int top, std::u32string_view text, Colour colour);

}  // namespace slant::io
