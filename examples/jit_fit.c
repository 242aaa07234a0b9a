/* Fits a parabola to each of many sets of points, with a solver that is generated at run time and linked
 * into the kernel by nvJitLink. Without a GPU it stops after linking. */
#include <cuda_runtime_api.h>
#include <gabbro/jit.h>
#include <math.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { kSets = 1024, kPoints = 8 };

/* Eight lanes take a set: each has one point, and so one row of the system. */
static const char kKernel[] =
    "extern \"C\" __global__ void fit(double* heights, int* info) {\n"
    "  extern __shared__ double room[];\n"
    "  const int set = (blockIdx.x * blockDim.x + threadIdx.x) / 8, x = threadIdx.x % 8;\n"
    "  double* const a = room + threadIdx.x / 8 * 27;\n"
    "  a[x] = 1, a[8 + x] = x, a[16 + x] = x * x;\n"
    "  const int zero = least_squares(a, a + 24, heights + 8 * set);\n"
    "  if (x == 0) info[set] = zero;\n"
    "}\n";

static void fail(const char* what) {
  fprintf(stderr, "Failed: %s\n%s\n", what, gabbro_jit_last_error());
  exit(1);
}

/* Compiles the kernel and links the solver into it. The caller frees the result. */
static void* machine_code(gabbro_jit_solver* solver, int architecture) {
  char option[32];
  char source[1024];
  snprintf(option, sizeof option, "-arch=sm_%d", architecture);
  snprintf(source, sizeof source, "%s%s", gabbro_jit_declaration(solver), kKernel);
  nvrtcProgram program;
  size_t bytes = 0;
  REQUIRE(nvrtcCreateProgram(&program, source, "fit.cu", 0, NULL, NULL) == NVRTC_SUCCESS);
  REQUIRE(nvrtcCompileProgram(program, 3, (const char*[]){option, "-dlto", "-rdc=true"}) == NVRTC_SUCCESS);
  REQUIRE(nvrtcGetLTOIRSize(program, &bytes) == NVRTC_SUCCESS);
  char* const kernel = malloc(bytes);
  REQUIRE(kernel != NULL && nvrtcGetLTOIR(program, kernel) == NVRTC_SUCCESS);
  nvrtcDestroyProgram(&program);

  nvJitLinkHandle linker;
  REQUIRE(nvJitLinkCreate(&linker, 2, (const char*[]){option, "-lto"}) == NVJITLINK_SUCCESS);
  REQUIRE(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, kernel, bytes, "fit") == NVJITLINK_SUCCESS);
  const void* const generated = gabbro_jit_lto_ir(solver, &bytes);
  REQUIRE(generated != NULL);
  REQUIRE(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, generated, bytes, "solver") == NVJITLINK_SUCCESS);
  REQUIRE(nvJitLinkComplete(linker) == NVJITLINK_SUCCESS);
  REQUIRE(nvJitLinkGetLinkedCubinSize(linker, &bytes) == NVJITLINK_SUCCESS);
  void* const cubin = malloc(bytes);
  REQUIRE(cubin != NULL && nvJitLinkGetLinkedCubin(linker, cubin) == NVJITLINK_SUCCESS);
  nvJitLinkDestroy(&linker);
  free(kernel);
  printf("Linked %s for sm_%d: %zu bytes\n", gabbro_jit_symbol(solver), architecture, bytes);
  return cubin;
}

/* Set k lies on k + 2 x - x^2. Returns the largest error of a coefficient. */
static double run(const void* cubin, int block_size) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  REQUIRE(cudaLibraryLoadData(&library, cubin, NULL, NULL, 0, NULL, NULL, 0) == cudaSuccess);
  REQUIRE(cudaLibraryGetKernel(&kernel, library, "fit") == cudaSuccess);
  double (*heights)[kPoints];
  int* info;
  REQUIRE(cudaMallocHost((void**)&heights, kSets * sizeof *heights) == cudaSuccess);
  REQUIRE(cudaMallocHost((void**)&info, kSets * sizeof *info) == cudaSuccess);
  for (int k = 0; k < kSets; ++k) {
    for (int x = 0; x < kPoints; ++x) heights[k][x] = k + 2 * x - x * x;
  }
  const dim3 grid = {kSets * kPoints / block_size, 1, 1};
  const dim3 block = {block_size, 1, 1};
  const size_t shared_bytes = (size_t)(block_size / kPoints) * 27 * sizeof(double);
  REQUIRE(cudaLaunchKernel(kernel, grid, block, (void*[]){(void*)&heights, (void*)&info}, shared_bytes,
                           NULL) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  double worst = 0;
  for (int k = 0; k < kSets; ++k) {
    const double error = fabs(heights[k][0] - k) + fabs(heights[k][1] - 2) + fabs(heights[k][2] + 1);
    REQUIRE(info[k] == 0 && !isnan(error));
    if (error > worst) worst = error;
  }
  cudaFreeHost(heights);
  cudaFreeHost(info);
  cudaLibraryUnload(library);
  return worst;
}

int main(void) {
  struct cudaDeviceProp gpu;
  const int has_gpu = cudaGetDeviceProperties(&gpu, 0) == cudaSuccess;
  const int architecture = has_gpu ? 10 * gpu.major + gpu.minor : 90;
  char description[128];
  snprintf(description, sizeof description,
           "function=gels type=d m=8 n=3 execution=warp threads=8 symbol=least_squares architecture=%d",
           architecture);
  gabbro_jit_solver* const solver = gabbro_jit_create(description);
  REQUIRE(solver != NULL);
  void* const cubin = machine_code(solver, architecture);
  const double error = has_gpu ? run(cubin, gabbro_jit_block_size(solver)) : 0;
  if (has_gpu) printf("%d fits, largest error %.1e\n", kSets, error);
  free(cubin);
  gabbro_jit_destroy(solver);
  return error < 1e-10 ? 0 : 1;
}
