// The calls of SUNDIALS, MFEM, hypre and Kokkos Kernels, in their order, with their kinds of memory and their
// waits. None of them pads a matrix.

#include "client_support.hpp"

namespace gabbro::runtime_test {
namespace {

template <class T>
struct Magma;

// clang-format off
#define GABBRO_CLIENT_ROUTINES(p, T) \
  template <> struct Magma<T> { \
    static constexpr auto set_pointer = magma_##p##set_pointer; \
    static constexpr auto print_gpu = magma_##p##print_gpu; \
    static constexpr auto gemv = magma_##p##gemv; \
    static constexpr auto getrf_gpu = magma_##p##getrf_gpu; \
    static constexpr auto getrf_native = magma_##p##getrf_native; \
    static constexpr auto getrs_gpu = magma_##p##getrs_gpu; \
    static constexpr auto getri_gpu = magma_##p##getri_gpu; \
    static constexpr auto gesv_gpu = magma_##p##gesv_gpu; \
    static constexpr auto gesv_nopiv_gpu = magma_##p##gesv_nopiv_gpu; \
    static constexpr auto trtri_gpu = magma_##p##trtri_gpu; \
    static constexpr auto getrf_batched = magma_##p##getrf_batched; \
    static constexpr auto getrs_batched = magma_##p##getrs_batched; \
    static constexpr auto getri_outofplace_batched = magma_##p##getri_outofplace_batched; \
    static constexpr auto gemv_batched = magmablas_##p##gemv_batched; \
    static constexpr auto gemm_batched_strided = magmablas_##p##gemm_batched_strided; \
  };
// clang-format on
GABBRO_FOR_EACH_PRECISION(GABBRO_CLIENT_ROUTINES)

/// One for each kind of batched kernel.
constexpr I kOrders[] = {3, 21, 70};
constexpr I kCount = 5;

/// What a product with beta = 0 must not read.
template <class T>
std::vector<T> not_numbers(std::size_t count) {
  return std::vector<T>(count, scalar<T>(NAN));
}

class Clients : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(magma_init(), MAGMA_SUCCESS);
    magma_getdevice(&device_);
  }
  void TearDown() override {
    queue_.reset();
    EXPECT_EQ(magma_finalize(), MAGMA_SUCCESS);
  }

  magma_queue_t own_queue() {
    magma_queue_t queue = nullptr;
    magma_queue_create(device_, &queue);
    queue_.reset(queue);
    return queue;
  }

  magma_queue_t queue_on_the_default_stream() {
    magma_queue_t queue = nullptr;
    magma_queue_create_from_cuda(device_, nullptr, nullptr, nullptr, &queue);
    queue_.reset(queue);
    return queue;
  }

 private:
  magma_device_t device_ = -1;
  OwnedQueue queue_;
};

template <class T>
void sundials_with_one_block(magma_queue_t queue, I n) {
  const Blocks<T> a = needing_pivots<T>(n), b(n, 1);
  const OnDevice dA(a.values), dx(b.values), dy(not_numbers<T>(n));
  Magma<T>::gemv(MagmaNoTrans, n, n, 1, dA.data(), n, dx.data(), 1, 0, dy.data(), 1, queue);
  EXPECT_TRUE(is_product(a, b, b.with(dy.values())));

  std::vector<I> pivots = unwritten(n);
  I info = -1;
  Magma<T>::getrf_gpu(n, n, dA.data(), n, pivots.data(), &info);
  ASSERT_EQ(info, 0);
  EXPECT_EQ(pivots, expected_pivots(n));
  Magma<T>::getrs_gpu(MagmaNoTrans, n, 1, dA.data(), n, pivots.data(), dx.data(), n, &info);
  EXPECT_EQ(info, 0);
  EXPECT_TRUE(is_product(a, b.with(dx.values()), b));
}

template <class T>
void sundials_with_several_blocks(magma_queue_t queue, I n) {
  const Blocks<T> a = needing_pivots<T>(n, kCount), b(n, 1, kCount);
  const OnDevice dA(a.values), dx(b.values), dy(not_numbers<T>(n * kCount));
  const OnDevice dipiv(unwritten(n * kCount));
  const std::vector<T*> unset(kCount);
  const OnDevice blocks(unset), xs(unset), ys(unset);
  const OnDevice pivots{std::vector<I*>(kCount)};
  Magma<T>::set_pointer(blocks.data(), dA.data(), n, 0, 0, n * n, kCount, queue);
  Magma<T>::set_pointer(xs.data(), dx.data(), 1, 0, 0, n, kCount, queue);
  Magma<T>::set_pointer(ys.data(), dy.data(), 1, 0, 0, n, kCount, queue);
  magma_iset_pointer(pivots.data(), dipiv.data(), 1, 0, 0, n, kCount, queue);
  Magma<T>::gemv_batched(MagmaNoTrans, n, n, 1, blocks.data(), n, xs.data(), 1, 0, ys.data(), 1, kCount,
                         queue);
  EXPECT_TRUE(is_product(a, b, b.with(dy.values())));

  I* pinned_info = nullptr;
  ASSERT_EQ(magma_imalloc_pinned(&pinned_info, kCount), MAGMA_SUCCESS);
  const auto factor = [&] {
    std::ranges::copy(unwritten(kCount), pinned_info);
    Magma<T>::getrf_batched(n, n, blocks.data(), n, pivots.data(), pinned_info, kCount, queue);
    magma_queue_sync(queue);
    return std::vector(pinned_info, pinned_info + kCount);
  };
  EXPECT_EQ(factor(), std::vector<I>(kCount));
  EXPECT_EQ(dipiv.values(), expected_pivots(n, kCount));
  Magma<T>::getrs_batched(MagmaNoTrans, n, 1, blocks.data(), n, pivots.data(), xs.data(), n, kCount, queue);
  EXPECT_TRUE(is_product(a, b.with(dx.values()), b));

  // An integrator shortens its step when a block is singular.
  Blocks<T> singular = a;
  for (I i = 0; i < n; ++i) singular.at(3, i, n - 1) = 0;
  magma_setvector(n * n * kCount, sizeof(T), singular.values.data(), 1, dA.data(), 1, queue);
  EXPECT_EQ(factor(), (std::vector<I>{0, 0, 0, n, 0}));
  magma_free_pinned(pinned_info);
}

TEST_F(Clients, Sundials) {
  magma_queue_t queue = queue_on_the_default_stream();
  EXPECT_EQ(magma_queue_get_cuda_stream(queue), nullptr);
  for (const I n : kOrders) {
    SCOPED_TRACE(n);
    sundials_with_one_block<float>(queue, n);
    sundials_with_one_block<double>(queue, n);
    sundials_with_several_blocks<float>(queue, n);
    sundials_with_several_blocks<double>(queue, n);
  }
  const OnDevice single(std::vector{1.5F});
  const OnDevice twice(std::vector{2.5});
  EXPECT_TRUE(contains(stdout_of([&] { Magma<float>::print_gpu(1, 1, single.data(), 1, queue); }), "1.5000"));
  EXPECT_TRUE(contains(stdout_of([&] { Magma<double>::print_gpu(1, 1, twice.data(), 1, queue); }), "2.5000"));
}

/// MFEM writes and reads on the default stream, and never waits for its queue.
template <class T>
void mfem(magma_queue_t queue, I n) {
  constexpr I kSides = 2;
  const Blocks<T> a = needing_pivots<T>(n, kCount), b(n, kSides, kCount);
  const OnDevice dA(a.values), dX(b.values), dY(not_numbers<T>(b.values.size())),
      dInverse(not_numbers<T>(a.values.size()));
  Magma<T>::gemm_batched_strided(MagmaNoTrans, MagmaNoTrans, n, kSides, n, 1, dA.data(), n, n * n, dX.data(),
                                 n, n * kSides, 0, dY.data(), n, n * kSides, kCount, queue);
  EXPECT_TRUE(is_product(a, b, b.with(dY.values())));

  const OnDevice dipiv(unwritten(n * kCount)), dinfo(unwritten(kCount));
  const auto factors = pointers_into(dA, n * n, kCount), inverses = pointers_into(dInverse, n * n, kCount),
             sides = pointers_into(dX, n * kSides, kCount);
  const auto pivots = pointers_into(dipiv, n, kCount);
  ASSERT_EQ(Magma<T>::getrf_batched(n, n, factors.data(), n, pivots.data(), dinfo.data(), kCount, queue),
            MAGMA_SUCCESS);
  ASSERT_EQ(Magma<T>::getrs_batched(MagmaNoTrans, n, kSides, factors.data(), n, pivots.data(), sides.data(),
                                    n, kCount, queue),
            MAGMA_SUCCESS);
  EXPECT_TRUE(is_product(a, b.with(dX.values()), b));
  ASSERT_EQ(Magma<T>::getri_outofplace_batched(n, factors.data(), n, pivots.data(), inverses.data(), n,
                                               dinfo.data(), kCount, queue),
            MAGMA_SUCCESS);
  EXPECT_TRUE(is_product(a, a.with(dInverse.values()), identities<T>(n, kCount)));
  EXPECT_EQ(dinfo.values(), std::vector<I>(kCount));
}

TEST_F(Clients, Mfem) {
  magma_queue_t queue = own_queue();
  for (const I n : kOrders) {
    SCOPED_TRACE(n);
    mfem<float>(queue, n);
    mfem<double>(queue, n);
  }
}

/// hypre asks the other precision for the block size.
template <class T>
void hypre_coarsest_level(magma_queue_t queue, I n, I block_size) {
  const Blocks<T> a = needing_pivots<T>(n), b(n, 1);
  const OnDevice dA(a.values), db(b.values), dx(b.values), dy(not_numbers<T>(n)),
      dwork(not_numbers<T>(n * block_size));
  std::vector<I> pivots = unwritten(n);
  I info = -1;
  ASSERT_EQ(Magma<T>::getrf_native(n, n, dA.data(), n, pivots.data(), &info), MAGMA_SUCCESS);
  ASSERT_EQ(Magma<T>::getrs_gpu(MagmaNoTrans, n, 1, dA.data(), n, pivots.data(), dx.data(), n, &info),
            MAGMA_SUCCESS);
  EXPECT_TRUE(is_product(a, b.with(dx.values()), b));
  ASSERT_EQ(Magma<T>::getri_gpu(n, dA.data(), n, pivots.data(), dwork.data(), n * block_size, &info),
            MAGMA_SUCCESS);
  Magma<T>::gemv(MagmaNoTrans, n, n, 1, dA.data(), n, db.data(), 1, 0, dy.data(), 1, queue);
  EXPECT_TRUE(is_product(a, b.with(dy.values()), b));
}

void hypre_approximate_inverse(magma_queue_t queue, I n) {
  const Blocks<double> a = definite<double>(n, kCount), b(n, 1, kCount);
  const OnDevice dA(a.values), dx(b.values);
  const OnDevice dinfo(unwritten(kCount));
  const auto blocks = pointers_into(dA, n * n, kCount), sides = pointers_into(dx, n, kCount);
  ASSERT_EQ(magma_dpotrf_batched(MagmaLower, n, blocks.data(), n, dinfo.data(), kCount, queue),
            MAGMA_SUCCESS);
  EXPECT_EQ(dinfo.values(), std::vector<I>(kCount));
  ASSERT_EQ(magma_dpotrs_batched(MagmaLower, n, 1, blocks.data(), n, sides.data(), n, kCount, queue),
            MAGMA_SUCCESS);
  EXPECT_TRUE(is_product(a, b.with(dx.values()), b));
}

TEST_F(Clients, Hypre) {
  magma_queue_t queue = own_queue();
  for (const I n : kOrders) {
    SCOPED_TRACE(n);
    hypre_coarsest_level<float>(queue, n, magma_get_dgetri_nb(n));
    hypre_coarsest_level<double>(queue, n, magma_get_sgetri_nb(n));
    hypre_approximate_inverse(queue, n);
  }
}

template <class T>
void kokkos_kernels(I n) {
  const Blocks<T> a = needing_pivots<T>(n), dominant = definite<T>(n), b(n, 2);
  const OnDevice dA(a.values), dX(b.values), dDominant(dominant.values), dY(b.values);
  std::vector<I> pivots = unwritten(n);
  I info = -1;
  EXPECT_EQ(Magma<T>::gesv_gpu(n, 2, dA.data(), n, pivots.data(), dX.data(), n, &info), 0);
  EXPECT_TRUE(is_product(a, b.with(dX.values()), b));
  EXPECT_EQ(Magma<T>::gesv_nopiv_gpu(n, 2, dDominant.data(), n, dY.data(), n, &info), 0);
  EXPECT_TRUE(is_product(dominant, b.with(dY.values()), b));

  for (const magma_uplo_t uplo : {MagmaLower, MagmaUpper}) {
    Blocks<T> triangle = dominant;
    for (I j = 0; j < n; ++j) {
      for (I i = 0; i < j; ++i) (uplo == MagmaLower ? triangle.at(0, i, j) : triangle.at(0, j, i)) = T{};
    }
    const OnDevice dT(triangle.values);
    EXPECT_EQ(Magma<T>::trtri_gpu(uplo, MagmaNonUnit, n, dT.data(), n, &info), 0);
    EXPECT_TRUE(is_product(triangle, triangle.with(dT.values()), identities<T>(n)));

    // Its callers read a singular triangle from the return value.
    triangle.at(0, 1, 1) = T{};
    EXPECT_EQ(Magma<T>::trtri_gpu(uplo, MagmaNonUnit, n, OnDevice(triangle.values).data(), n, &info), 2);
  }
}

TEST_F(Clients, KokkosKernels) {
  for (const I n : kOrders) {
    SCOPED_TRACE(n);
    kokkos_kernels<float>(n);
    kokkos_kernels<double>(n);
    kokkos_kernels<magmaFloatComplex>(n);
    kokkos_kernels<magmaDoubleComplex>(n);
  }
}

}  // namespace
}  // namespace gabbro::runtime_test
