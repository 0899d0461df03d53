// Comparisons, selection, and logic on predicates.
#include <cmath>
#include <functional>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"

namespace slant::simulator {
namespace {

// A comparison is the set of outcomes for which it holds.
constexpr unsigned less = 1;
constexpr unsigned equal = 2;
constexpr unsigned greater = 4;
constexpr unsigned unordered = 8;

template <class T>
void compare(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Lanes& left = warp.input(instruction.operands[1]);
  const Lanes& right = warp.input(instruction.operands[2]);
  Mask is_less = 0;
  Mask is_equal = 0;
  Mask is_greater = 0;
  for (unsigned lane = warp_size; lane-- > 0;) {
    const T a = from_word<T>(left[lane]);
    const T b = from_word<T>(right[lane]);
    is_less = 2 * is_less + (a < b);
    is_equal = 2 * is_equal + (a == b);
    if constexpr (std::is_floating_point_v<T>) is_greater = 2 * is_greater + (a > b);
  }
  if constexpr (std::is_integral_v<T>) is_greater = ~(is_less | is_equal);
  const auto counts = [&](unsigned outcome, Mask where) {
    return (instruction.immediate & outcome) != 0 ? where : 0;
  };
  warp.set_predicate(instruction.operands[0], lanes,
                     counts(less, is_less) | counts(equal, is_equal) | counts(greater, is_greater) |
                         counts(unordered, ~(is_less | is_equal | is_greater)));
}

template <class Operation>
void combine(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto& operands = instruction.operands;
  warp.set_predicate(operands[0], lanes,
                     Operation()(warp.predicate(operands[1]), warp.predicate(operands[2])));
}

constexpr Handler combine_and = combine<std::bit_and<>>;
constexpr Handler combine_or = combine<std::bit_or<>>;
constexpr Handler combine_xor = combine<std::bit_xor<>>;

void select(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Lanes& if_true = warp.input(instruction.operands[1]);
  const Lanes& if_false = warp.input(instruction.operands[2]);
  const Mask condition = warp.predicate(instruction.operands[3]);
  Lanes& result = warp.output(instruction.operands[0]);
  for_independent_lanes(lanes & condition, [&](std::size_t i) { result[i] = if_true[i]; });
  for_independent_lanes(lanes & ~condition, [&](std::size_t i) { result[i] = if_false[i]; });
}

Operand negation(Operand predicate) {
  predicate.negated = !predicate.negated;
  return predicate;
}

unsigned take_outcomes(Statement& statement) {
  if (const auto position = statement.take_any({"lo", "ls", "hi", "hs"})) {
    return std::array{less, less | equal, greater, greater | equal}[*position];
  }
  // Listed in the order of their outcome sets, from 1.
  return 1 + statement.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                 "leu", "gtu", "neu", "geu"});
}

void decode_setp(Statement& statement) {
  const Type type = statement.type();
  const auto choose = []<class T>(T) -> Handler { return compare<T>; };
  const Handler handler =
      type.kind == Type::floating ? for_floating(type, choose) : for_integer(type, choose);
  const auto logic = statement.take_any({"and", "or", "xor"});
  const bool plain = !logic && statement.terms(0).size() == 1;
  const Operand outcome = plain ? statement.predicate(0) : statement.symbols().new_predicate();
  statement.emit(handler, {outcome, statement.value(1, type), statement.value(2, type)}).immediate =
      take_outcomes(statement);
  if (plain) return;

  const Handler combiner = std::array{combine_and, combine_or, combine_xor}[logic.value_or(0)];
  const Operand other = logic ? statement.predicate(3) : Operand{};
  statement.emit(combiner, {statement.second_result(), negation(outcome), other});
  statement.emit(combiner, {statement.predicate(0), outcome, other});
}

template <class T>
Word classify(T value) {
  return std::isnan(value) ? 2 : std::isinf(value) ? 1 : 0;
}

void decode_testp(Statement& statement) {
  const Operand kind = statement.symbols().new_register();
  statement.emit(for_floating(statement.type(), []<class T>(T) { return lanewise<classify<T>>; }),
                 {kind, statement.value(1, statement.type())});
  const std::size_t test = statement.take_one({"finite", "infinite", "notanumber", "number"});
  statement.emit(compare<Word>, {statement.predicate(0), kind, statement.symbols().constant(1)})
      .immediate = std::array{less, equal, greater, less | equal}[test];
}

bool decode_logic(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode == "mov" || opcode == "not") {
    const Operand source = statement.predicate(1);
    statement.emit(combine_and,
                   {statement.predicate(0), opcode == "not" ? negation(source) : source, {}});
    return true;
  }
  if (opcode != "and" && opcode != "or" && opcode != "xor") return false;
  const Handler combiner = opcode == "and"  ? combine_and
                           : opcode == "or" ? combine_or
                                            : combine_xor;
  statement.emit(combiner,
                 {statement.predicate(0), statement.predicate(1), statement.predicate(2)});
  return true;
}

}  // namespace

bool decode_predicate(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode == "setp") {
    decode_setp(statement);
  } else if (opcode == "testp") {
    decode_testp(statement);
  } else if (opcode == "selp") {
    statement.emit(select, {statement.value(0), statement.value(1, statement.type()),
                            statement.value(2, statement.type()), statement.predicate(3)});
  } else {
    return statement.has_type(Type::predicate) && decode_logic(statement);
  }
  return true;
}

}  // namespace slant::simulator
