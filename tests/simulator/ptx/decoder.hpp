#pragma once

#include <string_view>

#include "machine/program.hpp"
#include "ptx/module.hpp"

namespace slant::simulator {

class Memory;

/// Decodes a kernel and what it calls, and allocates the module's variables that they name. An
/// instruction that is not understood becomes one that stops the program if a thread reaches it.
Program decode_kernel(Module& module, std::string_view name, Memory& memory);

}  // namespace slant::simulator
