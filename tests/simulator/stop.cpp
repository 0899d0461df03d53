#include "stop.hpp"

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace slant::simulator {

void append(std::string& message, Hex number) {
  std::array<char, 16> digits{};
  message += "0x";
  message.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number.value, 16).ptr);
}

void stop(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "slant-sim: %s\n", message.c_str());
  std::abort();
}

}  // namespace slant::simulator
