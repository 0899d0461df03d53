// Each family of instructions is one file, holding both its semantics and its decoding.
#pragma once

#include <string_view>
#include <vector>

#include "ptx/statement.hpp"

namespace slant::simulator {

// Each emits the statement and returns true, or returns false if it belongs to another family.
bool decode_memory(Statement& statement);
bool decode_predicate(Statement& statement);
bool decode_move(Statement& statement);
bool decode_floating(Statement& statement);
bool decode_integer(Statement& statement);
bool decode_bits(Statement& statement);
bool decode_collective(Statement& statement);
bool decode_system(Statement& statement);

/// A call to a function that the driver provides, such as vprintf.
void decode_system_call(Statement& statement, std::string_view name,
                        const std::vector<Variable>& arguments,
                        const std::vector<Variable>& results);

inline void decode_instruction(Statement& statement) {
  if (!(decode_memory(statement) || decode_predicate(statement) || decode_move(statement) ||
        decode_floating(statement) || decode_integer(statement) || decode_bits(statement) ||
        decode_collective(statement) || decode_system(statement))) {
    throw Unsupported("its opcode");
  }
  statement.check_all_modifiers_taken();
}

}  // namespace slant::simulator
