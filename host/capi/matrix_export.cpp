#include "capi/matrix_export.hpp"

#include "formats/offsets.hpp"

namespace slant::capi {

IndexTarget::IndexTarget(const char* name, const Device& device, Location location, void* data,
                         Index count, IndexType type)
    : device_(device), wide_(type == IndexType::wide) {
  detail::require_on_host_or(name, index_array(name, location, data, count, type), device);
  bytes_ = {location, static_cast<std::byte*>(data), count * (wide_ ? 8 : 4)};
}

void IndexTarget::write(const IndexView& from) const {
  const detail::Array<std::byte> converted(device_, bytes_.size());
  detail::launch(device_, kernels::CopyIndices{
                              from.size(), {from.data(), from.wide()}, {converted.data(), wide_}});
  copy_bytes(device_, {device_, converted.data(), converted.size()}, bytes_);
}

}  // namespace slant::capi
