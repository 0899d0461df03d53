// Integer arithmetic.
#include <algorithm>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"

namespace slant::simulator {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Unsigned128 = unsigned __int128;

Word add(Word a, Word b) {
  return a + b;
}

Word subtract(Word a, Word b) {
  return a - b;
}

Word negate(Word a) {
  return -a;
}

Word multiply_add(Word a, Word b, Word c) {
  return a * b + c;
}

template <class T>
Word multiply_wide_add(T a, T b, Word c) {
  return to_word(a) * to_word(b) + c;
}

template <class T>
Word multiply_high_add(T a, T b, Word c) {
  using Wide = std::conditional_t<std::is_signed_v<T>, Int128, Unsigned128>;
  return static_cast<Word>(Wide{a} * Wide{b} >> bit_count<T>) + c;
}

// Division by zero gives an unspecified value on a GPU, and neither it nor overflow traps.
template <class T>
Word divide(T a, T b) {
  if (b == 0) return ~Word{0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -to_word(a);
  return to_word(a / b);
}

template <class T>
Word remainder(T a, T b) {
  return to_word(a) - divide(a, b) * to_word(b);
}

template <class T>
Word absolute(T a) {
  return a > 0 || std::is_unsigned_v<T> ? to_word(a) : -to_word(a);
}

template <class T>
T minimum(T a, T b) {
  return std::min(a, b);
}

template <class T>
T maximum(T a, T b) {
  return std::max(a, b);
}

// The sum or difference of the low bits, with the carry or borrow in bit 0 of `Part` 1.
template <class Bits, bool Subtract, unsigned Part>
Word chained(Bits a, Bits b, Word carry) {
  const Unsigned128 second = Unsigned128{b} + (carry & 1);
  return static_cast<Word>((Subtract ? a - second : a + second) >> (Part * bit_count<Bits>));
}

template <bool Subtract, unsigned Part>
Handler chained_handler(Type type) {
  return type.bytes == 4 ? lanewise<chained<std::uint32_t, Subtract, Part>>
                         : lanewise<chained<std::uint64_t, Subtract, Part>>;
}

// One link of a multi-word sum: add.cc, addc, subc.cc, madc and their kin.
template <bool Subtract>
void emit_chained(Statement& statement, Operand a, Operand b, bool carry_out) {
  Symbols& symbols = statement.symbols();
  const bool carry_in = statement.opcode().ends_with('c');
  const Operand carry = symbols.new_register();
  statement.emit(lanewise<identity<Word>>,
                 {carry, carry_in ? symbols.carry() : symbols.constant(0)});
  if (carry_out) {
    statement.emit(chained_handler<Subtract, 1>(statement.type()), {symbols.carry(), a, b, carry});
  }
  statement.emit(chained_handler<Subtract, 0>(statement.type()), {statement.value(0), a, b, carry});
}

template <bool Subtract>
void decode_sum(Statement& statement) {
  const bool carry_out = statement.take("cc");
  if (carry_out || statement.opcode().ends_with('c')) {
    emit_chained<Subtract>(statement, statement.value(1), statement.value(2), carry_out);
  } else {
    emit_as_written(statement, Subtract ? lanewise<subtract> : lanewise<add>);
  }
}

void decode_product(Statement& statement) {
  const std::size_t part = statement.take_one({"lo", "wide", "hi"});
  const Handler handler = for_integer(statement.type(), [&]<class T>(T) {
    return std::array{lanewise<multiply_add>, lanewise<multiply_wide_add<T>>,
                      lanewise<multiply_high_add<T>>}[part];
  });
  const Operand a = statement.value(1);
  const Operand b = statement.value(2);
  const Operand zero = statement.symbols().constant(0);
  const bool carry_out = statement.take("cc");
  if (carry_out || statement.opcode() == "madc") {
    const Operand product = statement.symbols().new_register();
    statement.emit(handler, {product, a, b, zero});
    emit_chained<false>(statement, product, statement.value(3), carry_out);
  } else {
    const Operand addend = statement.opcode() == "mul" ? zero : statement.value(3);
    statement.emit(handler, {statement.value(0), a, b, addend});
  }
}

template <class T>
Handler plain_handler(std::string_view opcode) {
  if (opcode == "div") return lanewise<divide<T>>;
  if (opcode == "rem") return lanewise<remainder<T>>;
  if (opcode == "abs") return lanewise<absolute<T>>;
  if (opcode == "min") return lanewise<minimum<T>>;
  if (opcode == "max") return lanewise<maximum<T>>;
  if (opcode == "neg") return lanewise<negate>;
  return nullptr;
}

}  // namespace

bool decode_integer(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (!statement.has_type(Type::signed_integer) && !statement.has_type(Type::unsigned_integer)) {
    return false;
  }
  if (opcode == "add" || opcode == "addc") {
    decode_sum<false>(statement);
  } else if (opcode == "sub" || opcode == "subc") {
    decode_sum<true>(statement);
  } else if (opcode == "mul" || opcode == "mad" || opcode == "madc") {
    decode_product(statement);
  } else {
    const Handler handler =
        for_integer(statement.type(), [&]<class T>(T) { return plain_handler<T>(opcode); });
    if (handler == nullptr) return false;
    emit_as_written(statement, handler);
  }
  return true;
}

}  // namespace slant::simulator
