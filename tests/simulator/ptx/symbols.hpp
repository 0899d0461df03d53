// Gives each name in a kernel, and in the functions inlined into it, a register or an address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "machine/program.hpp"
#include "ptx/module.hpp"
#include "ptx/syntax.hpp"

namespace slant::simulator {

class Memory;

std::string demangle(std::string_view name);

struct Variable {
  Space space;
  std::uint64_t address;
};

class Symbols {
public:
  Symbols(Program& program, Module& module, Memory& memory)
      : program_(program), module_(module), memory_(memory) {}

  /// An inner declaration hides an outer one, which also keeps a callee's names from its caller's.
  void open_scope();
  void close_scope();
  void declare(const Declaration& declaration);
  void declare_kernel_parameter(const Declaration& declaration);
  void alias(std::string_view name, Variable variable);

  std::optional<Operand> find_register(std::string_view name);
  Variable variable(std::string_view name);

  Operand constant(std::uint64_t bits);
  Operand new_register() { return {.index = program_.registers++}; }
  Operand new_predicate() { return {.index = program_.predicates++}; }
  /// The flag that add.cc writes and addc reads.
  Operand carry();

private:
  struct Scope {
    std::unordered_map<std::string_view, Operand> registers;
    std::unordered_map<std::string_view, Type> numbered_registers;
    std::unordered_map<std::string_view, Variable> variables;
    std::size_t local_bytes = 0;  // In use here, counting the enclosing scopes.
  };

  Operand new_register(Type type);
  std::optional<Operand> find_special_register(std::string_view name);
  Variable shared_variable(const Declaration& declaration);
  Variable global_variable(const Declaration& declaration);

  Program& program_;
  Module& module_;
  Memory& memory_;
  std::vector<Scope> scopes_{1};
  std::unordered_map<std::uint64_t, Operand> constants_;
  std::unordered_map<std::string_view, std::size_t> shared_indices_;
  std::optional<Operand> carry_;
};

}  // namespace slant::simulator
