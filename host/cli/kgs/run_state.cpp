#include "cli/kgs/run_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "slant/error.hpp"

namespace slant::cli {
namespace {

constexpr std::string_view note_tag = "slant-kgs-run";
constexpr int note_version = 1;

double drift_between(double from, double to) {
  return std::abs(from == 0 ? to : (to - from) / from);
}

/// The note's numbers, in their order.
void for_each_number(auto& note, auto visit) {
  for (auto* invariants : {&note.totals.first, &note.totals.last, &note.totals.drift}) {
    visit(invariants->mass);
    visit(invariants->energy);
  }
  visit(note.totals.iterations_psi);
  visit(note.totals.iterations_phi);
  visit(note.totals.products_psi);
  visit(note.totals.products_phi);
  visit(note.totals.seconds);
  visit(note.diagnostics.bytes);
  visit(note.diagnostics.checksum);
  visit(note.finished);
}

}  // namespace

void RunTotals::add_step(const kgs::Invariants& now, const kgs::StepReport& solves) {
  last = now;
  drift.mass = std::max(drift.mass, drift_between(first.mass, now.mass - now.mass_added));
  drift.energy = std::max(drift.energy, drift_between(first.energy, now.energy - now.energy_added));
  iterations_psi += solves.psi.iterations;
  iterations_phi += solves.phi.iterations;
  products_psi += solves.polynomial_products_psi;
  products_phi += solves.polynomial_products_phi;
}

RunTotals initial_totals(kgs::Simulation& simulation) {
  const kgs::Invariants first = simulation.invariants();
  if (!std::isfinite(first.mass) || !std::isfinite(first.energy)) {
    throw InvalidArgument(fmt::format(
        "the initial mass is {} and the energy {}, but both must be finite; scale down the fields "
        "or the coefficients",
        first.mass, first.energy));
  }
  return {.first = first, .last = first};
}

std::string note_text(const RunNote& note) {
  std::string text = fmt::format("{} {}", note_tag, note_version);
  for_each_number(note, [&](auto number) { text += fmt::format(" {}", +number); });
  return fmt::format("{}\n{}\n{}", text, note.totals.resolution_warning, note.record);
}

RunNote parse_note(const std::string& text, const std::filesystem::path& checkpoint) {
  std::istringstream words(text);
  std::string tag;
  int version = 0;
  RunNote note;
  words >> tag >> version;
  if (tag == note_tag && version != note_version) {
    throw InvalidArgument(
        fmt::format("{}: the run's state has format version {}, but this slant reads only {}",
                    checkpoint.string(), version, note_version));
  }
  for_each_number(note, [&](auto& number) { words >> number; });
  std::getline(words.ignore(), note.totals.resolution_warning);
  std::getline(words, note.record, '\0');
  if (tag != note_tag || !words) {
    throw InvalidArgument(checkpoint.string() +
                          ": another program wrote this checkpoint, so it has no run's state");
  }
  return note;
}

}  // namespace slant::cli
