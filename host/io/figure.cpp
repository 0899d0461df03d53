#include "io/figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "io/lettering.hpp"

namespace slant::io {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour ink{40, 40, 40};
constexpr int margin = 24;
constexpr int gap = 10;
constexpr int bar_height = 14;

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

struct Range {
  double low = 0;
  double high = 0;
};

Range value_range(const Panel& panel) {
  double largest = 0;
  for (int x = 0; x < panel.plane.cells_x(); ++x) {
    for (int y = 0; y < panel.plane.cells_y(); ++y) {
      largest = std::max(largest, std::abs(panel.plane.at(x, y)));
    }
  }
  if (largest == 0) largest = 1;
  return {panel.map == ColourMap::diverging ? -largest : 0, largest};
}

int cell_under(int pixel, int pixels, int cells) {
  return (2 * pixel + 1) * cells / (2 * pixels);
}

void draw_plane(Image& image, const Box& box, const Panel& panel, Range range) {
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) {
      const double value = panel.plane.at(cell_under(x, box.width, panel.plane.cells_x()),
                                          cell_under(y, box.height, panel.plane.cells_y()));
      image.set(box.left + x, box.top + box.height - 1 - y,
                colour_at(panel.map, (value - range.low) / (range.high - range.low)));
    }
  }
}

std::u32string label(double value) {
  const std::string text = fmt::format("{:.3g}", value);
  return {text.begin(), text.end()};
}

void draw_colour_bar(Image& image, const Box& box, ColourMap map, Range range) {
  for (int x = 0; x < box.width; ++x) {
    const Colour colour = colour_at(map, x / (box.width - 1.0));
    for (int y = 0; y < box.height; ++y) image.set(box.left + x, box.top + y, colour);
  }
  for (const int halves : {0, 1, 2}) {
    const std::u32string text = label(std::lerp(range.low, range.high, halves / 2.0));
    const int left = box.left + (box.width - text_width(text)) * halves / 2;
    draw_text(image, left, box.top + box.height + gap, text, ink);
  }
}

int side_pixels(double share) {
  return std::max(1, static_cast<int>(std::lround(panel_pixels * std::min(share, 1.0))));
}

}  // namespace

Image draw_figure(std::span<const Panel> panels, double aspect) {
  const int width = side_pixels(aspect);
  const int height = side_pixels(1 / aspect);
  const int plane_top = margin + text_height + gap;
  const int bar_top = plane_top + height + gap;
  Image image(margin + static_cast<int>(panels.size()) * (panel_pixels + margin),
              bar_top + bar_height + gap + text_height + margin, paper);

  int left = margin;
  for (const Panel& panel : panels) {
    const Range range = value_range(panel);
    draw_text(image, left + (panel_pixels - text_width(panel.title)) / 2, margin, panel.title, ink);
    draw_plane(image, {left + (panel_pixels - width) / 2, plane_top, width, height}, panel, range);
    draw_colour_bar(image, {left, bar_top, panel_pixels, bar_height}, panel.map, range);
    left += panel_pixels + margin;
  }
  return image;
}

}  // namespace slant::io
