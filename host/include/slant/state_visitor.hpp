#pragma once

#include <cstddef>
#include <string>

namespace slant {

/// Is shown all that an object needs to go on with the same bits. One that reads the values saves
/// the object; one that writes them restores it, and leaves as they are the numbers that it lacks.
class StateVisitor {
public:
  virtual ~StateVisitor() = default;

  virtual void number(const std::string& name, double& value) = 0;

  /// A value that is restored must lie from `least` to `most`.
  virtual void integer(const std::string& name, int& value, int least, int most) = 0;

  /// Memory on the object's device.
  virtual void array(const std::string& name, void* data, std::size_t bytes) = 0;
};

}  // namespace slant
