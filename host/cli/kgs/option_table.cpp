#include "cli/kgs/option_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "cli/kgs/drive.hpp"
#include "cli/names.hpp"
#include "cli/option_values.hpp"
#include "slant/error.hpp"

namespace slant::cli {
namespace {

using OptionalText = std::optional<std::string>;

constexpr Names<bool FrameFormats::*, 3> frame_format_names{{
    {"npy", &FrameFormats::npy},
    {"vtk", &FrameFormats::vtk},
    {"png", &FrameFormats::png},
}};

constexpr Names<int, 3> dimension_names{{{"1", 1}, {"2", 2}, {"3", 3}}};

constexpr Names<int, 8> order_names{
    {{"2", 2}, {"4", 4}, {"6", 6}, {"8", 8}, {"10", 10}, {"12", 12}, {"14", 14}, {"16", 16}}};
static_assert(order_names.back().second == kgs::max_order);

constexpr Names<int, 3> time_order_names{{{"2", 2}, {"4", 4}, {"6", 6}}};

FrameFormats parse_frame_formats(std::string_view text) {
  FrameFormats formats{false, false, false};
  for (const std::string_view word : split(text, ',')) {
    formats.*parse_choice(frame_format_names, word) = true;
  }
  return formats;
}

std::string frame_formats_text(const FrameFormats& formats) {
  std::vector<std::string_view> words;
  for (const auto& [name, chosen] : frame_format_names) {
    if (formats.*chosen) words.push_back(name);
  }
  return fmt::to_string(fmt::join(words, ","));
}

std::vector<kgs::Interval> parse_box(std::string_view text) {
  const char* const expected =
      "expected LOW:HIGH for all axes or for each, such as -10:10 or -20:20,-5:5";
  std::vector<kgs::Interval> box;
  for (const std::string_view side : split(text, ',')) {
    const std::vector<std::string_view> ends = split(side, ':');
    if (ends.size() != 2) throw InvalidArgument(expected);
    box.push_back({parse_finite(ends[0]), parse_finite(ends[1])});
    if (box.back().low >= box.back().high) {
      throw InvalidArgument(fmt::format("expected LOW below HIGH in {}", side));
    }
  }
  return box;
}

OptionalText box_text(const std::vector<kgs::Interval>& box) {
  if (box.empty()) return {};
  std::vector<std::string> sides;
  sides.reserve(box.size());
  for (const auto [low, high] : box) sides.push_back(fmt::format("{}:{}", low, high));
  return fmt::to_string(fmt::join(sides, ","));
}

// The library would take a length of 0 as one to choose.
std::vector<Index> parse_axis_points(std::string_view text) {
  std::vector<Index> grid = parse_grid(text);
  if (std::ranges::min(grid) >= fewest_axis_points) return grid;
  throw InvalidArgument(
      fmt::format("expected at least {} points on each axis", fewest_axis_points));
}

double parse_not_negative(std::string_view text) {
  const double value = parse_finite(text);
  if (value < 0) throw InvalidArgument("expected a number, 0 or more");
  return value;
}

std::string parse_formula(std::string_view text) {
  std::string formula(text);
  parse_time_function(formula);
  return formula;
}

int parse_resolutions(std::string_view text) {
  constexpr int most = 16;  // More would take the smallest grid past the largest.
  const int count = parse_limit(text);
  if (count < 2 || count > most) {
    throw InvalidArgument(fmt::format("expected from 2 to {} resolutions", most));
  }
  return count;
}

OptionalText unrecorded(const Settings& /*settings*/) {
  return {};
}

template <class T>
T& field_of(Settings& settings, T Settings::* member) {
  return settings.*member;
}
template <class T>
T& field_of(Settings& settings, T kgs::Options::* member) {
  return settings.options.*member;
}
double& field_of(Settings& settings, double kgs::Coefficients::* member) {
  return settings.options.coefficients.*member;
}

/// An option whose text `parse` turns into a member of the settings, and `print` turns back.
KgsOption member_option(const char* name, ValueKind kind, std::string placeholder, const char* help,
                        auto member, auto parse, auto print) {
  return {
      name,
      kind,
      std::move(placeholder),
      help,
      [=](Settings& settings, std::string_view text) { field_of(settings, member) = parse(text); },
      [=](Settings settings) -> OptionalText { return print(field_of(settings, member)); }};
}

template <class T, class Owner>
KgsOption number_option(const char* name, T Owner::* member, T (*parse)(std::string_view),
                        const char* help) {
  constexpr bool whole = std::is_integral_v<T>;
  return member_option(name, whole ? ValueKind::integer : ValueKind::number, whole ? "N" : "X",
                       help, member, parse, [](T value) { return fmt::format("{}", value); });
}

template <class T, std::size_t N>
KgsOption choice_option(const char* name, auto member, const Names<T, N>& names, const char* help) {
  return member_option(
      name, std::is_integral_v<T> ? ValueKind::integer : ValueKind::word, choices_of(names), help,
      member, [&names](std::string_view text) { return parse_choice(names, text); },
      [&names](T value) { return std::string(name_of(names, value)); });
}

/// For a member that is 0 or empty until it is named or chosen.
template <class T, class Owner>
KgsOption unless_unset(T Owner::* member, KgsOption option) {
  option.write = [member, write = std::move(option.write)](Settings settings) {
    return field_of(settings, member) == T{} ? std::nullopt : write(settings);
  };
  return option;
}

KgsOption not_recorded(KgsOption option) {
  option.write = unrecorded;
  return option;
}

KgsOption path_option(const char* name, const char* placeholder, OptionalPath Settings::* member,
                      const char* help) {
  return member_option(
      name, ValueKind::path, placeholder, help, member, parse_path,
      [](const OptionalPath& path) { return path ? OptionalText(*path) : std::nullopt; });
}

KgsOption checksum_option(const std::string& input) {
  return {input + "-checksum",
          ValueKind::checksum,
          "",
          "",
          [input](Settings& settings, std::string_view text) { settings.checksums[input] = text; },
          [input](const Settings& settings) {
            const auto found = settings.checksums.find(input);
            return found == settings.checksums.end() ? std::nullopt : OptionalText(found->second);
          }};
}

KgsOption flag_option(const char* name, bool Settings::* member, const char* help) {
  const auto read = [member](Settings& settings, std::string_view text) {
    settings.*member = text == "true";
  };
  return {name, ValueKind::flag, "", help, read, unrecorded};
}

KgsOption steps_option() {
  return {"steps",
          ValueKind::integer,
          "N",
          "Steps to take",
          [](Settings& settings, std::string_view text) {
            settings.steps = parse_count(text);
            settings.t_end.reset();
          },
          [](const Settings& settings) {
            return settings.t_end ? std::nullopt : OptionalText(std::to_string(settings.steps));
          }};
}

/// `frames` and `output-every` stand in each other's place.
KgsOption frame_option(const char* name, Index Settings::* member, const char* help) {
  KgsOption option = number_option(name, member, parse_count, help);
  option.read = [member](Settings& settings, std::string_view text) {
    settings.frames = settings.output_every = 0;
    settings.*member = parse_count(text);
  };
  return option;
}

KgsOption time_step_option(const char* name, bool subdivided, const char* help) {
  const auto parse = [=](std::string_view text) {
    const double length = parse_positive(text);
    return subdivided ? kgs::TimeStep::subdivided(length) : kgs::TimeStep(length);
  };
  return member_option(name, ValueKind::number, "X", help, &kgs::Options::dt, parse,
                       [=](kgs::TimeStep dt) -> OptionalText {
                         if (dt.is_subdivided() != subdivided) return {};
                         return fmt::format("{}", dt.length());
                       });
}

KgsOption end_time_option() {
  return member_option("t-end", ValueKind::number, "T",
                       "End there instead; dt is shortened if T is no multiple of it",
                       &Settings::t_end, parse_not_negative, [](std::optional<double> time) {
                         return time ? OptionalText(fmt::format("{}", *time)) : std::nullopt;
                       });
}

std::vector<KgsOption> make_kgs_options() {
  using kgs::Coefficients;
  using kgs::Options;
  return {
      choice_option("problem", &Options::problem, problem_names,
                    "Initial data; custom comes from the files below"),
      path_option("psi0", "FILE", &Settings::psi0, "Initial psi, as .npy indexed [ix(, iy(, iz))]"),
      path_option("phi0", "FILE", &Settings::phi0, "Initial phi"),
      path_option("phi-t0", "FILE", &Settings::phi_t0,
                  "Initial time derivative of phi. Of these three, one left out is zero"),
      path_option("potential", "FILE", &Settings::potential,
                  "The external potential V; it absorbs where its imaginary part is negative"),
      path_option("drive", "FILE", &Settings::drive, "V1, for a potential V + f(t) V1"),
      unless_unset(
          &Settings::drive_function,
          member_option("drive-function", ValueKind::word, "FORMULA", "That f, such as 'sin(2*t)'",
                        &Settings::drive_function, parse_formula, std::identity{})),
      path_option("mask", "FILE", &Settings::mask,
                  "The domain, as .npy or PNG; the fields are zero where it is 0 or dark"),
      number_option("a", &Coefficients::a, parse_finite, "Dispersion of psi"),
      number_option("g", &Coefficients::g, parse_finite, "Coupling"),
      number_option("c", &Coefficients::c, parse_finite, "Wave speed of phi"),
      number_option("m", &Coefficients::m, parse_finite, "Mass of phi"),
      number_option("epsilon", &Coefficients::epsilon, parse_positive,
                    "The nonrelativistic scaling"),
      number_option("psi-damping", &Coefficients::psi_damping, parse_not_negative, "The rate nu"),
      number_option("phi-damping", &Coefficients::phi_damping, parse_not_negative,
                    "The rate gamma"),
      member_option("absorb", ValueKind::number, "WIDTH",
                    "A layer that absorbs both fields at both ends of every axis",
                    &Options::absorbing_layer, parse_not_negative,
                    [](double width) { return fmt::format("{}", width); }),
      unless_unset(&Options::grid,
                   member_option("grid", ValueKind::grid, "NX[xNY[xNZ]]",
                                 "Points on each axis (default: the input files', or chosen)",
                                 &Options::grid, parse_axis_points, grid_name)),
      not_recorded(choice_option("dimensions", &Settings::dimensions, dimension_names,
                                 "Of a grid that is chosen (default 2)")),
      member_option("box", ValueKind::box, "LOW:HIGH[,...]",
                    "For all axes or for each, such as -20:20,-5:5 (default -10:10, or an exact "
                    "problem's own)",
                    &Options::box, parse_box, box_text),
      choice_option("boundary", &Options::boundary, boundary_names, "Boundary condition"),
      unless_unset(&Options::accuracy,
                   number_option("accuracy", &Options::accuracy, parse_positive,
                                 "A relative error to hold until --t-end (default 4). Trial runs "
                                 "choose what is not named")),
      unless_unset(&Options::order, choice_option("order", &Options::order, order_names,
                                                  "Order in space (default: chosen)")),
      unless_unset(&Options::time_order,
                   choice_option("time-order", &Options::time_order, time_order_names,
                                 "Order in time (default: chosen; 2 with --dt and no --accuracy)")),
      time_step_option("dt", false, "Take steps of this length, each in one piece"),
      time_step_option("outer-dt", true,
                       "Or steps of this length, each divided as the problem needs"),
      steps_option(),
      end_time_option(),
      unless_unset(&Options::tolerance,
                   number_option("tol", &Options::tolerance, parse_positive,
                                 "Relative residual of each solve (default 1e-10, or chosen for "
                                 "--accuracy)")),
      number_option("max-iter", &Options::max_iterations, parse_limit,
                    "Most iterations of each solve"),
      choice_option("solver", &Options::solver, solver_names, "Linear solver"),
      choice_option("precond", &Options::preconditioner, kgs_preconditioner_names,
                    "Preconditioner of both solves"),
      choice_option("format", &Options::format, format_names, "Matrix storage"),
      choice_option("device", &Settings::device, device_names,
                    "Where to run; auto takes a GPU if one answers"),
      path_option("out", "DIR", &Settings::out,
                  "Write the options, diagnostics, final fields, a picture and a checkpoint there"),
      not_recorded(frame_option("frames", &Settings::frames,
                                "Write a frame at the start, and N more at equal intervals")),
      frame_option("output-every", &Settings::output_every,
                   "Or write a frame every N steps; 0 for none"),
      member_option("output-formats", ValueKind::words, "LIST", "The files of a frame",
                    &Settings::output_formats, parse_frame_formats, frame_formats_text),
      number_option("checkpoint-every", &Settings::checkpoint_every, parse_count,
                    "Write a checkpoint every N steps; 0 for as often as 3% of the time allows"),
      checksum_option("psi0"),
      checksum_option("phi0"),
      checksum_option("phi-t0"),
      checksum_option("potential"),
      checksum_option("drive"),
      checksum_option("mask"),
      flag_option("overwrite", &Settings::overwrite,
                  "Replace an earlier run in DIR, once this one is finished"),
      {"resume", ValueKind::path, "DIR",
       "Finish the run in DIR, or extend it to --steps or --t-end",
       [](Settings& settings, std::string_view text) { settings.resume = parse_path(text); },
       unrecorded},
      {"refine", ValueKind::integer, "N", "Run N resolutions and print the observed orders",
       [](Settings& settings, std::string_view text) { settings.refine = parse_resolutions(text); },
       unrecorded},
      not_recorded(
          choice_option("vary", &Settings::vary, vary_names,
                        "What those refine: the spacing, the step, or both (the default)")),
      flag_option("dry-run", &Settings::dry_run,
                  "Check the options, and print the memory and disk space needed"),
      flag_option("json", &Settings::json, "Print one JSON document instead of a table"),
  };
}

}  // namespace

const std::vector<KgsOption>& kgs_options() {
  static const std::vector<KgsOption> options = make_kgs_options();
  return options;
}

const KgsOption* find_kgs_option(std::string_view name) {
  const auto found = std::ranges::find(kgs_options(), name, &KgsOption::name);
  return found == kgs_options().end() ? nullptr : &*found;
}

const GivenOption* find_given(const GivenOptions& given, std::string_view name) {
  const GivenOption* last = nullptr;
  for (const GivenOption& option : given) {
    if (option.name == name) last = &option;
  }
  return last;
}

Settings with_options(Settings settings, const GivenOptions& given) {
  for (const GivenOption& option : given) {
    try {
      find_kgs_option(option.name)->read(settings, option.text);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{} '{}': {}", option.label(), option.text, error.what()));
    }
  }
  return settings;
}

}  // namespace slant::cli
