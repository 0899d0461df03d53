#pragma once

#include <span>

#include "formats/csr_storage.hpp"
#include "formats/diagonal_storage.hpp"

namespace slant::detail {

/// The most that a remainder of this many entries holds.
Index most_remainder_bytes(Index rows, Index cols, Index strays, Index value_bytes,
                           DeviceKind device);

/// A diagonal format, and beside it a remainder: CSR over the rows that have other entries.
template <class M>
class SplitStorage final : public Storage<M> {
public:
  using typename Storage<M>::ComplexM;

  /// The entries on `kept_offsets`, which rise, go to a `DiagonalStorage` of the last two
  /// arguments.
  SplitStorage(const Device& device, const CsrInput& csr, const M* values,
               std::span<const int> kept_offsets, const MatrixOptions& options,
               Index max_slots = std::numeric_limits<Index>::max());

  Format format() const noexcept override { return kept_.format(); }
  Index storage_bytes() const noexcept override;
  Index most_bytes() const override {
    return storage_bytes() - kept_.storage_bytes() + kept_.most_bytes();
  }
  Index streamed_bytes() const noexcept override;
  StorageParts<M> parts() const noexcept override;
  UpdateReport store_values(const M* values) override;
  UpdateReport store_main_diagonal(const M* diagonal) override;
  void export_csr(Index* offsets, int* columns, M* values) const override;
  void multiply_own(const Axpby<M>& product) const override;
  void multiply_complex(const Axpby<ComplexM>& product) const override;
  const DiagonalStorage<M>* diagonal_part() const noexcept override { return &kept_; }

private:
  struct Halves;

  static Halves split(const Device& device, const CsrInput& csr, const M* values,
                      std::span<const int> kept_offsets);
  SplitStorage(const Device& device, Halves halves, const MatrixOptions& options, Index max_slots);

  kernels::Gaps gaps() const noexcept { return {kept_before_.size(), kept_before_.data()}; }

  Device device_;
  bool keeps_main_diagonal_;
  Array<int> stray_rows_;
  Array<Index> kept_before_;
  DiagonalStorage<M> kept_;
  CsrStorage<M> strays_;
};

}  // namespace slant::detail
