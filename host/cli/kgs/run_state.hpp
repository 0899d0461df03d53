// What a run keeps track of beside its simulation, and how a checkpoint's note holds that.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/kgs/diagnostics.hpp"
#include "slant/kgs.hpp"

namespace slant::cli {

struct RunTotals {
  kgs::Invariants first{};
  kgs::Invariants last{};

  /// The largest change beyond what was added: relative or, from a start of zero, absolute.
  kgs::Invariants drift{};
  Index iterations_psi = 0;
  Index iterations_phi = 0;
  Index products_psi = 0;  ///< Inside Chebyshev's polynomials.
  Index products_phi = 0;
  double seconds = 0;
  std::string resolution_warning{};  ///< One line: the first that the run met.
  bool warned_of_time = false;       ///< Since this process began.

  void add_step(const kgs::Invariants& now, const kgs::StepReport& solves);
};

/// The totals at step 0. Throws `InvalidArgument` if the invariants overflow.
RunTotals initial_totals(kgs::Simulation& simulation);

struct RunNote {
  RunTotals totals{};
  DiagnosticsMark diagnostics{};
  bool finished = false;  ///< The final files are those of the checkpoint's step.
  std::string record{};
};

std::string note_text(const RunNote& note);

/// Throws `InvalidArgument`, naming `checkpoint`, for a note that `note_text` did not make.
RunNote parse_note(const std::string& text, const std::filesystem::path& checkpoint);

}  // namespace slant::cli
