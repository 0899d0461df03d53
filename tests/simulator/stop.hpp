// How the simulator words a finding and ends the program.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace slant::simulator {

struct Hex {
  std::uint64_t value;
};

void append(std::string& message, Hex number);

inline void append(std::string& message, std::string_view words) {
  message += words;
}

void append(std::string& message, std::integral auto number) {
  message += std::to_string(number);
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string text(const Parts&... parts) {
  std::string message;
  (append(message, parts), ...);
  return message;
}

/// Prints the message and aborts, so that no caller can swallow it and a debugger stops there.
[[noreturn]] void stop(const std::string& message);

}  // namespace slant::simulator
