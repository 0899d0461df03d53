// How a stand-in holds its caller to the vendor's documentation.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <stdexcept>
#include <unordered_map>

#include "simulator/control.hpp"

namespace slant::stand_ins {

/// A rule of the real library that the caller broke, or a feature that the stand-in lacks.
inline void require(bool kept, const char* rule) {
  if (!kept) throw std::invalid_argument(rule);
}

/// Runs a library function's body. A broken rule is printed, and `refusal` returned.
template <class Status, class Body>
Status checked_call(const char* function, Status refusal, const Body& body) noexcept {
  try {
    body();
    return Status{};
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stand-in for %s: %s\n", function, error.what());
    return refusal;
  }
}

/// Device elements, for the host. The simulator stops the program if they are not allocated.
template <class T>
std::span<T> device_array(const void* pointer, std::int64_t count) {
  if (count == 0) return {};
  require(pointer != nullptr, "an array is null");
  // CUDA's complex types, like its real ones, are aligned to their size.
  require(reinterpret_cast<std::uintptr_t>(pointer) % sizeof(T) == 0,
          "an array must be aligned to the size of its elements");
  const auto size = static_cast<std::size_t>(count);
  return {static_cast<T*>(simulator::host_view(pointer, size * sizeof(T))), size};
}

template <class T>
T host_scalar(const void* pointer) {
  require(pointer != nullptr, "a scalar is null");
  return *static_cast<const T*>(pointer);
}

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

/// The live handles or descriptors of one type.
template <class T>
class Registry {
public:
  void create(T** result, T object) {
    require(result != nullptr, "the place for the result is null");
    auto owned = std::make_unique<T>(std::move(object));
    *result = owned.get();
    objects_.emplace(*result, std::move(owned));
  }

  T& operator[](const T* object) const {
    const auto found = objects_.find(object);
    require(found != objects_.end(), "a handle or descriptor was never created, or is destroyed");
    return *found->second;
  }

  void destroy(const T* object) { objects_.erase(&(*this)[object]); }

private:
  std::unordered_map<const T*, std::unique_ptr<T>> objects_;
};

}  // namespace slant::stand_ins
