#pragma once

#include <stdexcept>

#include "slant/types.hpp"

namespace slant {

/// The base of every exception that slant throws. A failed call leaves its objects usable.
class SLANT_API Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Bad arrays, options, sizes or devices.
class SLANT_API InvalidArgument : public Error {
public:
  using Error::Error;
};

/// No such device, or a CUDA call failed.
class SLANT_API DeviceError : public Error {
public:
  using Error::Error;
};

class SLANT_API OutOfMemory : public Error {
public:
  using Error::Error;
};

/// A computation cannot go on: a NaN, or a solve that failed inside a time step.
class SLANT_API NumericalError : public Error {
public:
  using Error::Error;
};

}  // namespace slant
