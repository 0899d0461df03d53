#include "io/lettering.hpp"

#include <array>

namespace slant::io {
namespace {

constexpr int glyph_columns = 5;
constexpr int glyph_rows = 9;
constexpr int dot = text_height / glyph_rows;
constexpr int advance = (glyph_columns + 1) * dot;

constexpr std::u32string_view alphabet = U"0123456789.-+e|ψφ";
constexpr std::array<std::string_view, glyph_rows> glyphs{
    " ###   #   ###  ###    # #####  ## ##### ###  ###                       #         #  ",
    "#   # ##  #   ##   #  ## #     #       ##   ##   #            #         #    #    #  ",
    "#   #  #      #    # # # #### #       # #   ##   #            #   ###   #  # # # ### ",
    "#   #  #     #   ## #  #     #####   #   ###  ####      ##########   #  #  # # ## # #",
    "#   #  #    #      ######    ##   #  #  #   #    #            #  #####  #  # # ## # #",
    "#   #  #   #   #   #   # #   ##   # #   #   #   #  ##         #  #      #  # # ## # #",
    " ###  ### ##### ###    #  ###  ###  #    ###  ##   ##             ###   #   ###  ### ",
    "                                                                        #    #    #  ",
    "                                                                        #    #    #  ",
};

}  // namespace

int text_width(std::u32string_view text) {
  return static_cast<int>(text.size()) * advance - dot;
}

void draw_text(Image& image, int left, int top, std::u32string_view text, Colour colour) {
  for (const char32_t character : text) {
    if (const std::size_t glyph = alphabet.find(character); glyph != std::u32string_view::npos) {
      for (int y = 0; y < glyph_rows * dot; ++y) {
        for (int x = 0; x < glyph_columns * dot; ++x) {
          const bool inked = glyphs[y / dot][glyph * glyph_columns + x / dot] == '#';
          if (inked) image.set(left + x, top + y, colour);
        }
      }
    }
    left += advance;
  }
}

}  // namespace slant::io
