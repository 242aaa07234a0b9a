// What the batched routines promise besides their results: checks, waits, order and limits.

#include <map>
#include <thread>

#include "batched_fixture.hpp"
#include "graph_capture.hpp"

namespace gabbro::testing::unit {
namespace {

using enum Routine;
using batched::Call;
using runtime_test::on_cuda;
using runtime_test::OnDevice;
using runtime_test::stderr_of;

const std::initializer_list<Routine> kRoutines{getrf, getrs, gesv, getri, potrf, potrs,
                                               posv,  trsm,  gemm, gemv,  herk};

/// One variant for each entry of the interface.
std::vector<Variant> entries() {
  std::vector<Variant> all = variants(kRoutines);
  std::erase_if(
      all, [](const Variant& variant) { return variant.letters() != Variant{variant.routine}.letters(); });
  return all;
}

class BatchedContract : public BatchedFixture {
 protected:
  static void require_rejected(const Call& call, int code, const std::string& cause) {
    int status = 0;
    const std::string message = stderr_of([&] { status = batched::invoke(call); });
    require_info(status, call.routine >= trsm ? 0 : code);
    for (const std::string& part : {text("(info = ", code, ')'), cause})
      require_that(message.contains(part), '"', part, "\" is not in \"", message, '"');
  }
};
GABBRO_IN_EACH_PRECISION(BatchedContract);

/// The position of each argument that can be bad.
std::map<std::string, int> positions(const Variant& variant) {
  const int nopiv = variant.pivoting ? 0 : 1;
  switch (variant.routine) {
      // clang-format off
    case getrf: return {{"m", 1}, {"n", 2}, {"a", 4}, {"count", 7 - nopiv}};
    case getrs: return {{"trans", 1}, {"n", 2}, {"k", 3}, {"a", 5}, {"b", 8}, {"count", 9}};
    case gesv:  return {{"n", 1}, {"k", 2}, {"a", 4}, {"b", 6}, {"count", 9 - nopiv}};
    case getri: return {{"n", 1}, {"a", 3}, {"b", 6}, {"count", 8}};
    case potrf: return {{"uplo", 1}, {"n", 2}, {"a", 4}, {"count", 6}};
    case potrs: return {{"uplo", 1}, {"n", 2}, {"k", 3}, {"a", 5}, {"b", 7}, {"count", 8}};
    case posv:  return {{"uplo", 1}, {"n", 2}, {"k", 3}, {"a", 5}, {"b", 7}, {"count", 9}};
    case trsm:  return {{"side", 1}, {"uplo", 2}, {"trans", 3}, {"diag", 4}, {"m", 5}, {"n", 6}, {"a", 9},
                        {"b", 11}, {"count", 12}};
    case gemm:  return {{"trans", 1}, {"trans_b", 2}, {"m", 3}, {"n", 4}, {"k", 5}, {"a", 8}, {"b", 10},
                        {"c", 13}, {"count", 14}};
    case gemv:  return {{"trans", 1}, {"m", 2}, {"n", 3}, {"a", 6}, {"b", 8}, {"c", 11}, {"count", 12}};
    default:    return {{"uplo", 1}, {"trans", 2}, {"n", 3}, {"k", 4}, {"a", 7}, {"c", 10}, {"count", 11}};
      // clang-format on
  }
}

TEST_P(BatchedContract, ABadArgumentIsNamedAndChangesNothing) {
  for (const Variant& variant : entries()) {
    attempt_run(variant, std::vector(3, member_for(variant, {4, 4, 4})), [&](BatchedRun& run) {
      for (const auto& [name, position] : positions(variant)) {
        Call call = run.call;
        const std::map<std::string, char*> letters{{"uplo", &call.uplo},
                                                   {"trans", &call.trans},
                                                   {"trans_b", &call.trans_b},
                                                   {"side", &call.side},
                                                   {"diag", &call.diag}};
        const std::map<std::string, batched::Sizes*> sizes{{"m", &call.m},    {"n", &call.n},
                                                           {"k", &call.k},    {"a", &call.a.ld},
                                                           {"b", &call.b.ld}, {"c", &call.c.ld}};
        std::string cause = text("argument ", position);
        if (letters.contains(name)) {
          *letters.at(name) = '?';
        } else if (name == "count") {
          call.count = -1;
        } else if (variant.form == Form::nocheck) {
          continue;
        } else {
          const int bad = name > "c" ? -1 : variant.routine == gemv && name != "a" ? 0 : 3;
          *sizes.at(name) = {bad, run.arrays.hold(std::vector{4, bad, bad})};
          cause = text(is_varying(variant.form) ? "[1]" : "", " = ", bad);
        }
        require_rejected(call, -position, cause);
      }
      run.require_untouched();
    });
  }
}

TEST_P(BatchedContract, TheFirstBadSizeOfManyIsFound) {
  constexpr int kCount = 300001;
  Arrays arrays(false);
  std::vector<int> orders(kCount, 0);
  orders[kCount - 1] = orders[70001] = -5;
  Call call{{potrf, Form::vbatched}, GetParam()};
  call.n = arrays.sizes(orders);
  call.a.ld = arrays.sizes(std::vector(kCount, 1));
  call.count = kCount;
  require_rejected(call, -2, "n[70001] = -5");
}

TEST_P(BatchedContract, OverlappingMembersAreRefused) {
  for (const Variant& variant : {Variant{gesv, Form::strided}, Variant{posv, Form::strided}}) {
    attempt_run(variant, members_for(variant, {4, 4, 2}, 2), [&](BatchedRun& run) {
      for (const auto& [argument, name] :
           {std::pair{&Call::a, "strideA"}, {&Call::b, "strideB"}, {&Call::pivots, "stride_ipiv"}}) {
        if (argument == &Call::pivots && !variant.has_pivots()) continue;
        for (const Index stride :
             {0, -3, argument == &Call::pivots ? 3 : (run.call.*argument).ld.largest - 1}) {
          Call call = run.call;
          (call.*argument).stride = stride;
          require_rejected(call, MAGMA_ERR_ILLEGAL_VALUE, name);
        }
      }
      run.require_untouched();
    });
  }
}

TEST_P(BatchedContract, MembersMayInterleaveAndShareTheirFactors) {
  const Dense a = positive_definite(3);
  const Dense b = random(6, 2);
  GuardedMatrix factor = on_device(lapack_cholesky(GetParam(), a, Part::kLower).packed, Part::kLower);
  GuardedMatrix x = on_device(b);
  Call call{{potrs, Form::strided}, GetParam(), {3}, {3}, {2}};
  call.a = {{}, factor.data(), 0, {factor.ld()}};
  call.b = {{}, x.data(), 3, {x.ld()}};
  call.count = 2;
  require_info(batched::invoke(call), 0);
  const Dense twice = tabulate(6, 6, [&](Index i, Index j) { return i / 3 == j / 3 ? a(i % 3, j % 3) : 0; });
  require_close("residual", twice * x.read(), b, magnitudes(twice) * magnitudes(x.read()), 9, GetParam());
}

TEST_P(BatchedContract, AnEmptyCallTouchesNothing) {
  for (const Variant& variant : entries()) {
    attempt_run(variant, members_for(variant, {3, 3, 3}, 2), [&](BatchedRun& run) {
      const auto empty = [&](auto change) {
        Call call = run.call;
        change(call);
        require_that(stderr_of([&] { require_info(batched::invoke(call), 0); }).empty(), "it complained");
      };
      empty([](Call& call) { call.count = 0; });
      if (!is_varying(variant.form)) empty([](Call& call) { call.n.largest = 0; });
      const bool has_nrhs = variant.routine < trsm && positions(variant).contains("k");
      if (!is_varying(variant.form) && has_nrhs) empty([](Call& call) { call.k.largest = 0; });
      run.require_untouched();
    });
    if (is_varying(variant.form)) check_shape(variant, {0, 0, 0}, 3);
  }
}

TEST_P(BatchedContract, PinnedArraysWorkAndMayGoWhereMagmaWaits) {
  for (const Variant& variant : entries()) {
    for (const Index n : {5, 33}) {
      const Routine routine = variant.routine;
      const bool lu_waits = (routine == getrf || routine == gesv) && (n > 32 || !variant.pivoting);
      const bool waits = variant.form == Form::vbatched
                             ? routine < trsm
                             : variant.form == Form::batched &&
                                   (lu_waits || routine == getri || routine == potrs || routine == posv);
      if (n > 5 && !waits && !on_cuda()) continue;
      const auto check = [&](BatchedRun& run) {
        require_info(batched::invoke(run.call), 0);
        if (waits) {
          const std::vector<int> info(run.call.info, run.call.info + run.call.count + 1);
          run.arrays.wipe();
          std::copy(info.begin(), info.end(), run.call.info);
        }
        run.require_all_right();
      };
      attempt_run(variant, members_for(variant, {n, n, 2}, 3), check, true);
    }
  }
}

TEST_P(BatchedContract, AQueueMayEndWithWorkInFlight) {
  for (const Variant& variant : entries()) {
    if (variant.form != Form::strided && variant.form != Form::nocheck) continue;
    const Index n = on_cuda() ? 150 : 9;
    attempt_run(variant, members_for(variant, {n, n, 2}, 2), [&](BatchedRun& run) {
      {
        const runtime_test::OwnedQueue brief = runtime_test::new_queue();
        run.call.queue = brief.get();
        require_info(batched::invoke(run.call), 0);
      }
      run.require_all_right();
    });
  }
}

TEST_P(BatchedContract, ThreadsMayCallAtOnce) {
  std::vector<std::unique_ptr<BatchedRun>> runs;
  for (const Variant& variant : {Variant{gesv}, Variant{posv, Form::vbatched}, Variant{gesv, Form::vbatched},
                                 Variant{gemm}, Variant{gemm}}) {
    runs.push_back(std::make_unique<BatchedRun>(variant, members_for(variant, {20, 20, 2}, 4),
                                                BatchedRun::Setting{GetParam(), Layout::kOdd}));
  }
  EXPECT_EQ(stderr_of([&] {
              std::vector<std::jthread> threads;
              threads.reserve(runs.size());
              for (const auto& run : runs)
                threads.emplace_back([&run] { EXPECT_EQ(batched::invoke(run->call), 0); });
            }),
            "");
  for (const auto& run : runs) run->require_all_right();
}

/// `count` copies of A x = b side by side, without padding.
template <class T>
struct Copies {
  static std::vector<T> repeated(const Dense& a, Index count) {
    const Matrix<T> one = narrowed<T>(a);
    std::vector<T> all;
    for (Index k = 0; k < count; ++k) all.append_range(one);
    return all;
  }

  Copies(Routine routine, const Dense& matrix, const Dense& sides, int count)
      : a(repeated(matrix, count)),
        b(repeated(sides, count)),
        pivots(std::vector<int>(matrix.rows() * count)),
        info(std::vector(count, -1)),
        call{{routine, Form::strided}, kPrecisionOf<T>} {
    const int n = static_cast<int>(matrix.rows());
    call.m = call.n = {n};
    call.k = {1};
    call.a = {{}, {a.data()}, matrix.size(), {n}};
    call.b = {{}, {b.data()}, n, {n}};
    call.pivots = {{}, {pivots.data()}, n};
    call.info = info.data();
    call.count = count;
  }

  void require_solution(const Dense& x) const {
    for (const int value : info.values()) require_info(value, 0);
    const std::vector<T> found = b.values();
    const double tolerance = 16 * unit_roundoff(kPrecisionOf<T>);
    for (Index k = 0; k < std::ssize(found); ++k) {
      const Value error = Value(found[k]) - x(k % x.rows(), 0);
      if (!(std::norm(error) <= tolerance * tolerance))
        require_that(false, call.name(), ": entry ", k, " is ", found[k]);
    }
  }

  OnDevice<T> a, b;
  OnDevice<int> pivots, info;
  Call call;
};

const Dense kSmall = from_rows({{2, 1}, {1, 3}});
const Dense kSides = from_rows({{4}, {7}});
const Dense kSolution = from_rows({{1}, {2}});

template <class T>
void solve_copies(const Dense& a, const Dense& b, const Dense& x, int count) {
  for (const Routine routine : {gesv, posv}) {
    for (const bool fused : {true, false}) {
      Copies<T> copies(routine, a, b, count);
      const auto step = [&](Routine part) {
        copies.call.routine = part;
        EXPECT_EQ(stderr_of([&] { EXPECT_EQ(batched::invoke(copies.call), 0); }), "");
      };
      if (!fused) step(routine == gesv ? getrf : potrf);
      step(fused ? routine : routine == gesv ? getrs : potrs);
      copies.require_solution(x);
      if (!on_cuda()) break;  // The host has no fused path.
    }
  }
}

TEST(BatchedLimits, ManyMatrices) {
  solve_copies<std::complex<float>>(kSmall, kSides, kSolution, 65536);
  solve_copies<double>(kSmall, kSides, kSolution, 524281);
}

/// With a memory checker, this shows a read past the end.
TEST(BatchedLimits, NoPadding) {
  solve_copies<float>(identity(10), filled(10, 1, 1), filled(10, 1, 1), on_cuda() ? 262144 : 1024);
}

TEST(BatchedLimits, LargeMembers) {
  for (const auto& [n, count] :
       {std::pair{2049, 1}, {on_cuda() ? 2049 : 200, 2}, {on_cuda() ? 12161 : 200, 1}})
    solve_copies<float>(identity(n), filled(n, 1, 1), filled(n, 1, 1), count);
}

TEST(BatchedLimits, OffsetsPast32Bits) {
  constexpr Index kElements = (Index{1} << 31) + (Index{1} << 26);
  void* block = nullptr;
  stderr_of([&] { magma_malloc(&block, kElements * sizeof(float)); });
  if (block == nullptr) GTEST_SKIP() << "needs 9 GB of device memory";
  const std::unique_ptr<void, runtime_test::Release> owner(block);
  // Columns far apart, then members far apart. Only the pages that hold them are touched.
  for (const auto& [n, ld, count] : {std::array{3, 1 << 30, 1},
                                     {70, 32'000'000, 1},
                                     {on_cuda() ? 2100 : 9, 1 << 20, 1},
                                     {5, 5, 2},
                                     {70, 70, 2}}) {
    for (const Routine routine : {gesv, posv}) {
      Copies<float> copies(routine, with_diagonal(Dense(n, n), 2), filled(n, 1, 1), count);
      copies.call.a = {{}, {block}, Index{1} << 31, {ld}};
      for (Index member = 0; member < count; ++member)
        magma_scopymatrix(n, n, copies.a.data(), n, static_cast<float*>(block) + (member << 31), ld, nullptr);
      EXPECT_EQ(batched::invoke(copies.call), 0);
      copies.require_solution(filled(n, 1, 0.5));
    }
  }
}

TEST(BatchedOrder, ACallFollowsTheWorkOnItsQueueAndOnTheDefaultStream) {
  const OnDevice<char> ballast(std::vector<char>(on_cuda() ? 64 << 20 : 1 << 20));
  const runtime_test::OwnedQueue queue = runtime_test::new_queue();
  magma_queue_t adopted = nullptr;
  magma_queue_create_from_cuda(0, nullptr, nullptr, nullptr, &adopted);
  const runtime_test::OwnedQueue default_stream(adopted);
  const Copies<double> source(gesv, kSmall, kSides, 100);
  for (magma_queue_t writer : {queue.get(), default_stream.get()}) {
    for (const Routine routine : {gesv, posv}) {
      Copies<double> copies(routine, filled(2, 2, NAN), kSides, 100);
      for (int pass = 0; pass < 20; ++pass)
        magma_memset_async(ballast.data(), pass, on_cuda() ? 64 << 20 : 1 << 20, writer);
      magma_dcopyvector_async(400, source.a.data(), 1, copies.a.data(), 1, writer);
      copies.call.queue = queue.get();
      EXPECT_EQ(batched::invoke(copies.call), 0);
      copies.require_solution(kSolution);
    }
  }
}

TEST(BatchedInterface, TheWorkspaceQueryNeedsNoArrays) {
  magma_int_t bytes = -1;
  EXPECT_EQ(magma_dgetrf_vbatched_max_nocheck_work(nullptr, nullptr, 9, 9, 9, 81, nullptr, nullptr, nullptr,
                                                   nullptr, nullptr, &bytes, 5, nullptr),
            0);
  EXPECT_EQ(bytes, 0);
}

TEST_P(BatchedContract, ACallIsLogged) {
  if (!settings().log_file.empty()) GTEST_SKIP() << "the log goes to a file";
  attempt_run({posv, Form::vbatched}, members_for({posv, Form::vbatched}, {7, 7, 2}, 3), [](BatchedRun& run) {
    settings().log = true;
    EXPECT_TRUE(runtime_test::contains(
        stderr_of([&] { run.run(); }),
        "posv_vbatched size=7x2 count=3 backend=" + runtime_test::backend_name() + " ms="));
  });
}

#ifdef MAGMA_HAVE_CUDA

class BatchedBesideCuda : public BatchedContract {
 protected:
  void SetUp() override {
    if (!on_cuda()) GTEST_SKIP() << "needs the CUDA back end";
  }
  void TearDown() override {
    BatchedContract::TearDown();
    EXPECT_TRUE(!on_cuda() || cudaGetLastError() == cudaSuccess);
  }
};
GABBRO_IN_EACH_PRECISION(BatchedBesideCuda);

TEST_P(BatchedBesideCuda, AGraphOnNewDataEqualsTheDirectCall) {
  for (const Variant& variant : entries()) {
    if (variant.form == Form::vbatched) continue;
    for (const Index n : {6, 40, 140}) {
      const std::vector<Member> members = members_for(variant, {n, n, 2}, 3);
      attempt_run(variant, members, [&](BatchedRun& direct) {
        direct.run();
        direct.collect();
        BatchedRun replayed(variant, members, {GetParam(), layout(), false, direct.call.b.ld.largest < 0});
        replayed.call.queue = queue();
        // The capture runs nothing, so the launch is the first to see this data.
        capture_and_launch(
            queue(), [&] { EXPECT_EQ(batched::invoke(replayed.call), 0) << variant.name(); },
            [&] { replayed.require_untouched(); });
        replayed.require_all_right();
        for (Index k = 0; k < 3 && variant.routine <= trsm; ++k) {
          require_equal("A", replayed.result(k).a, direct.result(k).a);
          require_equal("B", replayed.result(k).b, direct.result(k).b);
        }
      });
    }
  }
}

TEST_P(BatchedBesideCuda, SizesWithoutBoundsCannotBeCaptured) {
  attempt_run(
      {gesv, Form::vbatched}, members_for({gesv, Form::vbatched}, {4, 4, 1}, 3), [&](BatchedRun& run) {
        capture_and_launch(
            queue(),
            [&] { EXPECT_NO_THROW(require_rejected(run.call, MAGMA_ERR_NOT_SUPPORTED, "_max_nocheck")); },
            [] {});
        run.require_untouched();
      });
}

TEST_P(BatchedBesideCuda, ABorrowedHandleKeepsItsModesAndCostsNoAccuracy) {
  cudaStream_t stream = nullptr;
  cublasHandle_t handle = nullptr;
  require_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  for (const bool tf32 : {true, false}) {
    const cublasMath_t math = tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    const cublasPointerMode_t scalars = tf32 ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE;
    cublasSetMathMode(handle, math);
    cublasSetPointerMode(handle, scalars);
    for (const Routine routine : {gesv, posv, gemm}) {
      attempt_run({routine}, members_for({routine}, {128, 128, 64}, 2), [&](BatchedRun& run) {
        magma_queue_create_from_cuda(0, stream, handle, nullptr, &run.call.queue);
        const runtime_test::OwnedQueue borrowing(run.call.queue);
        run.run();
        run.require_all_right();
      });
    }
    cublasMath_t math_after{};
    cublasPointerMode_t scalars_after{};
    cublasGetMathMode(handle, &math_after);
    cublasGetPointerMode(handle, &scalars_after);
    EXPECT_TRUE(math_after == math && scalars_after == scalars);
  }
  EXPECT_EQ(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS);
  require_cuda(cudaStreamDestroy(stream));
}

#endif

}  // namespace
}  // namespace gabbro::testing::unit
