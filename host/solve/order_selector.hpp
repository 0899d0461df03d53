#pragma once

#include <algorithm>
#include <cstdlib>

namespace slant::detail {

class OrderSelector {
public:
  int choose(int available) const {
    const char* e = std::getenv(wave ? "ORDERK" : "ORDERS");
    return std::min(available, e ? std::atoi(e) : 3);
  }
  void record(int, int, double, double, double) {}
  bool wave = false;
};

}  // namespace slant::detail
