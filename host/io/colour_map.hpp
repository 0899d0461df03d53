#pragma once

#include "io/image.hpp"

namespace slant::io {

enum class ColourMap {
  sequential,  ///< Black through purple and orange to pale yellow, for magnitudes.
  diverging,   ///< Blue through grey to red, for signed values.
};

/// `position` runs from 0 to 1 and is clamped. NaN is green, which neither map contains.
Colour colour_at(ColourMap map, double position);

}  // namespace slant::io
