// Generated solvers. Each is compiled and linked into a kernel, which needs no GPU. With one it also runs,
// beside the same call written with the headers.

#include <cuda_runtime_api.h>
#include <gabbro/jit.h>
#include <gtest/gtest.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace {

struct Case {
  const char* function;
  char type;
  const char* fields;
  /// The generated function's arguments, and what it must do, in the terms of kernel_around.
  const char* arguments;
  const char* with_headers;
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.function << ' ' << each.fields; }

// Every operand starts as a matrix of order 5 with a dominant diagonal.
// clang-format off
constexpr auto kCases = std::to_array<Case>({
  {"copy", 'z', "m=3 n=4 layout_b=row ldb=runtime execution=block threads=64", "a, b, 6",
   "copy(team, M(a, 3, 4), row_major(b, 3, 4, 6))"},
  {"laswp", 's', "n=5 nrhs=2 undo=true execution=warp", "pivots, b", "laswp(team, pivots, M(b, 5, 2), true)"},
  {"trsm", 'c', "m=2 n=5 side=right uplo=upper diag=unit trans=adjoint execution=warp threads=8", "a, b",
   "trsm(team, unit_upper(M(a, 5, 5)), adjoint(M(b, 2, 5)))"},
  {"getrf", 'd', "m=4 n=5 lda=7 execution=block threads=64", "a, pivots",
   "info = getrf(team, column_major(a, 4, 5, 7), pivots)"},
  {"getrs", 'c', "n=5 trans=transpose pivoting=none execution=warp", "a, b",
   "getrs(team, M(a, 5, 5), kNoPivoting, M(b, 5, 1), Op::kTranspose)"},
  {"gesv", 'd', "n=5 nrhs=3 layout_a=row execution=thread", "a, pivots, b",
   "info = gesv(team, row_major(a, 5, 5), pivots, M(b, 5, 3))"},
  {"potrf", 's', "n=5 lda=6 execution=warp", "a", "info = potrf(team, lower(column_major(a, 5, 5, 6)))"},
  {"potrs", 'd', "n=5 execution=block threads=96", "a, b", "potrs(team, lower(M(a, 5, 5)), M(b, 5, 1))"},
  {"posv", 'z', "n=5 uplo=upper execution=block", "a, b", "info = posv(team, upper(M(a, 5, 5)), M(b, 5, 1))"},
  {"gtsv", 'd', "n=5 nrhs=2 execution=thread", "a, c, tau, b", "info = gtsv(team, a, c, tau, M(b, 5, 2))"},
  {"larfg", 'z', "n=5 execution=warp", "a, tau", "column(tau, 1).set(0, 0, larfg(team, column(a, 5)))"},
  {"larf", 'c', "m=5 n=2 trans=adjoint execution=block threads=64", "a, tau + 1, c",
   "larf(team, column(a, 5), conjugated(column(tau, 2)).get(1, 0), M(c, 5, 2))"},
  {"geqrf", 'd', "m=5 n=3 execution=block threads=64", "a, tau", "geqrf(team, M(a, 5, 3), tau)"},
  {"gelqf", 'c', "m=3 n=5 execution=warp threads=4", "a, tau", "gelqf(team, M(a, 3, 5), tau)"},
  {"unmqr", 'z', "m=2 n=5 k=3 side=right execution=warp", "a, tau, c",
   "unmqr(team, M(a, 5, 3), tau, adjoint(M(c, 2, 5)), Op::kAdjoint)"},
  {"unmlq", 'c', "m=2 n=5 k=3 side=right trans=transpose execution=thread", "a, tau, c",
   "unmlq(team, M(a, 3, 5), tau, transposed(M(c, 2, 5)))"},
  {"ungqr", 's', "m=5 n=4 k=2 execution=thread", "a, tau", "ungqr(team, M(a, 5, 4), tau, 2)"},
  {"unglq", 'z', "m=3 n=5 execution=warp", "a, tau", "unglq(team, M(a, 3, 5), tau, 3)"},
  {"gels", 'd', "m=5 n=3 nrhs=2 trans=transpose execution=warp", "a, tau, b",
   "info = gels(team, transposed(M(a, 5, 3)), tau, M(b, 5, 2))"},
  {"modified_lu", 'd', "m=5 n=3 execution=block", "a, tau", "modified_lu(team, M(a, 5, 3), tau)"},
  {"htev", 'c', "n=5 job=multiply execution=warp", "d, e, a, (R*)work",
   "info = htev(team, Vectors::kMultiply, d, e, M(a, 5, 5), (R*)work)"},
  {"heev", 'd', "n=5 job=overwrite uplo=upper execution=block threads=64", "a, d, work",
   "info = heev(team, Vectors::kOverwrite, upper(M(a, 5, 5)), d, work)"},
  {"hegst", 'z', "n=5 itype=2 execution=warp", "a, b, work",
   "hegst(team, 2, lower(M(a, 5, 5)), lower(M(b, 5, 5)), work)"},
  {"hegv", 's', "n=5 execution=warp threads=8", "a, b, d, work",
   "info = hegv(team, 1, Vectors::kNone, lower(M(a, 5, 5)), lower(M(b, 5, 5)), d, work)"},
  {"bdsvd", 'd', "n=5 jobvt=all execution=thread", "d, e, b, work",
   "info = bdsvd(team, Vectors::kNone, Vectors::kAll, d, e, M(a, 5, 5), M(b, 5, 5), work)"},
  {"gesvd", 'c', "m=3 n=5 jobu=some jobvt=all execution=warp", "a, d, b, c, work",
   "info = gesvd(team, Vectors::kSome, Vectors::kAll, M(a, 3, 5), d, M(b, 3, 3), M(c, 5, 5), work)"}});
// clang-format on

/// a, b, c, tau, d, e and the workspace each have this many entries of T.
constexpr int kEntries = 64;
constexpr int kOperands = 7;

struct Integers {
  std::array<int, 5> pivots{3, 5, 3, 5, 5};
  int info = -7;
};

using Solver = std::unique_ptr<gabbro_jit_solver, decltype(&gabbro_jit_destroy)>;
Solver create(const std::string& description) {
  return {gabbro_jit_create(description.c_str()), gabbro_jit_destroy};
}

bool is_single(char type) { return type == 's' || type == 'c'; }
int parts_of(char type) { return type == 'c' || type == 'z' ? 2 : 1; }

std::string kernel_around(char type, const std::string& statement) {
  const std::string real = is_single(type) ? "float" : "double";
  return "using R = " + real + "; using T = " + real + (parts_of(type) == 2 ? "2" : "") + R"(;
    extern "C" __global__ void kernel(T* a, int* pivots) {
      T *const b = a + 64, *const c = b + 64, *const tau = c + 64, *const work = tau + 3 * 64;
      R *const d = (R*)(tau + 64), *const e = (R*)(tau + 2 * 64);
      int info = 0;)" +
         statement + "; if (threadIdx.x == 0) pivots[5] = info; }";
}

/// Returns LTO-IR, or without `for_linking` machine code.
std::string compile(const std::string& source, int architecture, bool for_linking) {
  const char* const folder = std::getenv("GABBRO_DEVICE_HEADERS");
  const std::string search = "-I" + std::string(folder != nullptr ? folder : GABBRO_DEVICE_HEADERS);
  const std::string target = "-arch=sm_" + std::to_string(architecture);
  const std::array options{"-std=c++17", "-w", search.c_str(), target.c_str(), "-dlto", "-rdc=true"};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const auto output = [&](auto get_size, auto get) {
    std::size_t bytes = 0;
    get_size(program, &bytes);
    std::string text(bytes, '\0');
    get(program, text.data());
    return text;
  };
  EXPECT_EQ(nvrtcCompileProgram(program, for_linking ? 6 : 4, options.data()), NVRTC_SUCCESS)
      << output(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  std::string code =
      for_linking ? output(nvrtcGetLTOIRSize, nvrtcGetLTOIR) : output(nvrtcGetCUBINSize, nvrtcGetCUBIN);
  nvrtcDestroyProgram(&program);
  return code;
}

/// Machine code, or nothing.
std::string link(gabbro_jit_solver* solver, const std::string& kernel, int architecture) {
  std::size_t bytes = 0;
  const void* const generated = gabbro_jit_lto_ir(solver, &bytes);
  EXPECT_NE(generated, nullptr) << gabbro_jit_last_error();
  const std::string caller = compile(gabbro_jit_declaration(solver) + kernel, architecture, true);
  const std::string target = "-arch=sm_" + std::to_string(architecture);
  // A cached result would prove nothing about this build.
  std::array options{"-lto", "-no-cache", target.c_str()};
  nvJitLinkHandle linker = nullptr;
  EXPECT_EQ(nvJitLinkCreate(&linker, options.size(), options.data()), NVJITLINK_SUCCESS);
  EXPECT_EQ(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, generated, bytes, "solver"), NVJITLINK_SUCCESS);
  EXPECT_EQ(nvJitLinkAddData(linker, NVJITLINK_INPUT_LTOIR, caller.data(), caller.size(), "kernel"),
            NVJITLINK_SUCCESS);
  std::string code;
  if (nvJitLinkComplete(linker) == NVJITLINK_SUCCESS &&
      nvJitLinkGetLinkedCubinSize(linker, &bytes) == NVJITLINK_SUCCESS) {
    code.resize(bytes);
    nvJitLinkGetLinkedCubin(linker, code.data());
  }
  nvJitLinkDestroy(&linker);
  return code;
}

/// Returns the real numbers of all the operands after a run; with no code, those before it.
template <class R>
std::vector<double> run(const std::string& code, int parts, int threads, Integers& integers) {
  std::vector<R> numbers(kOperands * kEntries * parts);
  std::minstd_rand random;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const bool on_diagonal =
        k < std::size_t{3} * kEntries * parts && k % (kEntries * parts) % (6 * parts) == 0;
    numbers[k] = static_cast<R>(random() % 2048) / 1024 - 1 + (on_diagonal ? 6 : 0);
  }
  if (!code.empty()) {
    const std::size_t bytes = numbers.size() * sizeof(R);
    void* entries = nullptr;
    void* pivots = nullptr;
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    cudaMalloc(&entries, bytes);
    cudaMalloc(&pivots, sizeof integers);
    cudaMemcpy(entries, numbers.data(), bytes, cudaMemcpyDefault);
    cudaMemcpy(pivots, &integers, sizeof integers, cudaMemcpyDefault);
    cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    cudaLibraryGetKernel(&kernel, library, "kernel");
    std::array<void*, 2> arguments{static_cast<void*>(&entries), static_cast<void*>(&pivots)};
    cudaLaunchKernel(kernel, 1, threads, arguments.data(), 0, nullptr);
    cudaMemcpy(numbers.data(), entries, bytes, cudaMemcpyDefault);
    cudaMemcpy(&integers, pivots, sizeof integers, cudaMemcpyDefault);
    cudaLibraryUnload(library);
    cudaFree(entries);
    cudaFree(pivots);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }
  return {numbers.begin(), numbers.end()};
}

class KernelJit : public testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(, KernelJit, testing::ValuesIn(kCases),
                         [](const auto& each) { return each.param.function; });

TEST_P(KernelJit, LinksAndGivesTheHeadersResults) {
  const auto& [function, type, fields, arguments, with_headers] = GetParam();
  cudaDeviceProp gpu{};
  const bool has_gpu = cudaGetDeviceProperties(&gpu, 0) == cudaSuccess;
  const int architecture = has_gpu ? 10 * gpu.major + gpu.minor : 90;
  const Solver solver = create(std::string("function=") + function + " type=" + type + ' ' + fields +
                               " architecture=" + std::to_string(architecture));
  ASSERT_NE(solver, nullptr) << gabbro_jit_last_error();
  const std::string call = std::string("info = ") + gabbro_jit_symbol(solver.get()) + '(' + arguments + ')';
  const std::string generated = link(solver.get(), kernel_around(type, call), architecture);
  ASSERT_FALSE(generated.empty());
  if (!has_gpu) return;

  const int threads = gabbro_jit_team_size(solver.get());
  const std::string team = threads == 1    ? "Thread"
                           : threads <= 32 ? "Lanes<" + std::to_string(threads) + '>'
                                           : "Block";
  const std::string written =
      compile("#include <solvers.h>\n#define M column_major\nusing namespace gabbro::device;\n" +
                  kernel_around(type, team + " team; " + with_headers),
              architecture, false);
  const auto run_in_type = is_single(type) ? run<float> : run<double>;
  Integers expected_integers;
  Integers integers;
  const std::vector<double> given = run_in_type("", parts_of(type), threads, integers);
  const std::vector<double> expected = run_in_type(written, parts_of(type), threads, expected_integers);
  const std::vector<double> found = run_in_type(generated, parts_of(type), threads, integers);
  EXPECT_NE(expected, given);
  EXPECT_EQ(integers.pivots, expected_integers.pivots);
  EXPECT_EQ(integers.info, expected_integers.info);

  // Fixed sizes order the sums differently.
  const double tolerance = 100 * (is_single(type) ? 0x1p-24 : 0x1p-53);
  const std::size_t work = (kOperands - 1) * kEntries * parts_of(type);
  for (std::size_t k = 0; k < work; ++k)
    ASSERT_NEAR(found[k], expected[k], tolerance * (1 + std::abs(expected[k]))) << k;
  const std::size_t work_end = work + gabbro_jit_workspace_bytes(solver.get()) / (is_single(type) ? 4 : 8);
  for (std::size_t k = work_end; k < found.size(); ++k) ASSERT_EQ(found[k], given[k]) << "past the workspace";
}

TEST(Jit, EveryFunctionHasACase) {
  std::string tested;
  for (const Case& each : kCases) tested.append(tested.empty() ? "" : " ").append(each.function);
  EXPECT_EQ(tested, gabbro_jit_functions());
}

TEST(Jit, TellsHowToCallASolver) {
  const Solver solver = create("function=hegst type=z n=40 ldb=runtime execution=block symbol=reduce");
  ASSERT_NE(solver, nullptr) << gabbro_jit_last_error();
  EXPECT_STREQ(gabbro_jit_declaration(solver.get()),
               "extern \"C\" __device__ int reduce(double2* a, const double2* b, int ldb, double2* work);\n");
  EXPECT_EQ(gabbro_jit_workspace_bytes(solver.get()), 40U * 40 * 16);
  EXPECT_EQ(gabbro_jit_block_size(solver.get()), 64);
  EXPECT_EQ(gabbro_jit_team_size(solver.get()), 64);
}

TEST(Jit, SourcesCanBeJoined) {
  const Solver lower = create("function=potrf type=s n=2 execution=thread");
  const Solver upper = create("function=potrf type=s n=2 execution=thread uplo=upper");
  ASSERT_TRUE(lower && upper);
  const std::string calls =
      gabbro_jit_symbol(lower.get()) + std::string("(a); ") + gabbro_jit_symbol(upper.get()) + "(b)";
  EXPECT_FALSE(compile(std::string(gabbro_jit_source(lower.get())) + gabbro_jit_source(upper.get()) +
                           kernel_around('s', calls),
                       80, false)
                   .empty());
}

TEST(Jit, BlocksOfDifferentSizesHaveDifferentSymbols) {
  const Solver small = create("function=potrf type=s n=2 execution=block threads=64");
  const Solver large = create("function=potrf type=s n=2 execution=block threads=128");
  ASSERT_TRUE(small && large);
  EXPECT_STRNE(gabbro_jit_symbol(small.get()), gabbro_jit_symbol(large.get()));
}

TEST(Jit, CompilesTheLargestSizes) {
  for (const std::string function : {"gesv", "gels"}) {
    const Solver solver = create("function=" + function + " type=s n=4096 nrhs=4096 execution=block");
    ASSERT_NE(solver, nullptr) << gabbro_jit_last_error();
    const std::string call =
        gabbro_jit_symbol(solver.get()) + std::string(function == "gesv" ? "(a, pivots, b)" : "(a, tau, b)");
    EXPECT_FALSE(link(solver.get(), kernel_around('s', call), 90).empty()) << function;
  }
}

TEST(Jit, AnErrorNamesTheField) {
  const std::string gesv = "function=gesv type=d execution=warp ";
  const std::vector<std::array<std::string, 2>> wrong{
      {"", "function: it is missing"},
      {"function=geev", "function: 'geev' is not one of: copy"},
      {"function=gesv n=4", "type: it is missing"},
      {"function=gesv type=d n=4", "execution: it is missing"},
      {gesv, "n: it is missing"},
      {gesv + "n=0", "n: '0' is not a number from 1 to 4096"},
      {gesv + "n=4x", "n: '4x'"},
      {gesv + "n=99999999999", "n: '99999999999'"},
      {gesv + "n=4 n=5", "n: it is given twice"},
      {gesv + "n 4", "n: a field is written as name=value"},
      {gesv + "n=4 lda=3", "lda: '3' is not a number from 4"},
      {gesv + "n=4 nrhs=6 layout_b=row ldb=5", "ldb: '5' is not a number from 6"},
      {gesv + "n=4 uplo=lower", "uplo: this gesv has no such field, only: architecture"},
      {gesv + "n=4 threads=6", "threads: '6' is not one of"},
      {gesv + "n=4 architecture=91", "architecture: '91' is not one of: 80"},
      {gesv + "n=4 symbol=a();", "symbol: 'a();' is not a C identifier"},
      {"function=gesv type=d n=4 execution=block threads=48", "threads: a block must be made of whole warps"},
      {"function=ungqr type=d m=3 n=4", "m: it must be at least n"},
      {"function=unmqr type=d m=3 n=4 k=4", "k: '4' is not a number from 1 to 3"},
      {"function=gesvd type=d n=4 jobu=overwrite jobvt=overwrite", "jobvt: 'overwrite' is not one of"}};
  for (const auto& [description, complaint] : wrong) {
    EXPECT_EQ(create(description), nullptr) << description;
    EXPECT_EQ(std::string(gabbro_jit_last_error()).substr(0, complaint.size()), complaint);
  }
  EXPECT_EQ(gabbro_jit_create(nullptr), nullptr);
}

TEST(Jit, AFailedCompilationGivesTheLog) {
  const Solver solver = create("function=potrf type=s n=2 execution=thread symbol=while");
  ASSERT_NE(solver, nullptr);
  std::size_t bytes = 1;
  EXPECT_EQ(gabbro_jit_lto_ir(solver.get(), &bytes), nullptr);
  EXPECT_EQ(bytes, 0U);
  EXPECT_TRUE(std::string(gabbro_jit_last_error()).contains("while.cu"));
}

}  // namespace
