#pragma once

#include <complex>

#define SLANT_FOR_SCALARS(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)
