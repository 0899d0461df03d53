#pragma once

#include <algorithm>
#include <cmath>

namespace slant::detail {

/// Guesses how many iterations to queue before the host looks. Too few cost another wait, and too
/// many cost idle launches and products; no result depends on it.
class BatchSizer {
public:
  /// The first batch of a cycle. It goes by the last one remembered, in proportion to the digits
  /// that each has to gain.
  int start(double residual, double target) {
    done_ = 0;
    digits_ = digits_left_ = std::log10(residual / target);
    if (last_length_ == 0) return blind_batch;
    return within(std::round(last_length_ * (digits_ / last_digits_)), 2.0 * last_length_);
  }

  /// The next batch, by the estimate's fall over the last. At most it doubles the work done, since
  /// a slow fall often speeds up.
  int next(int done, double estimate, double target) {
    const double left = std::log10(estimate / target);
    const double rate = std::max(digits_left_ - left, 0.0) / (done - done_);
    done_ = done;
    digits_left_ = left;
    return within(std::ceil(left / rate), std::max(done, blind_batch));
  }

  /// The cycle met its target after `length` iterations; 0 if it never did.
  void remember(int length) {
    last_length_ = length;
    last_digits_ = digits_;
  }

private:
  static constexpr int blind_batch = 4;
  static constexpr double longest_batch = 1 << 16;

  static int within(double batch, double most) {
    return static_cast<int>(std::fmax(1, std::fmin(batch, std::min(most, longest_batch))));
  }

  int last_length_ = 0;
  double last_digits_ = 0;
  double digits_ = 0;  // That this cycle has to gain.
  int done_ = 0;       // At the last look.
  double digits_left_ = 0;
};

}  // namespace slant::detail
