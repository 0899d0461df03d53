#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <thread>

#include "standard.hpp"
