// What `slant-bench accuracy --search` found. Each run of the suite checks their errors.
#include <fmt/core.h>

#include "accuracy/pick.hpp"
#include "slant/error.hpp"

namespace slant::bench::accuracy {
namespace {

struct Kept {
  std::string_view problem;
  double target;
  Method method;
  Pick pick;  ///< Grid, order in time, steps, order in space, tolerance, ...
};

std::vector<Kept> kept_picks() {
  return {
      {"plane", 1e-03, Method::slant, {{16, 16}, 6, 10, 8, 0.00034}},
      {"plane", 1e-04, Method::slant, {{12, 16}, 4, 32, 10, 1.8e-06}},
      {"plane", 1e-05, Method::slant, {{16, 16}, 6, 20, 14, 2.7e-07}},
      {"plane", 1e-06, Method::slant, {{16, 16}, 6, 34, 14, 6e-08}},
      {"plane", 1e-07, Method::slant, {{18, 18}, 6, 45, 16, 1.4e-09}},
      {"plane", 1e-08, Method::slant, {{20, 24}, 6, 63, 16, 1e-10}},
      {"soliton", 1e-03, Method::slant, {{108}, 4, 5, 8, 0.0001}},
      {"soliton", 1e-04, Method::slant, {{128}, 4, 9, 10, 1.5e-05}},
      {"soliton", 1e-05, Method::slant, {{160}, 4, 14, 12, 1.1e-06}},
      {"soliton", 1e-06, Method::slant, {{192}, 4, 26, 12, 2.1e-08}},
      {"soliton", 1e-07, Method::slant, {{284}, 4, 40, 12, 1.2e-08}},
      {"soliton", 1e-08, Method::slant, {{256}, 6, 26, 16, 6.6e-10}},
      {"cnoidal", 1e-03, Method::slant, {{18, 30}, 4, 5, 12, 0.00094}},
      {"cnoidal", 1e-04, Method::slant, {{27, 48}, 4, 7, 10, 7.5e-05}},
      {"cnoidal", 1e-05, Method::slant, {{28, 48}, 6, 8, 14, 1.3e-05}},
      {"cnoidal", 1e-06, Method::slant, {{35, 64}, 4, 22, 14, 7.5e-07}},
      {"cnoidal", 1e-07, Method::slant, {{45, 70}, 4, 36, 16, 1.4e-08}},
      {"cnoidal", 1e-08, Method::slant, {{60, 112}, 4, 67, 16, 7.8e-10}},
      {"collision", 1e-03, Method::slant, {{64, 52}, 4, 36, 12, 1.5e-05}},
      {"collision", 1e-04, Method::slant, {{80, 63}, 4, 66, 12, 7e-07}},
      {"collision", 1e-05, Method::slant, {{80, 72}, 4, 120, 16, 1e-07}},
      {"collision", 1e-06, Method::slant, {{100, 90}, 6, 90, 16, 2e-08}},
      {"collision", 1e-07, Method::slant, {{120, 108}, 6, 136, 16, 1.5e-09}},
      {"collision", 1e-08, Method::slant, {{140, 126}, 6, 206, 16, 8e-11}},
      {"collision", 1e-05, Method::released, {{560, 420}, 2, 3900, 4, 1e-09}},
      {"collision", 1e-05, Method::split_step, {{64, 64}, 4, 22}},
      {"collision-3d", 1e-05, Method::slant, {{88, 72, 72}, 4, 130, 16, 1e-07}},
      {"collision-3d", 1e-05, Method::split_step, {{54, 54, 54}, 4, 20}},
      {"barrier", 1e-04, Method::slant, {{480, 63}, 4, 140, 14, 1e-06}},
      {"barrier", 1e-04, Method::split_step, {{384, 48}, 4, 700}},
      {"wall", 1e-04, Method::slant, {{320, 64}, 4, 161, 12, 3e-07}},
      {"wall", 1e-04, Method::split_step, {{210, 50}, 4, 500}},
      {"triangle", 1e-04, Method::slant, {{255, 255}, 4, 160, 6, 1e-06}},
      {"triangle", 1e-04, Method::penalty, {{256, 256}, 4, 1600, 0, 0, {}, 0.17, 0}},
      {"triangle", 1e-04, Method::split_step, {{128, 128}, 4, 32}},
  };
}

}  // namespace

Pick kept_pick(std::string_view problem, double target, Method method) {
  for (const Kept& kept : kept_picks()) {
    if (kept.problem == problem && kept.target == target && kept.method == method) return kept.pick;
  }
  throw Error(fmt::format("no settings are kept for {} at {}", problem, target));
}

}  // namespace slant::bench::accuracy
