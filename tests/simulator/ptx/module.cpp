#include "ptx/module.hpp"

#include <utility>

#include "stop.hpp"

namespace slant::simulator {
namespace {

std::vector<Declaration> parse_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    parameters.push_back(parse_declaration(lexer));
  }
  return parameters;
}

void parse_function(Lexer& lexer, Module& module) {
  Function function;
  function.results = parse_parameters(lexer);
  const std::string_view name = lexer.next();
  function.parameters = parse_parameters(lexer);
  for (std::string_view token = lexer.next(); token != "{"; token = lexer.next()) {
    if (token == ";" || token.empty()) return;  // A prototype.
    if (token == ".maxntid" || token == ".reqntid") {
      function.max_threads = lexer.integer();
      while (lexer.accept(",")) function.max_threads *= lexer.integer();
    }
  }
  function.body = lexer.braced_text();
  module.functions[name] = std::move(function);
}

}  // namespace

Module::Module(std::string_view ptx) {
  Lexer lexer(ptx);
  for (std::string_view token = lexer.peek(); !token.empty(); token = lexer.peek()) {
    if (token == ".global" || token == ".const" || token == ".shared") {
      for (const Declaration& variable : parse_declaration_statement(lexer)) {
        variables[variable.name] = variable;
      }
      continue;
    }
    lexer.next();
    if (token == ".entry" || token == ".func") {
      parse_function(lexer, *this);
    } else if (token == ".version" || token == ".target" || token == ".address_size" ||
               token == ".file") {
      lexer.until('\n');
    } else if (token == ".section") {
      lexer.until('{');
      lexer.braced_text();
    } else if (token == ".pragma") {
      lexer.until(';');
    } else if (token != ".visible" && token != ".extern" && token != ".weak") {
      throw Unsupported(text("the directive ", token));
    }
  }
}

}  // namespace slant::simulator
