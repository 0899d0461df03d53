#pragma once

#include <array>
#include <string_view>

namespace slant::detail {

/// What the classifier chooses among. Within the first two, the class rule picks the format.
enum Label { diagonal_label, remainder_label, indexbdia_label, sell_label, csr_label, label_count };

inline constexpr std::array<std::string_view, label_count> label_names{"diagonal", "remainder",
                                                                       "indexbdia", "sell", "csr"};

template <class T>
using ByLabel = std::array<T, label_count>;

}  // namespace slant::detail
