#pragma once

#include <vector>

#include "select/label.hpp"
#include "slant/selection.hpp"

namespace slant::detail {

class DecisionTree {
public:
  struct Verdict {
    /// Of the training matrices that ended here, the share on which each label was among the best.
    ByLabel<double> scores{};
    std::string path;  ///< The tests that led here.
  };

  /// Throws `InvalidArgument`, with the cause.
  explicit DecisionTree(std::string_view json);

  DeviceKind device_kind() const noexcept { return device_kind_; }
  Verdict judge(const Features& features) const;

  /// The one that comes with slant, or null.
  static const DecisionTree* built_in(DeviceKind kind);

private:
  struct Node {
    std::size_t feature = 0;
    double threshold = 0;
    std::size_t below = 0;  ///< 0 in a leaf.
    std::size_t above = 0;
    ByLabel<double> scores{};
  };

  DeviceKind device_kind_ = DeviceKind::cpu;
  std::vector<Node> nodes_;
};

}  // namespace slant::detail
