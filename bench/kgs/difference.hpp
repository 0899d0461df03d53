#pragma once

#include "slant/kgs.hpp"

namespace slant::bench {

/// The largest of the three fields' differences, each in the 2-norm and relative to the field in
/// `reference`. Infinite if there is a NaN.
double field_difference(const Device& device, const kgs::Snapshot& fields,
                        const kgs::Snapshot& reference);

}  // namespace slant::bench
