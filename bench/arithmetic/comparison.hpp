// One case of add or multiply: verifies slant and the peers, then times them in turn.
#pragma once

#include "harness/row.hpp"
#include "peers/arithmetic.hpp"

namespace slant::bench {

/// The bytes that the operands and the result of a seeded case should take.
std::size_t seeded_case_bytes(const Device& device);

/// How slant is given its operands. The peers always have CSR.
enum class Given { borrowed_csr, diagonal_format };

/// Fills in the row. The problem is on the host, and is first repeated along the diagonal until its
/// operands and its result take `tiled_bytes`.
template <Scalar T>
void compare_arithmetic(const Device& device, const Settings& settings, const Problem<T>& problem,
                        std::size_t tiled_bytes, Row& row, Given given = Given::borrowed_csr);

}  // namespace slant::bench
