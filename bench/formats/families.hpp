// The kinds of matrix on which a model is trained.
#pragma once

#include <string>
#include <vector>

#include "matrices/shapes.hpp"

namespace slant::bench {

struct Recipe {
  Shape shape;
  double constant_share = 0;  ///< Of the diagonals.
};

struct Family {
  std::string name;
  Recipe (*draw)(Dice& dice);

  /// The same at every call.
  Recipe member(Index number) const;
};

const std::vector<Family>& families();

}  // namespace slant::bench
