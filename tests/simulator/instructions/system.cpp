// Traps, sleeps, and the functions behind assert and printf.
#include <cstdio>
#include <cstring>

#include "instructions/families.hpp"
#include "instructions/lanewise.hpp"
#include "machine/access.hpp"
#include "stop.hpp"

namespace slant::simulator {
namespace {

// One thread's view of memory, for the calls that follow pointers.
struct Thread {
  std::byte* locate(Space space, Word address, std::uint8_t bytes) const {
    Pointers pointers;
    resolve(warp, {.space = space, .bytes = bytes}, Lanes{}, static_cast<std::int64_t>(address),
            lane_bit(lane), pointers);
    return pointers[lane];
  }

  template <class T>
  T read(Word address, Space space = Space::generic) const {
    T value;
    std::memcpy(&value, locate(space, address, sizeof(T)), sizeof(T));
    return value;
  }

  template <class T>
  T argument(std::size_t position) const {
    return read<T>(warp.input(call.operands[position])[lane], Space::local);
  }

  std::string string_at(Word address) const {
    std::string characters;
    while (const char next = read<char>(address++)) characters += next;
    return characters;
  }

  Warp& warp;
  const Instruction& call;
  unsigned lane;
};

void trap(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
  warp.fault(first_lane(lanes), "the kernel trapped");
}

void fail_assertion(Warp& warp, const Instruction& call, Mask lanes) {
  const Thread thread{warp, call, first_lane(lanes)};
  warp.fault(thread.lane,
             text("assertion failed: ", thread.string_at(thread.argument<Word>(0)), ", at ",
                  thread.string_at(thread.argument<Word>(1)), ":", thread.argument<unsigned>(2)));
}

// Returns the number of values printed, as the device's printf does.
int print_for(const Thread& thread) {
  const std::string format = thread.string_at(thread.argument<Word>(0));
  Word cursor = thread.argument<Word>(1);
  int values = 0;
  const auto next = [&]<class T>(T) {
    ++values;
    cursor = round_up(cursor, sizeof(T)) + sizeof(T);
    return thread.read<T>(cursor - sizeof(T));
  };
  for (std::size_t start = 0; start < format.size(); ++start) {
    const std::size_t end = format.find_first_of("%diuoxXcpsaAeEfFgG", start + 1);
    if (format[start] != '%' || end == std::string::npos) {
      std::putchar(format[start]);
      continue;
    }
    const std::string field = format.substr(start, end - start + 1);
    if (field.find_first_of("*nL") != std::string::npos) {
      thread.warp.fault(thread.lane, text("unknown printf format ", field));
    }
    if (field.back() == '%') {
      std::putchar('%');
    } else if (field.back() == 's') {
      std::printf(field.c_str(), thread.string_at(next(Word{})).c_str());
    } else if (field.find_first_of("aAeEfFgG") != std::string::npos) {
      std::printf(field.c_str(), next(double{}));
    } else if (field.find_first_of("lzp") != std::string::npos) {
      std::printf(field.c_str(), next(Word{}));
    } else {
      std::printf(field.c_str(), next(int{}));
    }
    start = end;
  }
  return values;
}

void print(Warp& warp, const Instruction& call, Mask lanes) {
  for_each_lane(lanes, [&](unsigned lane) {
    const Thread thread{warp, call, lane};
    const int values = print_for(thread);
    const Word result = warp.input(call.operands[2])[lane];
    std::memcpy(thread.locate(Space::local, result, sizeof(values)), &values, sizeof(values));
  });
}

}  // namespace

bool decode_system(Statement& statement) {
  if (statement.opcode() == "trap") {
    statement.emit(trap);
    return true;
  }
  // There is no time to sleep through.
  return statement.opcode() == "nanosleep";
}

// The operands are the local addresses of the arguments, and then of the results.
void decode_system_call(Statement& statement, std::string_view name,
                        const std::vector<Variable>& arguments,
                        const std::vector<Variable>& results) {
  if (name != "vprintf" && name != "__assertfail") throw Unsupported(text("a call to ", name));
  std::vector<Operand> operands;
  for (const auto& variables : {arguments, results}) {
    for (const Variable& variable : variables) {
      operands.push_back(statement.symbols().constant(variable.address));
    }
  }
  statement.emit(name == "vprintf" ? print : fail_assertion, operands);
}

}  // namespace slant::simulator
