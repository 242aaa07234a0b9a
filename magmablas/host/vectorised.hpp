#pragma once

// A copy of a loop for each vector width. Clang cannot clone templates, and the choice among the copies
// would run before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GABBRO_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define GABBRO_VECTORISED
#endif
