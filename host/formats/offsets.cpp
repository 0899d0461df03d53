#include "formats/offsets.hpp"

#include <cstring>
#include <numeric>

namespace slant::detail {
namespace {

bool fits_narrow(const Device& device, Index total) {
  return total <= device.state().most_narrow_entries;
}

}  // namespace

Array<Index> running_sums(const Array<int>& counts) {
  const Device& device = counts.device();
  Array<Index> sums(device, counts.size());
  if (counts.size() == 0) return sums;
  const kernels::Stripes stripes{counts.size()};
  const Array<Index> totals(device, stripes.count());
  launch(device, kernels::AddUpStripes{stripes, counts.data(), totals.data()});
  launch(device, kernels::WriteOffsets{stripes, counts.data(), totals.data(), {sums.data(), true}});
  return sums;
}

Offsets::Offsets(const Device& device, Index size, Index total)
    : Offsets(device, size, total, !fits_narrow(device, total)) {}

Offsets::Offsets(const Device& device, Index size, Index total, bool wide)
    : narrow_(device, wide ? 0 : size), wide_(device, wide ? size : 0), total_(total) {}

Offsets Offsets::reusing(Array<int>& narrow, Index total) {
  const bool fits = fits_narrow(narrow.device(), total);
  Offsets offsets(narrow.device(), fits ? 0 : narrow.size(), total);
  if (fits) offsets.narrow_ = std::move(narrow);
  return offsets;
}

Offsets Offsets::from_counts(Array<int> counts) {
  const Array<Index> scratch(counts.device(), scratch_words(counts.size()));
  return from_counts(std::move(counts), scratch, nullptr);
}

Offsets Offsets::from_counts(Array<int> counts, const Array<Index>& scratch, void* results) {
  const Device device = counts.device();
  const kernels::Stripes stripes{counts.size()};
  int* const data = counts.data();
  clear(device, data + counts.size() - 1);
  const Index before = scratch.size() - stripes.count();
  Index* const totals = scratch.data() + before;
  launch(device, kernels::AddUpStripes{stripes, data, totals});
  std::vector<Index> found(scratch.size());
  device.state().read_results(found.data(), scratch.data(), scratch.bytes());
  if (results != nullptr) std::memcpy(results, found.data(), before * sizeof(Index));

  Offsets offsets = reusing(counts, std::accumulate(found.begin() + before, found.end(), Index{0}));
  launch(device, kernels::WriteOffsets{stripes, data, totals, offsets.writer()});
  return offsets;
}

void Offsets::clear_first() const {
  if (wide_.size() == 0) return clear(narrow_.device(), narrow_.data());
  clear(wide_.device(), wide_.data());
}

kernels::NewOffsets Offsets::writer() const noexcept {
  if (wide_.size() == 0) return {narrow_.data(), false};
  return {wide_.data(), true};
}

}  // namespace slant::detail
