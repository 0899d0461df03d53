// The parts that the figures of fields share: boxes, axes and colour scales.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "io/colour_map.hpp"
#include "io/lettering.hpp"
#include "io/ticks.hpp"

namespace slant::io {

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{40, 40, 40};
inline constexpr Colour grid_colour{230, 230, 230};
inline constexpr int margin = 24;
inline constexpr int gap = 10;
inline constexpr int line_height = text_height + gap;
inline constexpr int bar_height = 14;
inline constexpr int tick_length = 6;
inline constexpr int label_distance = tick_length + 6;

/// The place of a pixel.
struct Spot {
  int x = 0;
  int y = 0;
};

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
};

struct Range {
  double low = 0;
  double high = 0;

  /// From 0 to 1. The halves keep the widest ranges finite.
  double share(double value) const { return (value / 2 - low / 2) / (high / 2 - low / 2); }

  int pixel(double value, int pixels) const {
    return std::clamp(static_cast<int>(share(value) * pixels), 0, pixels - 1);
  }
};

std::u32string widened(const std::string& ascii);

int widest_label(std::span<const Tick> ticks);

/// As many ticks as leave their labels apart, whether those stand side by side or `stacked`.
/// One alone would give no scale, so a crowded axis keeps its outer two.
std::vector<Tick> fitting_ticks(Range range, int pixels, bool stacked);

void fill(Image& image, const Box& box, Colour colour);
void draw_dot(Image& image, Spot centre, int size, Colour colour);
void draw_line(Image& image, Spot from, Spot to, Colour colour);
void draw_outline(Image& image, const Box& box);
void draw_centred(Image& image, int middle, int top, std::u32string_view text);
void draw_ticks_below(Image& image, const Box& box, Range range);
void draw_ticks_left(Image& image, const Box& box, Range range, std::span<const Tick> ticks);
void draw_colour_bar(Image& image, const Box& box, ColourMap map, Range range);

}  // namespace slant::io
