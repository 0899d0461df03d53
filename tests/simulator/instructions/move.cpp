// Moves, packing, and conversions between integer widths and address spaces.
#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"

namespace slant::simulator {
namespace {

// `immediate` is the width of an element in bits; the packed value is the first operand.
template <unsigned Elements>
void pack(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto width = static_cast<unsigned>(instruction.immediate);
  Lanes packed{};
  for (unsigned i = 0; i < Elements; ++i) {
    const Lanes& element = warp.input(instruction.operands[i + 1]);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      packed[lane] |= (element[lane] & ((Word{1} << width) - 1)) << (i * width);
    }
  }
  Lanes& result = warp.output(instruction.operands[0]);
  for_independent_lanes(lanes, [&](std::size_t lane) { result[lane] = packed[lane]; });
}

template <unsigned Elements>
void unpack(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto width = static_cast<unsigned>(instruction.immediate);
  const Lanes packed = warp.input(instruction.operands[0]);
  for (unsigned i = 0; i < Elements; ++i) {
    Lanes& element = warp.output(instruction.operands[i + 1]);
    for_independent_lanes(lanes,
                          [&](std::size_t lane) { element[lane] = packed[lane] >> (i * width); });
  }
}

Word to_generic(std::uint32_t address, Word window) {
  return window + address;
}

void decode_mov(Statement& statement) {
  const bool packs = statement.terms(1).size() > 1;
  const std::size_t vector = packs ? 1 : 0;
  const std::size_t elements = statement.terms(vector).size();
  if (elements == 1) return emit_as_written(statement, lanewise<identity<Word>>);

  std::vector<Operand> operands{statement.value(1 - vector)};
  for (std::size_t i = 0; i < elements; ++i) operands.push_back(statement.value(vector, {}, i));
  const Handler of_two = packs ? pack<2> : unpack<2>;
  const Handler of_four = packs ? pack<4> : unpack<4>;
  statement.emit(elements == 2 ? of_two : of_four, operands).immediate =
      static_cast<std::int64_t>(std::size_t{8} * statement.type().bytes / elements);
}

// An address in a window is its low 32 bits, which is all that an access to that space reads.
void decode_cvta(Statement& statement) {
  constexpr std::array spaces = {Space::global, Space::constant, Space::shared, Space::local,
                                 Space::parameter};
  const std::uint64_t window =
      generic_window(spaces[statement.take_one({"global", "const", "shared", "local", "param"})]);
  const bool from_generic = statement.take("to");
  if (window == 0) {
    emit_as_written(statement, lanewise<identity<Word>>);
  } else if (from_generic) {
    emit_as_written(statement, lanewise<identity<std::uint32_t>>);
  } else {
    statement.emit(lanewise<to_generic>,
                   {statement.value(0), statement.value(1), statement.symbols().constant(window)});
  }
}

}  // namespace

bool decode_move(Statement& statement) {
  const std::string_view opcode = statement.opcode();
  if (opcode == "mov") {
    decode_mov(statement);
  } else if (opcode == "cvta") {
    decode_cvta(statement);
  } else if (opcode == "cvt" && statement.type(0).kind != Type::floating &&
             statement.type(1).kind != Type::floating) {
    // Widening extends the source; narrowing truncates, and extends that to the register.
    const Type narrower = statement.type(statement.type(1).bytes < statement.type(0).bytes ? 1 : 0);
    emit_as_written(
        statement, for_integer_or_byte(narrower, []<class T>(T) { return lanewise<identity<T>>; }));
  } else {
    return false;
  }
  return true;
}

}  // namespace slant::simulator
