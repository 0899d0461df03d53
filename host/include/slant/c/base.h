/* The part of <slant/slant.h> for statuses and types of data. */
#ifndef SLANT_C_BASE_H
#define SLANT_C_BASE_H

#include <stddef.h>
#include <stdint.h>

#define SLANT_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and version ---- */

typedef int32_t slant_status;
enum {
  SLANT_OK = 0,
  SLANT_ERROR_INVALID_ARGUMENT = 1,
  SLANT_ERROR_PARSE = 2,  /* A Matrix Market file's contents. */
  SLANT_ERROR_FILE = 3,   /* The system could not open, read or write it. */
  SLANT_ERROR_DEVICE = 4, /* No such device, or a CUDA call failed. */
  SLANT_ERROR_OUT_OF_MEMORY = 5,
  SLANT_ERROR_NUMERICAL = 6, /* A NaN, or a failed solve that no report tells of. */
  SLANT_ERROR_CALLBACK = 7,  /* The caller's operator or allocator failed. */
  SLANT_ERROR_INTERNAL = 8
};

/* Why this thread's last failed call failed, or "". It lasts until the thread's next failure. */
SLANT_C_API const char* slant_last_error(void);

/* "SLANT_OK", and so on. Never NULL. */
SLANT_C_API const char* slant_status_name(slant_status status);

/* That of the library that is running, such as "0.2.0". */
SLANT_C_API const char* slant_version(void);

/* ---- Types of data ---- */

/* A complex element is its real part and then its imaginary part, as in C99, C++ and CUDA. */
typedef int32_t slant_scalar;
enum { SLANT_FLOAT = 100, SLANT_DOUBLE, SLANT_COMPLEX_FLOAT, SLANT_COMPLEX_DOUBLE };

typedef int32_t slant_index_type;
enum { SLANT_INT32 = 200, SLANT_INT64 };

/* Where a pointer points. On a CPU device the two are the same. */
typedef int32_t slant_memory;
enum { SLANT_ON_HOST = 300, SLANT_ON_DEVICE };

/* A coefficient of any scalar type. With real data, `imag` must be 0. */
typedef struct slant_number {
  double real;
  double imag;
} slant_number;

static inline slant_number slant_complex(double real, double imag) {
  const slant_number number = {real, imag};
  return number;
}

static inline slant_number slant_real(double real) {
  return slant_complex(real, 0);
}

#ifdef __cplusplus
}
#endif

#endif
