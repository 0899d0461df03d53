#include "io/spy.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "io/lettering.hpp"

namespace slant::io {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour ink{40, 40, 40};
constexpr Colour sparsest{120, 170, 225};
constexpr Colour densest{10, 35, 110};
constexpr int longest_side = 768;
constexpr int shortest_side = 64;
constexpr int margin = 24;
constexpr int gap = 10;

/// The rows or the columns, gathered into cells of at least a pixel.
struct Axis {
  Axis(Index count, Index longer)
      : size(std::max<Index>(count, 1)),
        pixels(static_cast<int>(std::max<Index>(longest_side * size / longer, shortest_side))),
        cells(std::min<Index>(size, pixels)) {}

  Index cell_of(Index position) const { return position * cells / size; }
  Index cell_under(int pixel) const { return pixel * cells / pixels; }

  Index size;
  int pixels;
  Index cells;
};

Colour shade(Index count, Index most) {
  if (count == 0) return paper;
  const double depth = count == most ? 1 : std::log(count) / std::log(most);
  const auto mix = [&](int from, int to) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(from, to, depth)));
  };
  return {mix(sparsest.red, densest.red), mix(sparsest.green, densest.green),
          mix(sparsest.blue, densest.blue)};
}

std::u32string label(Index number) {
  const std::string text = std::to_string(number);
  return {text.begin(), text.end()};
}

}  // namespace

Image draw_spy(Index cols, std::span<const std::int64_t> row_offsets,
               std::span<const std::int32_t> columns) {
  const Index rows = std::ssize(row_offsets) - 1;
  const Index longer = std::max({rows, cols, Index{1}});
  const Axis down(rows, longer);
  const Axis across(cols, longer);

  std::vector<Index> counts(down.cells * across.cells);
  for (Index row = 0; row < rows; ++row) {
    const Index first_cell = down.cell_of(row) * across.cells;
    for (Index i = row_offsets[row]; i < row_offsets[row + 1]; ++i) {
      ++counts[first_cell + across.cell_of(columns[i])];
    }
  }
  const Index most = std::ranges::max(counts);

  const int left = margin + text_width(label(rows)) + gap;
  const int top = margin + text_height + gap;
  Image image(left + across.pixels + margin, top + down.pixels + margin, paper);
  for (int y = -1; y <= down.pixels; ++y) {
    for (int x = -1; x <= across.pixels; ++x) {
      const bool frame = x < 0 || y < 0 || x == across.pixels || y == down.pixels;
      image.set(
          left + x, top + y,
          frame ? ink
                : shade(counts[down.cell_under(y) * across.cells + across.cell_under(x)], most));
    }
  }
  draw_text(image, margin, top + down.pixels - text_height, label(rows), ink);
  draw_text(image, left + across.pixels - text_width(label(cols)), margin, label(cols), ink);
  return image;
}

}  // namespace slant::io
