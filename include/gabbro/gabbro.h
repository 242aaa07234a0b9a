/// What Gabbro adds to MAGMA's interface. Valid C and C++.
#ifndef GABBRO_GABBRO_H
#define GABBRO_GABBRO_H

#include "../magma_v2.h"

/// "cuda" or "host"; NULL if the library could not start, and gabbro_last_error says why.
GABBRO_API const char* gabbro_backend_name(void);

/// The cause of this thread's last negative status, or "". Valid until the thread's next call of the library.
GABBRO_API const char* gabbro_last_error(void);

/// How many panels of this thread's last factorisation ran on the CPU and on the device.
GABBRO_API void gabbro_last_panels(magma_int_t* on_cpu, magma_int_t* on_device);

/// The arithmetic of single-precision factorisations.
typedef enum GABBRO_ANY_INT {
  /// Large ones update on FP16 tensor cores, with FP32's accuracy.
  GabbroMathDefault = 0,
  /// FP32 throughout.
  GabbroMathStrict = 1
} gabbro_math_t;

/// Replaces GABBRO_MATH for the calls that start later, on every thread. Returns 0, or a negative status.
GABBRO_API magma_int_t gabbro_set_math(gabbro_math_t math);
GABBRO_API gabbro_math_t gabbro_get_math(void);

/// Starts to record the steps of this thread's calls.
GABBRO_API void gabbro_timeline_start(void);

/// Stops recording and writes a JSON trace that Perfetto and Chrome open. Returns 0 or a MAGMA_ERR_ code.
GABBRO_API magma_int_t gabbro_timeline_write(const char* path);

#endif
