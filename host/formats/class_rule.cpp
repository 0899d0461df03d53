#include "formats/class_rule.hpp"

namespace slant::detail {

MatrixStructure classify(const TilePattern& pattern) {
  MatrixStructure structure{.diagonals = pattern.diagonals(),
                            .dia_slots = pattern.diagonals() * pattern.rows()};
  for (Index tile = 0; tile < pattern.tiles(); ++tile) {
    const auto [first, last] = pattern.diagonals_inside(tile);
    structure.brcsd1_slots += pattern.height(tile) * (last - first);
    structure.brcsd2_slots +=
        pattern.height(tile) * std::ssize(pattern.crossings(pattern.shape_of(tile)));
  }

  // BRCSD-II never stores more than the others, but their fewer pieces mean longer streams.
  constexpr double margin = 1.03;
  const auto near_least = [&](Index slots) {
    return static_cast<double>(slots) <= margin * static_cast<double>(structure.brcsd2_slots);
  };
  structure.matrix_class = near_least(structure.dia_slots)      ? 1
                           : near_least(structure.brcsd1_slots) ? 2
                                                                : 3;
  return structure;
}

Format format_of_class(int matrix_class) {
  return matrix_class == 1 ? Format::dia : matrix_class == 2 ? Format::brcsd1 : Format::brcsd2;
}

}  // namespace slant::detail
