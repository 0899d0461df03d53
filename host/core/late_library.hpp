#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "slant/error.hpp"

namespace slant::detail {

/// A large library, opened on first use so that slant runs without it. It stays open until the
/// process ends.
class LateLibrary {
public:
  /// Throws `DeviceError` if the file cannot be opened.
  LateLibrary(const char* title, const std::string& file)
      : title_(title), handle_(dlopen(file.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw DeviceError(fmt::format("{} is missing: {}", title, dlerror()));
  }

  template <class Function>
  Function* find(const char* name) const {
    auto* const function = reinterpret_cast<Function*>(dlsym(handle_, name));
    if (function == nullptr) throw DeviceError(fmt::format("{} lacks {}", title_, name));
    return function;
  }

private:
  const char* title_;
  void* handle_;
};

}  // namespace slant::detail

/// The library's function, with the type that its header declares.
#define SLANT_FIND(library, name) (library).find<decltype(name)>(#name)
