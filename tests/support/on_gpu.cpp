// slant-on-gpu SIMULATOR COMMAND [ARG ...]
// Runs COMMAND as it is if a GPU answers, else under SIMULATOR. Asking when the tests run, not when
// they are configured, keeps a build tree valid on another machine.
#include <unistd.h>

#include <cstdio>

#include "slant/device.hpp"

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: slant-on-gpu SIMULATOR COMMAND [ARG ...]\n", stderr);
    return 2;
  }
  char** command = argv + (slant::Device::cuda_count() > 0 ? 2 : 1);
  execvp(command[0], command);
  std::perror(command[0]);
  return 127;
}
