// Turns a plain function of one thread's values into a handler for a warp.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "machine/warp.hpp"
#include "ptx/statement.hpp"

namespace slant::simulator {

/// A register's whole content, for operations whose low bits do not depend on the width.
using Word = std::uint64_t;

template <class T>
inline constexpr unsigned bit_count = 8 * sizeof(T);

template <class T>
T from_word(Word word) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(word);
  } else {
    return static_cast<T>(word);
  }
}

/// Extends the sign of a signed integer, as loads and conversions to a wider register must.
template <class T>
Word to_word(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

/// As for_each_lane, but vectorised for a full warp; lanes must not depend on each other.
template <class Body>
void for_independent_lanes(Mask lanes, Body body) {
  if (lanes != all_lanes) return for_each_lane(lanes, body);
#pragma omp simd
  for (std::size_t lane = 0; lane < warp_size; ++lane) body(lane);
}

template <auto Function>
struct Lanewise;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Lanewise<Function> {
  static void run(Warp& warp, const Instruction& instruction, Mask lanes) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      const Word* const inputs[] = {warp.input(instruction.operands[Index + 1]).data()...};
      Word* const output = warp.output(instruction.operands[0]).data();
      for_independent_lanes(lanes, [&](std::size_t lane) {
        output[lane] = to_word(Function(from_word<Arguments>(inputs[Index][lane])...));
      });
    }(std::index_sequence_for<Arguments...>{});
  }
};

/// The handler for `operands[0] = Function(operands[1], ...)`.
template <auto Function>
inline constexpr Handler lanewise = Lanewise<Function>::run;

template <class T>
T identity(T value) {
  return value;
}

/// Emits the handler with the statement's operands as written.
inline void emit_as_written(Statement& statement, Handler handler) {
  std::vector<Operand> operands;
  operands.reserve(statement.operand_count());
  for (std::size_t i = 0; i < statement.operand_count(); ++i) {
    operands.push_back(statement.value(i, statement.type()));
  }
  statement.emit(handler, operands);
}

// These call `choose` with a zero of the C++ type that stands for a PTX type.

template <class Choose>
Handler for_integer(Type type, Choose choose) {
  const bool is_signed = type.kind == Type::signed_integer;
  switch (type.bytes) {
    case 2:
      return is_signed ? choose(std::int16_t{}) : choose(std::uint16_t{});
    case 4:
      return is_signed ? choose(std::int32_t{}) : choose(std::uint32_t{});
    case 8:
      return is_signed ? choose(std::int64_t{}) : choose(std::uint64_t{});
    default:
      throw Unsupported("its type");
  }
}

/// Bytes can be loaded, stored and converted, but have no arithmetic.
template <class Choose>
Handler for_integer_or_byte(Type type, Choose choose) {
  if (type.bytes != 1) return for_integer(type, choose);
  return type.kind == Type::signed_integer ? choose(std::int8_t{}) : choose(std::uint8_t{});
}

template <class Choose>
Handler for_floating(Type type, Choose choose) {
  return type.bytes == 4 ? choose(float{}) : choose(double{});
}

}  // namespace slant::simulator
