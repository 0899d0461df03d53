#include "core/reducer.hpp"

#include <algorithm>

namespace slant::detail {

Reducer::Reducer(const Device& device, Index rows)
    : device_(device),
      parts_(std::clamp<Index>(kernels::ceil_div(rows, kernels::tile_rows), 1, kernels::max_parts)),
      memory_(device),
      arrivals_(device) {
  reserve(kernels::max_sums);
}

void Reducer::reserve(int count) {
  const Index totals = offset_of(main) + count;
  if (totals <= std::ssize(totals_)) return;
  if (pending_[survey]) read(survey, kernels::max_sums);
  Array<double> memory(device_, totals + parts_ * count);
  Array<kernels::Word> arrivals(device_, device_.kind() == DeviceKind::cuda ? count : 0);
  launch(device_, kernels::Fill<kernels::Word>{arrivals.size(), 0, arrivals.data()});
  // A read brings totals that no kernel has written, which a sanitizer would report.
  launch(device_, kernels::Fill<double>{totals, 0, memory.data()});
  totals_.resize(totals);
  memory_ = std::move(memory);
  arrivals_ = std::move(arrivals);
}

const double* Reducer::read(Channel channel, int count) {
  if (pending_[channel]) {
    // A survey that was read already may be only on the host, as `reserve` moves the memory.
    const Index first = offset_of(pending_[survey] ? survey : state);
    const Index end = offset_of(main) + std::max(count, kernels::max_sums);
    device_.state().read_results(totals_.data() + first, memory_.data() + first,
                                 (end - first) * sizeof(double));
    pending_ = {};
  }
  return totals_.data() + offset_of(channel);
}

}  // namespace slant::detail
