#include "ptx/statement.hpp"

#include <algorithm>

#include "stop.hpp"

namespace slant::simulator {

Statement::Statement(std::string_view source, Symbols& symbols, Program& program)
    : symbols_(symbols), program_(program), source_(source) {
  Lexer lexer(source);
  if (lexer.accept("@")) {
    const bool negated = lexer.accept("!");
    guard_ = predicate(Term{.word = lexer.next(), .negated = negated});
  }
  Lexer words(lexer.next());
  opcode_ = words.until('.');
  for (std::string_view word = words.until('.'); !word.empty(); word = words.until('.')) {
    if (const std::optional<Type> type = parse_type(word)) {
      types_.push_back(*type);
    } else {
      modifiers_.push_back(word);
    }
  }
  operands_ = parse_operands(lexer);
}

Type Statement::type(std::size_t position) const {
  if (position >= types_.size()) throw Unsupported("its type");
  return types_[position];
}

bool Statement::take(std::string_view modifier) {
  return std::erase(modifiers_, modifier) != 0;
}

std::optional<std::size_t> Statement::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view& modifier : modifiers) {
    if (take(modifier)) return &modifier - modifiers.begin();
  }
  return std::nullopt;
}

std::size_t Statement::take_one(std::initializer_list<std::string_view> modifiers) {
  if (const std::optional<std::size_t> position = take_any(modifiers)) return *position;
  throw Unsupported("its mode");
}

void Statement::ignore_starting_with(std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    std::erase_if(modifiers_, [&](std::string_view word) { return word.starts_with(prefix); });
  }
}

void Statement::check_all_modifiers_taken() const {
  if (!modifiers_.empty()) throw Unsupported(text("the modifier .", modifiers_.front()));
}

const Terms& Statement::terms(std::size_t position) const {
  if (position >= operands_.size()) throw Unsupported("too few operands");
  return operands_[position];
}

const Term& Statement::term(std::size_t position, std::size_t element) const {
  if (element >= terms(position).size()) throw Unsupported("too few elements in an operand");
  return terms(position)[element];
}

Operand Statement::value(std::size_t position, Type type, std::size_t element) {
  const Term& value = term(position, element);
  if (value.is_literal()) return symbols_.constant(literal_bits(value, type));
  if (value.word == "_") return symbols_.new_register();
  if (const std::optional<Operand> named = symbols_.find_register(value.word)) return *named;
  return symbols_.constant(symbols_.variable(value.word).address + value.offset);
}

Operand Statement::predicate(std::size_t position, std::size_t element) {
  return predicate(term(position, element));
}

Operand Statement::predicate(const Term& term) {
  if (term.is_literal()) return {.negated = literal_bits(term, {}) == 0};
  if (term.word == "_") return symbols_.new_predicate();
  const std::optional<Operand> named = symbols_.find_register(term.word);
  if (!named) throw Unsupported(text("the name ", term.word));
  return {.index = named->index, .negated = term.negated};
}

Operand Statement::second_result() {
  return terms(0).size() > 1 ? predicate(0, 1) : symbols_.new_predicate();
}

Address Statement::address(std::size_t position) {
  const Term& place = term(position, 0);
  if (place.is_literal() || symbols_.find_register(place.word)) {
    return {value(position), place.offset, std::nullopt};
  }
  const Variable variable = symbols_.variable(place.word);
  return {symbols_.constant(0), static_cast<std::int64_t>(variable.address) + place.offset,
          variable.space};
}

Instruction& Statement::emit(Handler handler, const std::vector<Operand>& operands) {
  Instruction& instruction = program_.code.emplace_back();
  if (operands.size() > instruction.operands.size()) throw Unsupported("too many operands");
  instruction.run = handler;
  instruction.guard = guard_;
  instruction.source = source_;
  std::ranges::copy(operands, instruction.operands.begin());
  return instruction;
}

}  // namespace slant::simulator
