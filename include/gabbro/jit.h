/// The in-kernel solvers for code generators: describe one, and get it as LTO-IR or as source. This is the
/// library gabbro_jit, which needs NVRTC, and neither the rest of Gabbro nor a GPU.
///
/// Any thread may make any call. What a solver returns stays valid until it is destroyed.
#ifndef GABBRO_JIT_H
#define GABBRO_JIT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct gabbro_jit_solver gabbro_jit_solver;

/// Takes fields that are separated by spaces, such as "function=gesv type=d n=16 execution=warp". Returns
/// null if one is wrong or missing. It compiles nothing.
gabbro_jit_solver* gabbro_jit_create(const char* description);
/// Null is allowed.
void gabbro_jit_destroy(gabbro_jit_solver* solver);

/// Why this thread's last failed call did. For a description it starts with the field's name.
const char* gabbro_jit_last_error(void);
/// The values of the field `function`, separated by spaces.
const char* gabbro_jit_functions(void);

/// The device function's name, which has C linkage.
const char* gabbro_jit_symbol(const gabbro_jit_solver* solver);
/// Its declaration, for the kernel that calls it. It returns LAPACK's info.
const char* gabbro_jit_declaration(const gabbro_jit_solver* solver);
/// The size of its argument `work`; 0 if it has none.
size_t gabbro_jit_workspace_bytes(const gabbro_jit_solver* solver);
/// How many neighbouring threads make each call together.
int gabbro_jit_team_size(const gabbro_jit_solver* solver);
/// The threads of a block: required for execution=block, and otherwise a suggestion.
int gabbro_jit_block_size(const gabbro_jit_solver* solver);

/// CUDA C++17 that defines the function, and needs no header under NVRTC. Several can be joined.
const char* gabbro_jit_source(const gabbro_jit_solver* solver);
/// The same as LTO-IR for nvJitLink, which the first call compiles. Returns null if that fails.
const void* gabbro_jit_lto_ir(gabbro_jit_solver* solver, size_t* bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
