// A weak definition of every call in the toolkit's header. A program that links one that the
// simulator lacks still loads, and stops with the name if it makes the call.
#include "stop.hpp"

#define SLANT_RUNTIME_CALL(name)                    \
  extern "C" [[gnu::weak]] void name() {            \
    slant::simulator::stop("unknown call: " #name); \
  }

#include "runtime_calls.inc"
