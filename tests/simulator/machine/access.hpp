// The one path from a kernel's addresses to host memory, with every check and count on it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "machine/program.hpp"

namespace slant::simulator {

using Pointers = std::array<std::byte*, warp_size>;

/// Checks and counts one request of a warp, at `bases` plus `offset`, and finds each lane's bytes.
void resolve(Warp& warp, Access access, const Lanes& bases, std::int64_t offset, Mask lanes,
             Pointers& pointers);

}  // namespace slant::simulator
