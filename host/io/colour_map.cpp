#include "io/colour_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace slant::io {
namespace {

constexpr int intervals = 8;
using Stops = std::array<Colour, intervals + 1>;

// Even samples of two perceptually ordered maps: Smith and van der Walt's magma, and Moreland's
// cool to warm.
// clang-format off
constexpr Stops magma{{{  0,   0,   4}, { 28,  16,  68}, { 79,  18, 123},
                       {129,  37, 129}, {181,  54, 122}, {229,  80, 100},
                       {251, 135,  97}, {254, 194, 135}, {252, 253, 191}}};
constexpr Stops cool_to_warm{{{ 59,  76, 192}, { 98, 130, 234}, {141, 176, 254},
                              {184, 208, 249}, {221, 221, 221}, {245, 196, 173},
                              {244, 154, 123}, {222,  96,  77}, {180,   4,  38}}};
// clang-format on

}  // namespace

Colour colour_at(ColourMap map, double position) {
  if (std::isnan(position)) return {0, 255, 0};

  const Stops& stops = map == ColourMap::sequential ? magma : cool_to_warm;
  const double scaled = std::clamp(position, 0.0, 1.0) * intervals;
  const int below = std::min(static_cast<int>(scaled), intervals - 1);
  const auto mix = [&](std::uint8_t Colour::* channel) {
    const double level =
        std::lerp(stops[below].*channel, stops[below + 1].*channel, scaled - below);
    return static_cast<std::uint8_t>(std::lround(level));
  };
  return {mix(&Colour::red), mix(&Colour::green), mix(&Colour::blue)};
}

}  // namespace slant::io
