// Transfers between a host matrix and its block-cyclic parts.

#include <type_traits>

#include "api/door.hpp"
#include "core/cyclic.hpp"

namespace gabbro {
namespace {

/// Calls step(queue) with the device of one part current. A null queue is that device's default stream.
template <class Step>
void on_part(const magma_queue_t* queues, Index part, const Step& step) {
  require(queues[part] != nullptr || part < backend().device_count(), 1, "ngpu", part + 1);
  const DeviceScope scope(queues[part] == nullptr ? narrow(part) : from_handle(queues[part]).device());
  step(from_handle(queues[part]));
}

/// Copies from whichever of the whole matrix and its parts is const.
template <class Whole, class Part>
void transfer_cyclic(const char* routine, Dealt dealt, Index ngpu, Index m, Index n, Index nb, Whole* hA,
                     Index lda, Part* const* dA, Index ldda, const magma_queue_t* queues) {
  constexpr bool kScatters = std::is_const_v<Whole>;
  guarded(routine, [&] {
    require(ngpu >= 1, 1, "ngpu", ngpu);
    require_size(2, "m", m);
    require_size(3, "n", n);
    require(nb >= 1, 4, "nb", nb);
    const Index part_rows = dealt == Dealt::kRows ? (1 + m / (nb * ngpu)) * nb : m;
    if (kScatters) require(lda >= m, 6, "lda", lda);
    require(ldda >= part_rows, kScatters ? 8 : 6, "ldda", ldda);
    require(lda >= m, 8, "lda", lda);
    if (m == 0 || n == 0) return;

    const auto blocks_of = [&](auto matrix, Range range) {
      return dealt == Dealt::kRows ? matrix.rows(range) : matrix.cols(range);
    };
    const Index length = dealt == Dealt::kRows ? m : n;
    const CyclicLayout layout{nb, narrow(ngpu)};
    for (const Range block : layout.blocks({0, length})) {
      const int part = layout.owner_of(block.begin);
      const auto in_whole = blocks_of(MatrixView(hA, m, n, lda), block);
      const auto in_part = blocks_of(MatrixView(dA[part], m, n, ldda), layout.local(part, block));
      on_part(queues, part, [&](Queue& queue) {
        if constexpr (kScatters) {
          queue.copy(in_whole, in_part);
        } else {
          queue.copy(in_part, in_whole);
        }
      });
    }
    for (Index part = 0; part < std::min(ngpu, ceil_div(length, nb)); ++part)
      on_part(queues, part, [](Queue& queue) { queue.sync(); });
  });
}

}  // namespace
}  // namespace gabbro

#define GABBRO_DEFINE_CYCLIC(p, T, layout, dealt)                                                        \
  void magma_##p##setmatrix_1D_##layout##_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                  magma_int_t nb, const T* hA, magma_int_t lda, T* dA[], \
                                                  magma_int_t ldda, magma_queue_t queues[]) {            \
    gabbro::transfer_cyclic(__func__, dealt, ngpu, m, n, nb, hA, lda, dA, ldda, queues);                 \
  }                                                                                                      \
  void magma_##p##getmatrix_1D_##layout##_bcyclic(magma_int_t ngpu, magma_int_t m, magma_int_t n,        \
                                                  magma_int_t nb, const T* const dA[], magma_int_t ldda, \
                                                  T* hA, magma_int_t lda, magma_queue_t queues[]) {      \
    gabbro::transfer_cyclic(__func__, dealt, ngpu, m, n, nb, hA, lda, dA, ldda, queues);                 \
  }

#define GABBRO_DEFINE_BLOCK_CYCLIC(p, T)                   \
  GABBRO_DEFINE_CYCLIC(p, T, col, gabbro::Dealt::kColumns) \
  GABBRO_DEFINE_CYCLIC(p, T, row, gabbro::Dealt::kRows)

GABBRO_FOR_EACH_PRECISION(GABBRO_DEFINE_BLOCK_CYCLIC)
