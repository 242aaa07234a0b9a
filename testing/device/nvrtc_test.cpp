// The in-kernel solvers under NVRTC, which needs no GPU.

#include <gtest/gtest.h>
#include <nvrtc.h>

#include <array>
#include <string>

namespace {

struct Compiled {
  bool succeeded;
  std::string log;
  std::size_t code_bytes = 0;
};

/// Compiles a kernel with this body to machine code, with the solvers' folder as the only one to search.
Compiled compile(const std::string& body, const char* architecture = "-arch=sm_90") {
  const std::string source =
      "#include <solvers.h>\nusing namespace gabbro::device;\n"
      "extern \"C\" __global__ void kernel(double* a, double* b, int* info, int n) {" +
      body + "}";
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::array options{"-std=c++17", "-I" GABBRO_DEVICE_HEADERS, architecture};
  Compiled result{nvrtcCompileProgram(program, options.size(), options.data()) == NVRTC_SUCCESS, {}};
  std::size_t log_bytes = 0;
  nvrtcGetProgramLogSize(program, &log_bytes);
  result.log.resize(log_bytes - 1);
  nvrtcGetProgramLog(program, result.log.data());
  nvrtcGetCUBINSize(program, &result.code_bytes);
  nvrtcDestroyProgram(&program);
  return result;
}

void expect_code(const Compiled& result) {
  EXPECT_TRUE(result.succeeded);
  EXPECT_EQ(result.log, "");
  EXPECT_GT(result.code_bytes, 0U);
}

void expect_complaint(const Compiled& result, const std::string& words) {
  EXPECT_FALSE(result.succeeded);
  EXPECT_TRUE(result.log.substr(0, result.log.find('\n')).contains(words)) << result.log;
}

TEST(Nvrtc, CompilesEverySolver) {
  expect_code(compile(R"(
    using P = Plan<Complex<float>, 4>;
    auto& system = P::system();
    info[0] = gesv(P::Team{}, system.A(n), system.pivots, system.B(n));
    info[1] = posv(Block{}, upper(row_major(a, n, n)), column(b, n));
    info[2] = getrf(Warps<2>{}, column_major(a, n, n), kNoPivoting);
    trsm(Thread{}, unit_lower(column_major(a, Fixed<3>{}, Fixed<3>{})), column(b, 3));
    info[3] = gtsv(Warp{}, a, a + n, a + 2 * n, column(b, n));)",
                      "-arch=sm_80"));
}

TEST(Nvrtc, CompilesForACluster) {
  expect_code(compile("using P = ClusterPlan<double, 288, 4>; *info = potrf(P::Team{}, lower(P::A()));"));
}

TEST(Nvrtc, TheFirstErrorSaysWhatCannotWork) {
  expect_complaint(compile("Plan<double, 200>::system();"), "does not fit in a block's shared memory");
  expect_complaint(compile("ClusterPlan<double, 400, 2>::A();"),
                   "does not fit in the shared memory of so few");
  expect_complaint(compile("Lanes<6>::sync();"), "1, 2, 4, 8, 16 or 32 threads");
  expect_complaint(compile("Cluster<2>::sync();", "-arch=sm_80"), "need compute capability 9.0");
  expect_complaint(compile("getrf(Cluster<2>{}, column_major(a, n, n), info);"), "but not LU");
  expect_complaint(compile("potrf(Warp{}, lower(column_major(a, Fixed<3>{}, Fixed<4>{})));"),
                   "must be square");
  expect_complaint(
      compile("gesv(Warp{}, column_major(a, Fixed<3>{}, Fixed<3>{}), info, column(b, Fixed<4>{}));"),
      "as many rows as the matrix");
  expect_complaint(compile("getrf(Warp{}, column_major(info, n, n), info);"),
                   "entries must be float, double");
}

}  // namespace
