#pragma once

#include <string_view>

#include "io/image.hpp"

namespace slant::io {

inline constexpr int text_height = 18;
inline constexpr int digit_height = 14;  ///< The rest is for letters that descend.

int text_width(std::u32string_view text);

/// Knows numbers, | ψ φ and the small letters but q; leaves any other blank.
void draw_text(Image& image, int left, int top, std::u32string_view text, Colour colour);

}  // namespace slant::io
