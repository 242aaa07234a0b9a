#pragma once

// A copy of a loop for each vector width. Clang cannot clone templates, and the choice among the copies
// would run before ThreadSanitizer has started. With flatten last, GCC 16.2 clones only one instance of a
// template.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GABBRO_VECTORISED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#else
#define GABBRO_VECTORISED
#endif
