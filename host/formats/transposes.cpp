#include "formats/transposes.hpp"

#include <algorithm>

#include "formats/matrix_state.hpp"

namespace slant::detail {

template <class T>
auto Transposes<T>::transposed_values(const Rearrangement& map, bool conjugated) const -> Array<M> {
  const Array<M> values(a_.device(), a_.nnz());
  Array<M> transposed(a_.device(), a_.nnz());
  a_.storage().export_csr(nullptr, nullptr, values.data());
  map.gather(a_.device(), values.data(), transposed.data(), conjugated);
  return transposed;
}

template <class T>
auto Transposes<T>::make(bool conjugated) const -> Transpose {
  const Device& device = a_.device();
  auto [map, pattern] = [&] {
    const Array<Index> offsets(device, a_.rows() + 1);
    const Array<int> columns(device, a_.nnz());
    if (a_.rows() > 0) a_.storage().export_csr(offsets.data(), columns.data(), nullptr);
    return Rearrangement::sort(
        device, {a_.rows(), a_.cols(), {offsets.data(), true}, {columns.data(), false}}, a_.nnz(),
        true);
  }();
  MatrixOptions options = a_.options();
  options.allow_timing = false;  // No option can pin this choice apart from the matrix's own.
  for (Index& offset : options.varying_diagonals) offset = -offset;
  const Array<M> values = transposed_values(map, conjugated);
  Chosen<M> chosen = a_.chooser()(device, pattern.input(device), values.data(), options);
  return {std::move(map), std::move(chosen.storage), a_.updates()};
}

template <class T>
void Transposes<T>::refresh(Transpose& transpose, bool conjugated) const {
  if (transpose.updates == a_.updates()) return;
  transpose.storage->store_values(transposed_values(transpose.map, conjugated).data());
  transpose.updates = a_.updates();
}

template <class T>
auto Transposes<T>::get(bool conjugated) -> const Storage<M>& {
  std::optional<Transpose>& transpose = made_[conjugated ? 1 : 0];
  if (!transpose || transpose->updates != a_.updates()) {
    a_.device().state().require_no_capture("preparing a transpose (Matrix::prepare)");
  }
  if (!transpose) transpose = make(conjugated);
  refresh(*transpose, conjugated);
  return *transpose->storage;
}

template <class T>
void Transposes<T>::note_capture(const Storage<M>& applied) {
  for (std::optional<Transpose>& transpose : made_) {
    if (transpose && transpose->storage.get() == &applied) transpose->in_graph = true;
  }
}

template <class T>
bool Transposes<T>::any_in_graph() const noexcept {
  return std::ranges::any_of(made_, [](const auto& made) { return made && made->in_graph; });
}

template <class T>
void Transposes<T>::refresh_those_in_graphs() {
  for (const bool conjugated : {false, true}) {
    std::optional<Transpose>& transpose = made_[conjugated ? 1 : 0];
    if (transpose && transpose->in_graph) refresh(*transpose, conjugated);
  }
}

template <class T>
Index Transposes<T>::bytes() const noexcept {
  Index total = 0;
  for (const std::optional<Transpose>& transpose : made_) {
    if (transpose) total += transpose->map.bytes() + transpose->storage->storage_bytes();
  }
  return total;
}

#define SLANT_INSTANTIATE(T) template class Transposes<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
