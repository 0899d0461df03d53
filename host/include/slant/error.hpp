#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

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

/// A file's contents are wrong. The message is "FILE:LINE: cause".
class SLANT_API ParseError : public InvalidArgument {
public:
  ParseError(const std::string& file, Index line, const std::string& cause)
      : InvalidArgument(file + ':' + std::to_string(line) + ": " + cause), line_(line) {}

  /// From 1.
  Index line() const noexcept { return line_; }

private:
  Index line_;
};

/// The system could not open, read or write a file.
class SLANT_API FileError : public Error {
public:
  FileError(const std::string& message, std::error_code code) : Error(message), code_(code) {}

  std::error_code code() const noexcept { return code_; }

private:
  std::error_code code_;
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
