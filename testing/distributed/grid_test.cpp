// Run under mpirun with the grid's rows as its argument; every rank makes every check.

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "testing/distributed/trial.hpp"

namespace gabbro::testing {
namespace {

int grid_rows = 1;
int own_rank = 0;
int ranks = 1;
gabbro_mp_grid_t grid = nullptr;
/// The last rank may take no more device memory than this.
constexpr Index kLimit = 64 << 20;

bool is_last() { return own_rank == ranks - 1; }

Entries noise(std::uint64_t seed) {
  return [seed](Index row, Index col) { return random_entry(Precision::d, seed, row, col); };
}

DealtMatrix matrix(Index rows, Index cols, Entries entries = noise(1), const Placement& place = {3, 3}) {
  return {grid, Precision::d, rows, cols, place, std::move(entries)};
}

bool is_unchanged(DealtMatrix& A) {
  A.fetch();
  return A.is_unchanged_beyond({1, 0});
}

Index getrf(DealtMatrix& A, Index m, Index n) {
  std::vector<Index> pivots(std::min(A.rows(), A.cols()));
  return gabbro_mp_dgetrf(grid, m, n, GABBRO_ARGUMENTS_OF(A), pivots.data(), nullptr);
}

TEST(Grid, DrawnCasesPass) {
  const char* const count = std::getenv("GABBRO_TEST_CASES");
  for (std::uint64_t seed = 0; seed < (count == nullptr ? 288 : std::stoul(count)); ++seed) {
    const GridCase which = GridCase::drawn(seed, grid, 37);
    const GridResult result = run_case(grid, which);
    EXPECT_TRUE(result.passed()) << which.describe() << ": info " << result.info << ", error "
                                 << result.error;
  }
}

TEST(Grid, RanksThatHoldNothingTakePart) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    GridCase which = GridCase::drawn(seed, grid, 1);
    which.m = which.n = which.k = 9;
    which.A = which.B = which.X = {100, 100, grid_rows - 1, 0};
    EXPECT_TRUE(run_case(grid, which).passed()) << which.describe();
  }
}

TEST(Grid, PivotsAreThoseOfOneDevice) {
  constexpr magma_int_t kOrder = 29;
  DealtMatrix A = matrix(kOrder, kOrder, noise(5), {4, 3, 0, 0, 2, 5});
  std::vector<double> all;
  for (const Number entry : A.columns(0, kOrder)) all.push_back(entry.real());
  std::vector<magma_int_t> expected(kOrder);
  magma_int_t info = 0;
  magma_dgetrf(kOrder, kOrder, all.data(), kOrder, expected.data(), &info);
  std::vector<Index> pivots(kOrder);
  EXPECT_EQ(gabbro_mp_dgetrf(grid, kOrder, kOrder, GABBRO_ARGUMENTS_OF(A), pivots.data(), nullptr), 0);
  EXPECT_EQ(pivots, std::vector<Index>(expected.begin(), expected.end()));
}

TEST(Grid, ScatterAndGatherTakeEitherOrderAndAnyRoot) {
  constexpr Index kRows = 23, kCols = 31, kLd = 25;
  for (const magma_order_t order : {MagmaRowMajor, MagmaColMajor}) {
    gabbro_mp_grid_t own = nullptr;
    ASSERT_EQ(gabbro_mp_grid_create(MPI_COMM_WORLD, grid_rows, ranks / grid_rows, order,
                                    GABBRO_MP_DEVICE_BY_RANK, &own),
              0);
    EXPECT_EQ(gabbro_mp_grid_info(own).row,
              order == MagmaRowMajor ? own_rank / (ranks / grid_rows) : own_rank % grid_rows);
    DealtMatrix A(own, Precision::d, kRows, kCols, {4, 3, grid_rows - 1, 0, 5, 2, 1}, noise(1));
    std::vector<double> all(kLd * kCols, -7);
    Vector expected;
    for (Index k = 0; k < kRows * kCols; ++k)
      expected.emplace_back(all[k % kRows + k / kRows * kLd] = static_cast<double>(k));
    const int sender = ranks / 2;
    const int receiver = ranks / 3;
    EXPECT_EQ(gabbro_mp_dscatter(own, kRows, kCols, GABBRO_ARGUMENTS_OF(A), sender,
                                 own_rank == sender ? all.data() : nullptr, kLd),
              0);
    A.fetch();
    EXPECT_EQ(A.columns(0, kCols), expected);
    EXPECT_TRUE(A.guards_hold());
    const std::vector<double> blank(all.size(), -7);
    std::vector<double> back = blank;
    EXPECT_EQ(gabbro_mp_dgather(own, kRows, kCols, GABBRO_ARGUMENTS_OF(A), receiver, back.data(), kLd), 0);
    EXPECT_EQ(back, own_rank == receiver ? all : blank);
    gabbro_mp_grid_destroy(own);
  }
}

TEST(Grid, IndexHelpersDescribeTheLayout) {
  // Blocks of 3 go to places 1, 0, 1, 0.
  EXPECT_EQ(gabbro_mp_local_size(10, 3, 0, 1, 2), 4);
  EXPECT_EQ(gabbro_mp_local_size(10, 3, 1, 1, 2), 6);
  EXPECT_EQ(gabbro_mp_global_index(3, 3, 0, 1, 2), 9);
  EXPECT_EQ(gabbro_mp_global_index(4, 3, 1, 1, 2), 7);
  EXPECT_EQ(gabbro_mp_local_size(Index{1} << 35, 1 << 20, 2, 0, 4), Index{1} << 33);
  EXPECT_EQ(gabbro_mp_local_size(10, 0, 0, 0, 1), -1);
  EXPECT_EQ(gabbro_mp_global_index(0, 3, 2, 0, 2), -1);
}

TEST(Grid, ABadArgumentOnOneRankReachesAll) {
  DealtMatrix A = matrix(20, 20);
  EXPECT_EQ(getrf(A, is_last() ? -1 : 20, 20), -2);
  EXPECT_EQ(getrf(A, 21, 20), -5);
  const Index ld = std::exchange(A.descriptor()->ld, is_last() ? 1 : A.descriptor()->ld);
  EXPECT_EQ(getrf(A, 20, 20), -7);
  A.descriptor()->ld = ld;
  EXPECT_EQ(gabbro_mp_dpotrf(grid, MagmaLower, 20, is_last() ? AnyPointer{} : A.array(), 1, 1, A.descriptor(),
                             nullptr),
            -4);
  EXPECT_EQ(
      gabbro_mp_dpotrf(grid, MagmaLower, 20, A.array(), 1, 1, is_last() ? nullptr : A.descriptor(), nullptr),
      -7);
  std::vector<Index> pivots(20, is_last() ? 21 : 20);
  DealtMatrix B = matrix(20, 2);
  EXPECT_EQ(gabbro_mp_dgetrs(grid, MagmaNoTrans, 20, 2, GABBRO_ARGUMENTS_OF(A), pivots.data(),
                             GABBRO_ARGUMENTS_OF(B), nullptr),
            -9);
  EXPECT_EQ(gabbro_mp_dpotrf(nullptr, MagmaLower, 20, GABBRO_ARGUMENTS_OF(A), nullptr), -1);
  gabbro_mp_grid_t none = grid;
  EXPECT_EQ(gabbro_mp_grid_create(MPI_COMM_WORLD, 1, is_last() ? 99 : ranks, MagmaRowMajor, -1, &none), -3);
  EXPECT_EQ(gabbro_mp_grid_create(MPI_COMM_WORLD, 1, ranks, MagmaRowMajor, is_last() ? 99 : 0, &none), -5);
  if (ranks > 1) {
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, is_last() ? 1 : 0, 0, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, is_last() ? 0 : ranks - 1, 0, &both);
    EXPECT_EQ(gabbro_mp_grid_create(both, 1, is_last() ? 1 : ranks - 1, MagmaRowMajor, -1, &none), -1);
    MPI_Comm_free(&both);
    MPI_Comm_free(&group);
  }
  EXPECT_EQ(none, nullptr);
  EXPECT_TRUE(is_unchanged(A));
  EXPECT_EQ(getrf(A, 20, 20), 0);
}

TEST(Grid, RanksThatDisagreeAreRefused) {
  if (ranks == 1) GTEST_SKIP() << "It takes two";
  DealtMatrix A = matrix(20, 20);
  EXPECT_EQ(getrf(A, 20, is_last() ? 19 : 20), -3);
  EXPECT_EQ(
      is_last() ? gabbro_mp_dpotrf(grid, MagmaLower, 20, GABBRO_ARGUMENTS_OF(A), nullptr) : getrf(A, 20, 20),
      MAGMA_ERR_ILLEGAL_VALUE);
  std::vector<Index> pivots(20, is_last() ? 19 : 20);
  DealtMatrix B = matrix(20, 2);
  EXPECT_EQ(gabbro_mp_dgetrs(grid, MagmaNoTrans, 20, 2, GABBRO_ARGUMENTS_OF(A), pivots.data(),
                             GABBRO_ARGUMENTS_OF(B), nullptr),
            -9);
  A.descriptor()->cols += is_last() ? 1 : 0;
  EXPECT_EQ(getrf(A, 20, 20), -7);
  EXPECT_TRUE(is_unchanged(A));
}

TEST(Grid, ABreakdownReachesAll) {
  for (const Index zero : {0, 10, 22}) {
    const Entries diagonal = [zero](Index row, Index col) {
      return row == col && row != zero && row != 22 ? 2.0 : 0.0;
    };
    DealtMatrix A = matrix(23, 23, diagonal);
    DealtMatrix B = matrix(23, 2);
    DealtMatrix X = matrix(23, 2);
    std::vector<Index> pivots(23);
    Index iter = 0;
    EXPECT_EQ(
        gabbro_mp_dgesv(grid, 23, 2, GABBRO_ARGUMENTS_OF(A), pivots.data(), GABBRO_ARGUMENTS_OF(B), nullptr),
        zero + 1);
    A.restore();
    EXPECT_EQ(
        gabbro_mp_dposv(grid, MagmaUpper, 23, 2, GABBRO_ARGUMENTS_OF(A), GABBRO_ARGUMENTS_OF(B), nullptr),
        zero + 1);
    A.restore();
    EXPECT_EQ(gabbro_mp_dgels(grid, MagmaNoTrans, 23, 23, 2, GABBRO_ARGUMENTS_OF(A), GABBRO_ARGUMENTS_OF(B),
                              nullptr),
              zero + 1);
    A.restore();
    EXPECT_EQ(gabbro_mp_dsgesv(grid, 23, 2, GABBRO_ARGUMENTS_OF(A), pivots.data(), GABBRO_ARGUMENTS_OF(B),
                               GABBRO_ARGUMENTS_OF(X), &iter, nullptr),
              zero + 1);
    EXPECT_TRUE(is_unchanged(B));
  }
}

TEST(Grid, AFailedAllocationOnOneRankReachesAll) {
  // The panel that a rank gathers is beyond the limit. Nothing may touch the arrays, which are far too short.
  constexpr Index kOrder = 1 << 21;
  DealtMatrix A = matrix(20, 20);
  gabbro_mp_descriptor_t large{kOrder, kOrder, 64, 64, 0, 0, kOrder};
  std::vector<Index> pivots(4);
  std::vector<double> tau(4);
  gabbro_mp_workspace_t workspace{};
  EXPECT_EQ(gabbro_mp_dgetrf(grid, kOrder, 4, nullptr, 1, 1, &large, nullptr, &workspace), 0);
  ASSERT_GT(workspace.device_bytes, kLimit);
  EXPECT_EQ(gabbro_mp_dgetrf(grid, kOrder, 4, A.array(), 1, 1, &large, pivots.data(), nullptr),
            MAGMA_ERR_DEVICE_ALLOC);
  EXPECT_EQ(gabbro_mp_dgeqrf(grid, kOrder, 4, A.array(), 1, 1, &large, tau.data(), nullptr),
            MAGMA_ERR_DEVICE_ALLOC);
  EXPECT_TRUE(is_unchanged(A));
  EXPECT_EQ(getrf(A, 20, 20), 0);
}

TEST(Grid, RefinementConvergesOnBadlyScaledSystemsAndFallsBackOnHilberts) {
  const auto solve = [](Index n, const Entries& entries) {
    DealtMatrix A = matrix(n, n, entries);
    const Vector b = A.original_times(Vector(n, 1));
    DealtMatrix B = matrix(n, 1, [&](Index row, Index) { return b[row]; }, {5, 1});
    DealtMatrix X = matrix(n, 1);
    std::vector<Index> pivots(n);
    Index iter = -9;
    EXPECT_EQ(gabbro_mp_dsgesv(grid, n, 1, GABBRO_ARGUMENTS_OF(A), pivots.data(), GABBRO_ARGUMENTS_OF(B),
                               GABBRO_ARGUMENTS_OF(X), &iter, nullptr),
              0);
    X.fetch();
    // A has no negative entry. A singular one leaves the size of x, and so of the residual, to rounding.
    Vector x = X.columns(0, 1);
    const Vector image = A.original_times(x);
    for (Number& entry : x) entry = std::abs(entry);
    const Vector bound = A.original_times(x);
    for (Index row = 0; row < n; ++row) EXPECT_LT(std::abs(image[row] - b[row]), 2e-15 * bound[row].real());
    return iter;
  };
  const Index steps = solve(30, [](Index row, Index col) {
    return (noise(2)(row, col) + 1.0) * std::pow(1e20, row % 9 - 4) * std::pow(1e25, -(col % 3));
  });
  EXPECT_TRUE(steps >= 0 && steps <= 6) << steps;
  EXPECT_EQ(solve(40, [](Index row, Index col) { return 1.0 / static_cast<double>(row + col + 1); }), -1);
}

TEST(Grid, LeastSquaresTakesEntriesNearOverflowAndUnderflow) {
  for (const auto& [m, n] : {std::pair<Index, Index>{31, 9}, {9, 31}}) {
    const auto solution = [&, rows = m, cols = n](double a_size, double b_size) {
      DealtMatrix A = matrix(rows, cols, [=](Index i, Index j) { return noise(1)(i, j) * a_size; });
      DealtMatrix B = matrix(31, 1, [=](Index i, Index j) { return noise(2)(i, j) * b_size; });
      EXPECT_EQ(gabbro_mp_dgels(grid, MagmaNoTrans, rows, cols, 1, GABBRO_ARGUMENTS_OF(A),
                                GABBRO_ARGUMENTS_OF(B), nullptr),
                0);
      B.fetch();
      return B.columns(0, 1);
    };
    const Vector plain = solution(1, 1);
    for (const auto& [a_size, b_size] :
         {std::pair{0x1p1023, 0x1p1023}, {16.0, 0x1p1023}, {0x1p-1030, 0x1p-1030}, {0x1p-1000, 1.0}}) {
      const Vector scaled = solution(a_size, b_size);
      for (Index k = 0; k < n; ++k)
        EXPECT_NEAR(scaled[k].real() / (b_size / a_size), plain[k].real(), 1e-12) << a_size << ' ' << b_size;
    }
  }
}

/// What a textbook 2D factorisation sends: each panel along the grid's rows and each block row down its
/// columns, LU's swapped rows, and QR's block row twice, as a sum.
TEST(Grid, TrafficIsNearTheTextbooksAndWorkspaceIsAFewPanels) {
  if (ranks != 4 || grid_rows != 2) GTEST_SKIP() << "The volumes are for 2 x 2";
  constexpr Index kOrder = 240;
  const Index width = magma_get_dgetrf_nb(kOrder, kOrder);
  for (const auto& [routine, squares] : {std::pair{"getrf", 2.0}, {"potrf", 1.0}, {"geqrf", 1.5}}) {
    for (const Index block : {width, Index{1}}) {
      const GridResult result =
          run_case(grid, {.routine = routine, .m = kOrder, .n = kOrder, .A = {block, block}});
      EXPECT_TRUE(result.passed());
      EXPECT_LE(static_cast<double>(result.sent_bytes), 1.5 * squares * kOrder * kOrder * sizeof(double))
          << routine << block;
    }
  }
  for (const Index n : {1 << 15, 1 << 20}) {
    const gabbro_mp_descriptor_t layout{n, n, 64, 64, 0, 0, n};
    std::array<gabbro_mp_workspace_t, 3> taken{};
    gabbro_mp_dgetrf(grid, n, n, nullptr, 1, 1, &layout, nullptr, &taken[0]);
    gabbro_mp_dpotrf(grid, MagmaUpper, n, nullptr, 1, 1, &layout, &taken[1]);
    gabbro_mp_dgeqrf(grid, n, n, nullptr, 1, 1, &layout, nullptr, &taken[2]);
    for (const gabbro_mp_workspace_t& one : taken) {
      EXPECT_GT(one.device_bytes, n * width * 8);
      EXPECT_LT(one.device_bytes, 9 * n * width * 8);
    }
  }
}

}  // namespace
}  // namespace gabbro::testing

int main(int argc, char** argv) {
  using namespace gabbro::testing;
  MPI_Init(&argc, &argv);
  ::testing::InitGoogleTest(&argc, argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  grid_rows = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 1;
  setenv("GABBRO_BLOCK_SIZE", "6", 0);
  if (is_last()) setenv("GABBRO_MEMORY_LIMIT", std::to_string(kLimit).c_str(), 1);
  if (grid_rows < 1 || gabbro_mp_grid_create(MPI_COMM_WORLD, grid_rows, ranks / grid_rows, MagmaRowMajor,
                                             GABBRO_MP_DEVICE_BY_RANK, &grid) != 0)
    return 1;
  if (own_rank == 0)
    std::printf("%s back end, over %s\n", gabbro_backend_name(), gabbro_mp_grid_info(grid).transport);
  const int status = RUN_ALL_TESTS();
  gabbro_mp_grid_destroy(grid);
  MPI_Finalize();
  return status;
}
