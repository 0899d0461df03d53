// Writes the indices of an exported matrix in the width that the caller asks for.
#pragma once

#include "capi/arguments.hpp"
#include "slant/csr.hpp"

namespace slant::capi {

/// A caller's array of indices, checked and still to be written.
class IndexTarget {
public:
  IndexTarget(const char* name, const Device& device, Location location, void* data, Index count,
              IndexType type);

  /// Takes as many indices, of either width, on the device.
  void write(const IndexView& from) const;

private:
  Device device_;
  VectorView<std::byte> bytes_;
  bool wide_;
};

}  // namespace slant::capi
