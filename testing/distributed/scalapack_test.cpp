// A program that links libgabbro_mp ahead of ScaLAPACK, on a 2 x 3 grid that leaves one rank out. Each call
// is repeated with ScaLAPACK's own routine, on submatrices, which its test programs never take.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>

extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
}

namespace {

constexpr int kSize = 41, kBlock = 4, kOrder = 29, kColumns = 5;
/// ScaLAPACK factors from the corner of a block.
constexpr int kTop = 2 * kBlock + 1, kLeft = kBlock + 1;
constexpr int kLength = 20000;
int context = -1;
int own_row = -1;
int own_col = -1;
std::string log_path;

/// Where this rank keeps a row or a column, counted from 1; none if it does not.
std::optional<int> place_of(int index, int first, int own, int count) {
  if (((index - 1) / kBlock + first) % count != own) return std::nullopt;
  return (index - 1) / (count * kBlock) * kBlock + (index - 1) % kBlock;
}
std::optional<int> row_place(int row) { return place_of(row, 1, own_row, 2); }
std::optional<int> col_place(int col) { return place_of(col, 2, own_col, 3); }

/// All that a call may read or write.
struct Arguments {
  std::vector<double> A = std::vector<double>(kSize * kSize);
  std::vector<double> B = A;
  std::vector<double> tau = std::vector<double>(kSize), d = tau, e = tau;
  std::vector<int> pivots = std::vector<int>(2 * kSize);
  std::vector<double> work = std::vector<double>(kLength);
  std::array<int, 9> descriptor{1, context, kSize, kSize, kBlock, kBlock, 1, 2, kSize};
  int info = 1;

  explicit Arguments(double diagonal = 0) {
    std::mt19937 random(own_row * 3 + own_col);
    for (std::vector<double>* matrix : {&A, &B}) {
      for (double& entry : *matrix) entry = std::uniform_real_distribution(-1.0, 1.0)(random);
    }
    for (int k = 0; k < kOrder; ++k) {
      if (row_place(kTop + k) && col_place(kLeft + k))
        A[*row_place(kTop + k) + *col_place(kLeft + k) * kSize] += diagonal;
    }
  }

  /// ScaLAPACK leaves rubbish in the pivots after the submatrix's.
  void trim_pivots() {
    for (int row = kTop + kOrder; row < 2 * kSize; ++row) {
      if (row_place(row)) pivots[*row_place(row)] = 0;
    }
  }
};

#define GABBRO_A x.A.data(), &kTop, &kLeft, x.descriptor.data()
#define GABBRO_B x.B.data(), &kTop, &kLeft, x.descriptor.data()
#define GABBRO_WORK x.work.data(), &kLength, &x.info

/// Calls a symbol of the first library that has it, or of ScaLAPACK.
struct Library {
  void* handle;

  template <class... Pointers>
  void operator()(const char* name, Pointers... pointers) const {
    reinterpret_cast<void (*)(Pointers..., std::size_t, std::size_t)>(dlsym(handle, name))(pointers..., 1, 1);
  }
};

/// The first rank writes the log; it is emptied here.
void expect_logged(const std::string& words) {
  if (own_row != 0 || own_col != 0) return;
  std::string text;
  std::getline(std::ifstream(log_path), text, '\0');
  EXPECT_TRUE(text.contains(words)) << text;
  EXPECT_EQ(text.contains("forwarded"), words.contains("forwarded")) << text;
  std::filesystem::resize_file(log_path, 0);
}

void expect_near(const std::vector<double>& ours, const std::vector<double>& theirs, const char* name) {
  double worst = 0;
  for (std::size_t k = 0; k < ours.size(); ++k) {
    if (const double gap = std::abs(ours[k] - theirs[k]); !(gap <= worst))
      worst = std::isnan(gap) ? INFINITY : gap;
  }
  EXPECT_LT(worst, 1e-9) << name;
}

void expect_alike(const std::string& logged, Arguments ours, const auto& calls, int info = 0) {
  Arguments theirs = ours;
  calls(Library{RTLD_DEFAULT}, ours);
  expect_logged(logged);
  calls(Library{dlopen(GABBRO_SCALAPACK, RTLD_NOW)}, theirs);
  // ScaLAPACK's drivers call our routines too.
  if (own_row == 0 && own_col == 0) std::filesystem::resize_file(log_path, 0);
  EXPECT_EQ(ours.info, info);
  EXPECT_EQ(theirs.info, info);
  EXPECT_EQ(ours.pivots, theirs.pivots);
  expect_near(ours.A, theirs.A, "A");
  expect_near(ours.B, theirs.B, "B");
  expect_near(ours.tau, theirs.tau, "tau");
  expect_near(ours.d, theirs.d, "d");
  expect_near(ours.e, theirs.e, "e");
}

TEST(Scalapack, LuAndItsSolves) {
  expect_alike("pdgetrs_ size=29x29 path=served", Arguments(), [](Library call, Arguments& x) {
    call("pdgetrf_", &kOrder, &kOrder, GABBRO_A, x.pivots.data(), &x.info);
    call("pdgetrs_", "t", &kOrder, &kColumns, GABBRO_A, x.pivots.data(), GABBRO_B, &x.info);
    x.trim_pivots();
  });
  expect_alike("pdgesv_ size=29x29 path=served", Arguments(), [](Library call, Arguments& x) {
    call("pdgesv_", &kOrder, &kColumns, GABBRO_A, x.pivots.data(), GABBRO_B, &x.info);
    x.trim_pivots();
  });
}

TEST(Scalapack, CholeskyAndTridiagonalFormInBothTriangles) {
  for (const char* uplo : {"L", "U"}) {
    expect_alike("pdposv_ size=29x29 path=served", Arguments(kOrder), [&](Library call, Arguments& x) {
      call("pdposv_", uplo, &kOrder, &kColumns, GABBRO_A, GABBRO_B, &x.info);
    });
    expect_alike("pdsytrd_ size=29x29 path=served", Arguments(), [&](Library call, Arguments& x) {
      call("pdsytrd_", uplo, &kOrder, GABBRO_A, x.d.data(), x.e.data(), x.tau.data(), GABBRO_WORK);
      // One column has no reflector, and ScaLAPACK uses its scalar as workspace.
      if (const auto spare = col_place(*uplo == 'U' ? kLeft : kLeft + kOrder - 1)) x.tau[*spare] = 0;
    });
  }
}

TEST(Scalapack, QrAndItsProducts) {
  constexpr int kReflectors = 18;
  expect_alike("pdormqr_ size=29x29 path=served", Arguments(), [&](Library call, Arguments& x) {
    call("pdgeqrf_", &kOrder, &kReflectors, GABBRO_A, x.tau.data(), GABBRO_WORK);
    call("pdormqr_", "L", "T", &kOrder, &kColumns, &kReflectors, GABBRO_A, x.tau.data(), GABBRO_B,
         GABBRO_WORK);
    call("pdormqr_", "R", "N", &kOrder, &kOrder, &kReflectors, GABBRO_A, x.tau.data(), GABBRO_B, GABBRO_WORK);
  });
}

TEST(Scalapack, TheProgramsOwnTakesWhatWeDoNot) {
  constexpr int kSmall = 3;
  constexpr int kNegative = -1;
  const auto cholesky_of = [](const int* order, const char* uplo = "L") {
    return [=](Library call, Arguments& x) { call("pdpotrf_", uplo, order, GABBRO_A, &x.info); };
  };
  expect_alike("path=forwarded reason=small", Arguments(kOrder), cholesky_of(&kSmall));
  expect_alike("path=forwarded reason=invalid", Arguments(), cholesky_of(&kNegative), -2);
  expect_alike("path=forwarded reason=declined", Arguments(), cholesky_of(&kOrder, "X"), -1);
  Arguments other_type;
  other_type.descriptor[0] = 501;
  expect_alike("path=forwarded reason=layout", other_type, cholesky_of(&kOrder), -601);

  Arguments zeros;
  std::ranges::fill(zeros.A, 0);
  expect_alike("path=forwarded reason=declined", zeros, [](Library call, Arguments& x) {
    call("pdgels_", "N", &kOrder, &kOrder, &kColumns, GABBRO_A, GABBRO_B, GABBRO_WORK);
  });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  log_path = std::filesystem::temp_directory_path() / ("gabbro-scalapack-" + std::to_string(getpid()));
  setenv("GABBRO_BACKEND", "host", 0);
  setenv("GABBRO_MIN_SIZE", "4", 1);
  setenv("GABBRO_BLOCK_SIZE", "7", 1);
  setenv("GABBRO_LOG", "1", 1);
  setenv("GABBRO_LOG_FILE", log_path.c_str(), 1);
  int rows = 0;
  int cols = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Column", 2, 3);
  Cblacs_gridinfo(context, &rows, &cols, &own_row, &own_col);
  const int status = own_row < 0 ? 0 : RUN_ALL_TESTS();
  if (own_row >= 0) Cblacs_gridexit(context);
  std::filesystem::remove(log_path);
  MPI_Finalize();
  return status;
}
