#include "formats/diagonal_marks.hpp"

#include <algorithm>
#include <cstring>

#include "formats/offsets.hpp"

namespace slant::detail {
namespace {

constexpr Index findings_words = sizeof(kernels::Findings) / sizeof(kernels::Word);
constexpr Index head_words = findings_words + 1;
constexpr Index most_report_words = 1024;

}  // namespace

DiagonalMarks::DiagonalMarks(const Device& device, Index first_offset, Index bits)
    : first_offset_(first_offset),
      groups_(kernels::ceil_div(bits, Index{32} * kernels::group_words)),
      report_words_(std::min(head_words + bits, most_report_words)),
      words_(device, report_words_ + groups_ * kernels::group_words) {
  const kernels::Findings nothing;
  device.state().upload_table(words_.data(), &nothing, sizeof(nothing));
  launch(device, kernels::Fill<kernels::Word>{words_.size() - findings_words, 0,
                                              words_.data() + findings_words});
}

kernels::Findings* DiagonalMarks::findings() const noexcept {
  return reinterpret_cast<kernels::Findings*>(words_.data());
}

std::pair<kernels::Findings, OffsetList> DiagonalMarks::read() const {
  const Device& device = words_.device();
  const Array<int> counts(device, groups_ > 0 ? groups_ + 1 : 0);
  launch(device, kernels::CountMarks{counts.size(), occupied(), counts.data()});
  const Array<Index> starts = running_sums(counts);
  const auto list = [&](Index room, int* offsets) {
    launch(device, kernels::ListMarks{groups_, occupied(), starts.data(), first_offset_, room,
                                      offsets, words_.data() + findings_words});
  };
  const Index room = report_words_ - head_words;
  int* const reported = reinterpret_cast<int*>(words_.data() + head_words);
  list(room, reported);

  std::vector<int> report(report_words_);
  device.state().read_results(report.data(), words_.data(), report.size() * sizeof(int));
  kernels::Findings found;
  std::memcpy(static_cast<void*>(&found), report.data(), sizeof(found));
  Array<int> offsets(device, static_cast<kernels::Word>(report[findings_words]));
  if (offsets.size() > room) {
    list(offsets.size(), offsets.data());
    return {found, OffsetList(std::move(offsets))};
  }
  if (offsets.size() > 0) device.state().copy(offsets.data(), reported, offsets.bytes());
  std::vector<int> known(report.begin() + head_words, report.begin() + head_words + offsets.size());
  return {found, OffsetList(std::move(offsets), std::move(known))};
}

}  // namespace slant::detail
