#pragma once

#include <cmath>
#include <cstdint>

#include "slant/types.hpp"

namespace slant::bench {

/// SplitMix64 at any position, so that the numbers do not depend on the thread count.
inline std::uint64_t random_bits(std::uint64_t seed, Index position) {
  std::uint64_t z = (seed << 48U) + static_cast<std::uint64_t>(position + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111eb;
  return z ^ (z >> 31U);
}

/// Another seed for each variant, and for variant 0 the same.
inline std::uint64_t varied(std::uint64_t seed, std::uint64_t variant) {
  return seed + (variant << 8U);
}

/// In [0, 1).
inline double random_share(std::uint64_t seed, Index position) {
  return static_cast<double>(random_bits(seed, position) >> 11U) * 0x1p-53;
}

/// A sequence of its own for each seed and key. Ranges include both ends.
class Dice {
public:
  Dice(std::uint64_t seed, Index key)
      : seed_(seed), position_(static_cast<Index>(random_bits(seed, key) >> 2U)) {}

  double share() { return random_share(seed_, position_++); }
  bool chance(double probability) { return share() < probability; }
  double real(double least, double most) { return std::lerp(least, most, share()); }

  Index whole(Index least, Index most) {
    return least + static_cast<Index>(share() * static_cast<double>(most - least + 1));
  }

  /// Each order of magnitude is as likely as any other.
  double scale(double least, double most) { return least * std::pow(most / least, share()); }
  Index whole_scale(double least, double most) { return std::lround(scale(least, most)); }

private:
  std::uint64_t seed_;
  Index position_;
};

}  // namespace slant::bench
