// One PTX instruction on its way to becoming one or more machine instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "machine/program.hpp"
#include "ptx/symbols.hpp"
#include "ptx/syntax.hpp"

namespace slant::simulator {

struct Address {
  Operand base;
  std::int64_t offset = 0;
  std::optional<Space> space;  ///< Known where the address names a variable.
};

/// Whatever is asked for and is not there throws Unsupported.
class Statement {
public:
  Statement(std::string_view source, Symbols& symbols, Program& program);

  std::string_view opcode() const { return opcode_; }
  bool has_type(Type::Kind kind) const { return !types_.empty() && types_.front().kind == kind; }
  Type type(std::size_t position = 0) const;

  /// Whether the modifier is present. One that nobody takes makes the instruction unknown.
  bool take(std::string_view modifier);
  /// The position in `modifiers` of the one that is present.
  std::optional<std::size_t> take_any(std::initializer_list<std::string_view> modifiers);
  std::size_t take_one(std::initializer_list<std::string_view> modifiers);
  void ignore_starting_with(std::initializer_list<std::string_view> prefixes);
  void check_all_modifiers_taken() const;

  std::size_t operand_count() const { return operands_.size(); }
  const Terms& terms(std::size_t position) const;
  /// A register or literal; `element` picks from `{a, b}` or `a|b`.
  Operand value(std::size_t position, Type type = {}, std::size_t element = 0);
  Operand predicate(std::size_t position, std::size_t element = 0);
  /// The predicate of a `d|p` result; a scratch one if there is none.
  Operand second_result();
  Address address(std::size_t position);
  Symbols& symbols() { return symbols_; }

  /// Appends an instruction under this statement's guard.
  Instruction& emit(Handler handler, const std::vector<Operand>& operands = {});
  Operand guard() const { return guard_; }

private:
  const Term& term(std::size_t position, std::size_t element) const;
  Operand predicate(const Term& term);

  Symbols& symbols_;
  Program& program_;
  std::string_view source_;
  Operand guard_;
  std::string_view opcode_;
  std::vector<Type> types_;
  std::vector<std::string_view> modifiers_;
  std::vector<Terms> operands_;
};

}  // namespace slant::simulator
