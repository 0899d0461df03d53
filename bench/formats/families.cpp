// Each draw has a statement or a braced list to itself: arguments are evaluated in no fixed order.
#include "formats/families.hpp"

#include <numeric>

namespace slant::bench {
namespace {

Shape small_stencil(Dice& dice) {
  const auto dimensions = static_cast<int>(dice.whole(1, 3));
  return grid({.dimensions = dimensions, .corners = dice.chance(dimensions == 3 ? 0.15 : 0.4)});
}

Shape some_diagonals(Dice& dice) {
  const Index reach = dice.whole_scale(30, 3000);
  std::vector<Index> offsets(static_cast<std::size_t>(dice.whole_scale(4, 60)));
  for (Index& offset : offsets) offset = dice.whole(-reach, reach);
  return diagonals(offsets);
}

/// How far from the diagonal random entries lie.
Index some_reach(Dice& dice) {
  return dice.chance(0.2) ? anywhere : dice.whole_scale(1000, 30'000);
}

Shape near_diagonal(Index length, Index reach) {
  return overlay(diagonals({0}), random_rows(lengths_between(length * 2 / 3, length), reach));
}

Shape stray_points(Dice& dice, double least_rate, double most_rate) {
  const double rate = dice.scale(least_rate, most_rate);
  const double most = std::ceil(rate);
  return random_rows(rare_lengths(rate / most, std::lround(most)), some_reach(dice));
}

Shape block_grid(Dice& dice, double share) {
  const Shape nodes = small_stencil(dice);
  return blocks(nodes, dice.whole(2, 9), share);
}

Recipe star_stencil(Dice& dice) {
  return {grid({static_cast<int>(dice.whole(1, 3)), dice.whole(1, 4), false, dice.chance(0.5)})};
}

Recipe box_stencil(Dice& dice) {
  const auto dimensions = static_cast<int>(dice.whole(2, 3));
  return {grid({dimensions, dice.whole(1, dimensions == 2 ? 4 : 2), true, dice.chance(0.3)})};
}

Recipe band(Dice& dice) {
  std::vector<Index> offsets(static_cast<std::size_t>(dice.whole_scale(1, 150)));
  std::iota(offsets.begin(), offsets.end(), -dice.whole(0, std::ssize(offsets) - 1));
  return {diagonals(offsets)};
}

Recipe far_offsets(Dice& dice) {
  const Shape field = small_stencil(dice);
  return {fields(field, dice.whole(2, 5))};
}

Recipe gaps(Dice& dice) {
  const Shape whole = some_diagonals(dice);
  const double share = dice.real(0.15, 0.9);
  return {with_gaps(whole, share, dice.whole_scale(8, 5000))};
}

Recipe thin_diagonals(Dice& dice) {
  const Shape whole = some_diagonals(dice);
  return {with_gaps(whole, dice.real(0.25, 1), 1)};
}

Recipe constant_diagonals(Dice& dice) {
  const Shape whole = dice.chance(0.5) ? small_stencil(dice) : some_diagonals(dice);
  const double share = dice.chance(0.5) ? 1 : dice.real(0.3, 1);
  return {with_gaps(whole, share, dice.whole_scale(1, 100)), dice.real(0.3, 1.3)};
}

Recipe grid_patches(Dice& dice) {
  const Shape nodes = patches(dice.whole_scale(30, 10'000));
  return {blocks(nodes, dice.chance(0.5) ? 1 : dice.whole(2, 6))};
}

Recipe few_points(Dice& dice) {
  const Shape stencil = small_stencil(dice);
  return {overlay(stencil, stray_points(dice, 1e-4, 0.05)), dice.real(-1, 1)};
}

Recipe many_points(Dice& dice) {
  const Shape stencil = small_stencil(dice);
  return {overlay(stencil, stray_points(dice, 0.05, 6)), dice.real(-2, 1)};
}

Recipe full_blocks(Dice& dice) {
  return {block_grid(dice, 1)};
}

Recipe holed_blocks(Dice& dice) {
  if (dice.chance(0.5)) return {block_grid(dice, dice.real(0, 0.9))};
  const Shape full = block_grid(dice, 1);
  return {with_gaps(full, dice.real(0.5, 1), 1)};
}

Recipe blocks_and_points(Dice& dice) {
  const Shape full = block_grid(dice, 1);
  return {overlay(full, stray_points(dice, 1e-4, 2))};
}

Recipe mesh(Dice& dice) {
  const Index length = dice.whole_scale(4, 60);
  return {near_diagonal(length, length * dice.whole_scale(1, 60))};
}

Recipe block_mesh(Dice& dice) {
  const Index length = dice.whole(4, 16);
  const Shape nodes = near_diagonal(length, length * dice.whole_scale(1, 20));
  return {blocks(nodes, dice.whole(2, 6))};
}

Recipe even_random(Dice& dice) {
  const Index length = dice.whole_scale(3, 64);
  return {random_rows(lengths_between(length, length), some_reach(dice))};
}

Recipe uneven_random(Dice& dice) {
  const Index most = dice.whole_scale(6, 100);
  const Index least = dice.whole(0, most / 2);
  return {random_rows(lengths_between(least, most), some_reach(dice))};
}

Recipe power_law(Dice& dice) {
  const double exponent = dice.real(1.9, 3.5);
  const Index least = dice.whole(1, 6);
  return {random_rows(power_law_lengths(exponent, least, 2000), some_reach(dice))};
}

Recipe short_rows(Dice& dice) {
  const Index least = dice.whole(0, 2);
  const Index most = least + dice.whole(1, 3);
  return {random_rows(lengths_between(least, most), dice.whole_scale(10, 30'000))};
}

Recipe long_rows(Dice& dice) {
  const Index most = dice.whole_scale(100, 1500);
  const Index least = dice.whole(most / 10, most);
  return {random_rows(lengths_between(least, most), most * dice.whole_scale(1, 20))};
}

/// As in circuits: short rows, and now and then a very long one.
Recipe hubs(Dice& dice) {
  const Shape rest = dice.chance(0.5) ? small_stencil(dice) : near_diagonal(4, 500);
  const Index length = dice.whole_scale(30, 2000);
  const double share = dice.scale(0.03, 2) / static_cast<double>(length);
  return {overlay(rest, random_rows(rare_lengths(share, length), 4 * length))};
}

}  // namespace

Recipe Family::member(Index number) const {
  // By its name, so that a new family changes no other.
  std::uint64_t seed = 0;
  for (const char letter : name) seed = random_bits(seed, letter);
  Dice dice(seed, number);
  return draw(dice);
}

const std::vector<Family>& families() {
  static const std::vector<Family> all{{"star-stencil", star_stencil},
                                       {"box-stencil", box_stencil},
                                       {"band", band},
                                       {"far-offsets", far_offsets},
                                       {"gaps", gaps},
                                       {"thin-diagonals", thin_diagonals},
                                       {"constant", constant_diagonals},
                                       {"patches", grid_patches},
                                       {"few-points", few_points},
                                       {"many-points", many_points},
                                       {"full-blocks", full_blocks},
                                       {"holed-blocks", holed_blocks},
                                       {"blocks-points", blocks_and_points},
                                       {"mesh", mesh},
                                       {"block-mesh", block_mesh},
                                       {"even-random", even_random},
                                       {"uneven-random", uneven_random},
                                       {"power-law", power_law},
                                       {"short-rows", short_rows},
                                       {"long-rows", long_rows},
                                       {"hubs", hubs}};
  return all;
}

}  // namespace slant::bench
