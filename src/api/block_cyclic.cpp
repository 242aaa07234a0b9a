// Transfers between a host matrix and its block-cyclic parts.

#include <cstdint>
#include <type_traits>

#include "api/door.hpp"

namespace gabbro {
namespace {

enum class Dealt : std::uint8_t { kColumns, kRows };

/// Calls step(queue) with the device of one part current. A null queue is that device's default stream.
template <class Step>
void on_part(const magma_queue_t* queues, Index part, const Step& step) {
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
    const Index blocks = ceil_div(length, nb);
    for (Index block = 0; block < blocks; ++block) {
      const Range global = Range{block * nb, length}.split_after(nb).first;
      const Index local_begin = block / ngpu * nb;
      const auto in_whole = blocks_of(MatrixView(hA, m, n, lda), global);
      const auto in_part =
          blocks_of(MatrixView(dA[block % ngpu], m, n, ldda), {local_begin, local_begin + global.size()});
      on_part(queues, block % ngpu, [&](Queue& queue) {
        if constexpr (kScatters) {
          queue.copy(in_whole, in_part);
        } else {
          queue.copy(in_part, in_whole);
        }
      });
    }
    for (Index part = 0; part < std::min(ngpu, blocks); ++part)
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
