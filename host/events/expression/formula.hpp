#pragma once

#include "events/expression/node.hpp"

namespace slant {

/// A text in postfix order. Its arithmetic on numbers alone has been done.
struct detail::FormulaProgram {
  struct Instruction {
    expression::Operation operation = expression::Operation::operand;
    std::size_t position = 0;
    expression::Coefficient coefficient = 1;  ///< Of the last input.
    std::size_t name = 0;
  };

  std::vector<Instruction> instructions;
  std::vector<std::string> names;
  std::optional<std::size_t> first_imaginary;
};

namespace expression {

using Program = detail::FormulaProgram;

Program parse(std::string_view text);

/// Puts in each name's place what `find` gives for it, which is null for a name that it lacks.
NodePointer substitute(const Program& program, const ScalarRange& range,
                       const std::function<NodePointer(const std::string&)>& find);

}  // namespace expression
}  // namespace slant
