#include "ptx/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <ranges>
#include <utility>

#include "machine/machine.hpp"
#include "stop.hpp"

namespace slant::simulator {
namespace {

void fill_thread_index(const Warp& warp, unsigned axis, Lanes& values) {
  const Extent block = warp.machine().launch().block;
  const unsigned first = warp.index() * warp_size;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    values[lane] = block.coordinate(first + lane, axis);
  }
}

// Fills each lane with `Pattern` shifted left by the lane's number, or with its complement.
template <std::uint64_t Pattern, bool Complement = false>
void fill_lane_mask(const Warp& /*warp*/, unsigned /*axis*/, Lanes& values) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    values[lane] = Complement ? ~(Pattern << lane) : Pattern << lane;
  }
}

constexpr std::pair<std::string_view, decltype(SpecialRegister::fill)> special_registers[] = {
    {"%tid", fill_thread_index},
    {"%ctaid",
     [](const Warp& warp, unsigned axis, Lanes& values) {
       values.fill(warp.machine().launch().grid.coordinate(warp.machine().block(), axis));
     }},
    {"%ntid", [](const Warp& warp, unsigned axis,
                 Lanes& values) { values.fill(warp.machine().launch().block.sides[axis]); }},
    {"%nctaid", [](const Warp& warp, unsigned axis,
                   Lanes& values) { values.fill(warp.machine().launch().grid.sides[axis]); }},
    {"%dynamic_smem_size",
     [](const Warp& warp, unsigned, Lanes& values) {
       values.fill(warp.machine().launch().dynamic_shared_bytes);
     }},
    {"%warpid", [](const Warp& warp, unsigned, Lanes& values) { values.fill(warp.index()); }},
    {"%laneid",
     [](const Warp&, unsigned, Lanes& values) { std::iota(values.begin(), values.end(), 0); }},
    {"%lanemask_eq", fill_lane_mask<1>},
    {"%lanemask_ge", fill_lane_mask<all_lanes>},
    {"%lanemask_gt", fill_lane_mask<all_lanes - 1>},
    {"%lanemask_lt", fill_lane_mask<all_lanes, true>},
    {"%lanemask_le", fill_lane_mask<all_lanes - 1, true>},
    {"WARP_SZ", [](const Warp&, unsigned, Lanes& values) { values.fill(warp_size); }},
};

std::vector<std::byte> initial_bytes(const Declaration& variable) {
  std::vector<std::byte> bytes(variable.bytes);
  Lexer lexer(variable.initializer);
  std::size_t offset = 0;
  for (const Terms& values : parse_operands(lexer)) {
    for (const Term& value : values) {
      if (offset >= bytes.size()) throw Unsupported(text("the initializer of ", variable.name));
      const std::uint64_t bits = literal_bits(value, variable.type);
      std::memcpy(&bytes[offset], &bits, variable.type.bytes);
      offset += variable.type.bytes;
    }
  }
  return bytes;
}

}  // namespace

std::string demangle(std::string_view name) {
  std::string result(name);
  if (!name.starts_with("_Z")) return result;
  if (char* readable = abi::__cxa_demangle(result.c_str(), nullptr, nullptr, nullptr)) {
    result = readable;
    std::free(readable);
  }
  return result;
}

void Symbols::open_scope() {
  const std::size_t local_bytes = scopes_.back().local_bytes;
  scopes_.emplace_back().local_bytes = local_bytes;
}

void Symbols::close_scope() {
  scopes_.pop_back();
}

void Symbols::declare(const Declaration& declaration) {
  Scope& scope = scopes_.back();
  if (declaration.numbered) {
    scope.numbered_registers[declaration.name] = declaration.type;
  } else if (declaration.space == ".reg") {
    scope.registers[declaration.name] = new_register(declaration.type);
  } else if (declaration.space == ".shared") {
    alias(declaration.name, shared_variable(declaration));
  } else {
    // The arguments of a call live in local memory too.
    const std::size_t address = round_up(scope.local_bytes, declaration.alignment);
    scope.local_bytes = address + declaration.bytes;
    program_.local_bytes = std::max(program_.local_bytes, round_up(scope.local_bytes, 4));
    alias(declaration.name, {Space::local, address});
  }
}

void Symbols::declare_kernel_parameter(const Declaration& declaration) {
  const std::size_t offset = round_up(program_.parameter_bytes, declaration.alignment);
  program_.parameters.push_back({offset, declaration.bytes});
  program_.parameter_bytes = offset + declaration.bytes;
  alias(declaration.name, {Space::parameter, offset});
}

void Symbols::alias(std::string_view name, Variable variable) {
  scopes_.back().variables[name] = variable;
}

Operand Symbols::new_register(Type type) {
  return type.kind == Type::predicate ? new_predicate() : new_register();
}

std::optional<Operand> Symbols::find_register(std::string_view name) {
  const std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (const auto known = scope.registers.find(name); known != scope.registers.end()) {
      return known->second;
    }
    const auto numbered = scope.numbered_registers.find(family);
    if (numbered != scope.numbered_registers.end() && family != name) {
      return scope.registers[name] = new_register(numbered->second);
    }
  }
  return find_special_register(name);
}

std::optional<Operand> Symbols::find_special_register(std::string_view name) {
  for (const auto& [family, fill] : special_registers) {
    if (family != name.substr(0, name.find('.'))) continue;
    const unsigned axis = name.ends_with(".z") ? 2 : name.ends_with(".y") ? 1 : 0;
    program_.special_registers.push_back({fill, axis, new_register()});
    return scopes_.front().registers[name] = program_.special_registers.back().destination;
  }
  return std::nullopt;
}

Variable Symbols::variable(std::string_view name) {
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (const auto known = scope.variables.find(name); known != scope.variables.end()) {
      return known->second;
    }
  }
  const auto declared = module_.variables.find(name);
  if (declared == module_.variables.end()) throw Unsupported(text("the name ", name));
  const Declaration& declaration = declared->second;
  return declaration.space == ".shared" ? shared_variable(declaration)
                                        : global_variable(declaration);
}

Variable Symbols::shared_variable(const Declaration& declaration) {
  if (declaration.bytes == 0) return {Space::shared, shared_variable_address(0)};
  const auto [entry, is_new] =
      shared_indices_.try_emplace(declaration.name, program_.shared_variables.size());
  if (is_new) {
    program_.shared_variables.push_back(
        {"shared variable " + demangle(declaration.name), declaration.bytes});
    program_.static_shared_bytes =
        round_up(program_.static_shared_bytes, declaration.alignment) + declaration.bytes;
  }
  return {Space::shared, shared_variable_address(entry->second)};
}

Variable Symbols::global_variable(const Declaration& declaration) {
  if (!module_.addresses.contains(declaration.name)) {
    const std::vector<std::byte> bytes = initial_bytes(declaration);
    Allocation& allocation = memory_.allocate(Allocation::Kind::variable, bytes.size());
    std::ranges::copy(bytes, allocation.data());
    module_.addresses[declaration.name] = allocation.address;
  }
  return {Space::global, module_.addresses[declaration.name]};
}

Operand Symbols::constant(std::uint64_t bits) {
  const auto index = static_cast<std::uint32_t>(program_.constants.size());
  const auto [entry, is_new] =
      constants_.try_emplace(bits, Operand{.index = index, .constant = true});
  if (is_new) program_.constants.emplace_back().fill(bits);
  return entry->second;
}

Operand Symbols::carry() {
  if (!carry_) carry_ = new_register();
  return *carry_;
}

}  // namespace slant::simulator
