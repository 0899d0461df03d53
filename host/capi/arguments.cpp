#include "capi/arguments.hpp"

#include "core/device_state.hpp"

namespace slant::capi {
namespace {

const char* scalar_name(slant_scalar scalar) {
  constexpr std::array names{"SLANT_FLOAT", "SLANT_DOUBLE", "SLANT_COMPLEX_FLOAT",
                             "SLANT_COMPLEX_DOUBLE"};
  return names[static_cast<std::size_t>(scalars.from_c("scalar", scalar))];
}

}  // namespace

void require_scalar(const char* name, slant_scalar scalar, const char* owner,
                    slant_scalar expected) {
  if (scalar == expected) return;
  throw InvalidArgument(fmt::format("the type of {} is {}, but that of {} is {}", name,
                                    scalar_name(scalar), owner, scalar_name(expected)));
}

Location location_of(const Device& device, slant_memory memory) {
  return memories.from_c("memory", memory) == Memory::host ? Location{} : device.location();
}

void check_array(const char* name, const void* data, Index count, std::size_t element_bytes,
                 std::size_t alignment) {
  const auto most = static_cast<Index>(std::numeric_limits<Index>::max() / element_bytes);
  require(count >= 0 && count <= most, "{} cannot have {} elements", name, count);
  if (count > 0) require_pointer(name, data);
  require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0,
          "{} is at {}, but its elements need a multiple of {}", name, data, alignment);
}

IndexView index_array(const char* name, Location location, const void* data, Index count,
                      IndexType type) {
  if (type == IndexType::wide) return array<const std::int64_t>(name, location, data, count);
  return array<const std::int32_t>(name, location, data, count);
}

MultigridOptions multigrid_options(Index size, Index block_size, Index vectors,
                                   const double* near_null) {
  require(vectors >= 0 && vectors <= max_near_null_vectors,
          "the number of near-null vectors is {}; it must be from 0 to {}", vectors,
          max_near_null_vectors);
  const auto given = array<const double>("near_null", {}, near_null, vectors * size);
  return {.block_size = block_size,
          .near_null = std::vector(given.data(), given.data() + given.size())};
}

void copy_bytes(const Device& device, VectorView<const std::byte> from, VectorView<std::byte> to) {
  if (from.size() == 0) return;
  detail::require_on_host_or("the copy's source", from, device);
  detail::require_on_host_or("the copy's target", to, device);
  require(from.data() == to.data() || !detail::overlap(from, to),
          "the copy's source and target overlap; give them separate memory");
  if (from.location() == Location{} || to.location() == Location{}) {
    device.state().transfer(to.data(), from.data(), from.size());
  } else {
    device.state().copy(to.data(), from.data(), from.size());
  }
}

std::filesystem::path path_of(const char* path) {
  require_pointer("path", path);
  return path;
}

}  // namespace slant::capi
