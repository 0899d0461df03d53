#include "io/figure.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "io/lettering.hpp"

namespace slant::io {
namespace {

MidPlane plane_of(const std::vector<Index>& shape, const std::vector<double>& field,
                  int max_cells = panel_pixels, std::size_t chunk = 7) {
  MidPlane plane(shape, max_cells);
  for (std::size_t first = 0; first < field.size(); first += chunk) {
    plane.append(std::span(field).subspan(first, std::min(chunk, field.size() - first)));
  }
  return plane;
}

std::vector<double> counting(std::size_t size) {
  std::vector<double> field(size);
  std::iota(field.begin(), field.end(), 0.0);
  return field;
}

TEST(MidPlane, TakesTheMiddleOfTheLastAxisWhateverTheChunks) {
  for (const std::size_t chunk : {1, 2, 5, 7, 60}) {
    const MidPlane plane = plane_of({3, 4, 5}, counting(60), panel_pixels, chunk);
    ASSERT_EQ(plane.cells_x(), 3);
    ASSERT_EQ(plane.cells_y(), 4);
    for (int x = 0; x < 3; ++x) {
      for (int y = 0; y < 4; ++y) EXPECT_EQ(plane.at(x, y), 20 * x + 5 * y + 2) << chunk;
    }
  }
}

TEST(MidPlane, AveragesALongAxisIntoUnevenCells) {
  const MidPlane plane = plane_of({7, 2}, counting(14), 3);
  ASSERT_EQ(plane.cells_x(), 3);
  ASSERT_EQ(plane.cells_y(), 2);
  EXPECT_EQ(plane.at(0, 0), (0 + 2 + 4) / 3.0);
  EXPECT_EQ(plane.at(1, 0), (6 + 8) / 2.0);
  EXPECT_EQ(plane.at(2, 1), (11 + 13) / 2.0);
}

TEST(MidPlane, AveragesMagnitudesSoThatPhasesDoNotCancel) {
  MidPlane plane(std::array<Index, 2>{2, 1}, 1);
  plane.append<std::complex<double>>(std::array<std::complex<double>, 2>{{{3, 4}, {-3, -4}}});
  EXPECT_EQ(plane.at(0, 0), 5);
}

TEST(ColourMap, SequentialBrightensAllTheWay) {
  const auto luma = [](double position) {
    const Colour colour = colour_at(ColourMap::sequential, position);
    return 0.2126 * colour.red + 0.7152 * colour.green + 0.0722 * colour.blue;
  };
  for (int i = 0; i < 50; ++i) EXPECT_LT(luma(i / 50.0), luma((i + 1) / 50.0)) << i;
}

TEST(ColourMap, ClampsAndMarksNan) {
  EXPECT_EQ(colour_at(ColourMap::diverging, -3), colour_at(ColourMap::diverging, 0));
  EXPECT_EQ(colour_at(ColourMap::diverging, INFINITY), colour_at(ColourMap::diverging, 1));
  EXPECT_EQ(colour_at(ColourMap::diverging, NAN), (Colour{0, 255, 0}));
}

struct Patch {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

/// The first rectangle of one colour, in reading order.
Patch find_patch(const Image& image, Colour colour) {
  const auto first = std::ranges::find(image.pixels(), colour) - image.pixels().begin();
  if (first == std::ssize(image.pixels())) return {};
  Patch patch{static_cast<int>(first % image.width()), static_cast<int>(first / image.width())};
  while (image.at(patch.left + patch.width, patch.top) == colour) ++patch.width;
  while (image.at(patch.left, patch.top + patch.height) == colour) ++patch.height;
  return patch;
}

Patch patch_at(const MidPlane& plane, ColourMap map, double aspect, double position) {
  const Image image = draw_figure(std::array{Panel{U"φ", plane, map}}, aspect);
  return find_patch(image, colour_at(map, position));
}

TEST(Figure, PutsXRightAndYUpWithZeroInTheMiddleOfADivergingMap) {
  const MidPlane plane = plane_of({2, 2}, {-4, 0, 2, 4});
  const Patch origin = patch_at(plane, ColourMap::diverging, 1, 0);
  const Patch next_y = patch_at(plane, ColourMap::diverging, 1, 0.5);
  const Patch next_x = patch_at(plane, ColourMap::diverging, 1, 0.75);
  EXPECT_EQ(origin.width, panel_pixels / 2);
  EXPECT_EQ(next_y.left, origin.left);
  EXPECT_EQ(next_y.top, origin.top - panel_pixels / 2);
  EXPECT_EQ(next_x.left, origin.left + panel_pixels / 2);
  EXPECT_EQ(next_x.top, origin.top);
}

TEST(Figure, TakesItsShapeFromTheBoxAndNotFromTheGrid) {
  const MidPlane plane = plane_of({2000, 5}, std::vector(10000, 3.0));
  const Patch tall = patch_at(plane, ColourMap::sequential, 0.5, 1);
  EXPECT_EQ(tall.width, panel_pixels / 2);
  EXPECT_EQ(tall.height, panel_pixels);
  const Patch wide = patch_at(plane, ColourMap::sequential, 4, 1);
  EXPECT_EQ(wide.width, panel_pixels);
  EXPECT_EQ(wide.height, panel_pixels / 4);
}

TEST(Figure, DrawsAZeroFieldInTheColourOfZero) {
  const MidPlane plane = plane_of({2, 2}, {0, 0, 0, 0});
  EXPECT_EQ(patch_at(plane, ColourMap::diverging, 1, 0.5).height, panel_pixels);
}

TEST(Lettering, EveryCharacterOfALabelLooksDifferent) {
  std::vector<Image> seen;
  for (const char32_t character : std::u32string_view(U" 0123456789.-+e|ψφ")) {
    const std::u32string_view text(&character, 1);
    Image image(text_width(text), text_height, {});
    draw_text(image, 0, 0, text, {255, 255, 255});
    for (const Image& other : seen) {
      EXPECT_FALSE(std::ranges::equal(image.pixels(), other.pixels())) << seen.size();
    }
    seen.push_back(image);
  }
}

}  // namespace
}  // namespace slant::io
