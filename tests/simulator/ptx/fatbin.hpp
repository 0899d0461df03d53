// Reads the container in which nvcc embeds one translation unit's device code.
#pragma once

#include <optional>
#include <string_view>

namespace slant::simulator {

struct Fatbin {
  std::string_view ptx;
  std::string_view cubin;  ///< The machine code for an H100; empty if there is none.
};

/// Takes what a program passes to __cudaRegisterFatBinary. Stops if it holds no readable PTX.
Fatbin read_fatbin(const void* wrapper);

/// The registers that ptxas gave each thread of a kernel. PTX does not say.
std::optional<unsigned> registers_per_thread(std::string_view cubin, std::string_view kernel);

}  // namespace slant::simulator
