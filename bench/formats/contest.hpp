#pragma once

#include "harness/array.hpp"
#include "harness/row.hpp"

namespace slant::bench {

/// Checks and times each label that fits, and automatic mode with and without timing. The row
/// gets automatic mode as slant, and the fastest label as its peer.
template <Scalar T>
void hold_contest(const Device& device, const Settings& settings, const Csr<T>& host, Row& row);

}  // namespace slant::bench
