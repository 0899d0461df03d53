#include "io/lettering.hpp"

#include <array>

namespace slant::io {
namespace {

constexpr int glyph_columns = 5;
constexpr int glyph_rows = 9;
constexpr int dot = text_height / glyph_rows;
constexpr int advance = (glyph_columns + 1) * dot;

/// The glyphs of some characters, side by side.
struct Strip {
  std::u32string_view alphabet;
  std::array<std::string_view, glyph_rows> rows;
};

// clang-format off
constexpr Strip number_strip{U"0123456789.-+e|ψφ", {
    " ###   #   ###  ###    # #####  ## ##### ###  ###                       #         #  ",
    "#   # ##  #   ##   #  ## #     #       ##   ##   #            #         #    #    #  ",
    "#   #  #      #    # # # #### #       # #   ##   #            #   ###   #  # # # ### ",
    "#   #  #     #   ## #  #     #####   #   ###  ####      ##########   #  #  # # ## # #",
    "#   #  #    #      ######    ##   #  #  #   #    #            #  #####  #  # # ## # #",
    "#   #  #   #   #   #   # #   ##   # #   #   #   #  ##         #  #      #  # # ## # #",
    " ###  ### ##### ###    #  ###  ###  #    ###  ##   ##             ###   #   ###  ### ",
    "                                                                        #    #    #  ",
    "                                                                        #    #    #  ",
}};
constexpr Strip word_strip{U"=,acdilmnopstxyz", {
    "                        #  #   ##                            #                  ",
    "                        #       #                            #                  ",
    "#####      ###  ###  #### ##    #  ## # ####  ### ####  ######## #   ##   ######",
    "              ##    #   #  #    #  # # ##   ##   ##   ##     #    # # #   #   # ",
    "#####      #####    #   #  #    #  # # ##   ##   ##   # ###  #     #  #   #  #  ",
    "      ##  #   ##   ##   #  #    #  # # ##   ##   ##   #    # #  # # # #   # #   ",
    "       #   #### ###  #### ###  ### # # ##   # ### #### ####   ## #   # #########",
    "      #                                           #                       #     ",
    "                                                  #                    ###      ",
}};
constexpr Strip second_word_strip{U"bfghjkruvw", {
    "#      ##      #       # #                        ",
    "#     #  #     #         #                        ",
    "####  #    ########   ## #  # # ## #   ##   ##   #",
    "#   ####  #   ##   #   # # #  ##  ##   ##   ##   #",
    "#   # #   #   ##   #   # ##   #    #   ##   ## # #",
    "#   # #   #   ##   #   # # #  #    #   # # # # # #",
    "####  #    #####   #   # #  # #     ####  #   # # ",
    "              #     #  #                          ",
    "           ###       ##                           ",
}};
// clang-format on

}  // namespace

int text_width(std::u32string_view text) {
  return static_cast<int>(text.size()) * advance - dot;
}

void draw_text(Image& image, int left, int top, std::u32string_view text, Colour colour) {
  for (const char32_t character : text) {
    for (const Strip* strip : {&number_strip, &word_strip, &second_word_strip}) {
      const std::size_t glyph = strip->alphabet.find(character);
      if (glyph == std::u32string_view::npos) continue;
      for (int y = 0; y < glyph_rows * dot; ++y) {
        for (int x = 0; x < glyph_columns * dot; ++x) {
          const bool inked = strip->rows[y / dot][glyph * glyph_columns + x / dot] == '#';
          if (inked) image.set(left + x, top + y, colour);
        }
      }
    }
    left += advance;
  }
}

}  // namespace slant::io
