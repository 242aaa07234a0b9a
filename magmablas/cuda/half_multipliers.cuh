#pragma once

// Two ways for a block of four warps to multiply 128 lines of FP16 numbers by 128 others, slab by slab.
//
// Tensor cores cut their sums short where FP32 rounds to nearest, and the bias grows with the sum's length.
// So a split product gives them no running sum: it adds their results for at most 32 terms in FP32, as
// Ootomo and Yokota do (arXiv 2203.03341). The product of the two low pieces is too small to count.

#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/barrier.cuh"
#include "magmablas/half_format.hpp"

namespace gabbro::cuda {

constexpr int kHalfLines = 128;
constexpr int kHalfSlabChunks = 8;
/// When split, high and low chunks alternate.
using HalfSlab = HalfChunk[kHalfSlabChunks][kHalfLines];

/// A warp's sums, in blocks of 16 lines of A by 8 of B. The blocks' lines of A start Step apart.
template <int OfA, int OfB, int Step>
struct TensorSums {
  float4 blocks[OfA][OfB] = {};

  /// Writes product[B's line][A's line].
  template <class Line>
  __device__ void store(Line* product, int first_a, int first_b) const {
#pragma unroll
    for (int j = 0; j < OfB; ++j) {
      Line* const pair = product + first_b + 8 * j + lane_index() % 4 * 2;
#pragma unroll
      for (int i = 0; i < OfA; ++i) {
        const int line = first_a + Step * i + lane_index() / 4;
        pair[0][line] = blocks[i][j].x;
        pair[1][line] = blocks[i][j].y;
        pair[0][line + 8] = blocks[i][j].z;
        pair[1][line + 8] = blocks[i][j].w;
      }
    }
  }
};

/// c + a * scale.
__device__ inline float4 add_scaled(float4 c, float4 a, float scale) {
  return {fmaf(a.x, scale, c.x), fmaf(a.y, scale, c.y), fmaf(a.z, scale, c.z), fmaf(a.w, scale, c.w)};
}

/// Each warp takes a quarter of the product, through its registers.
template <int Pieces>
class WarpMultiplier {
 public:
  __device__ void add(const HalfSlab& A, const HalfSlab& B) {
    const int lane = lane_index();
#pragma unroll Pieces == 1 ? 4 : 1
    for (int chunk = 0; chunk < kHalfSlabChunks; chunk += 2 * Pieces) {
      Fragment a[kFragments][Pieces];
#pragma unroll
      for (int i = 0; i < kFragments; ++i)
        load(a[i], A + chunk + lane / 16 * Pieces, first_a() + 16 * i + lane % 16);
#pragma unroll
      for (int j = 0; j < kFragments; ++j) {
        Fragment b[Pieces];
        load(b, B + chunk + lane / 8 % 2 * Pieces, first_b() + 16 * j + lane / 16 * 8 + lane % 8);
#pragma unroll
        for (int i = 0; i < kFragments; ++i) {
          add_block(sums_.blocks[i][2 * j], a[i], b, 0);
          add_block(sums_.blocks[i][2 * j + 1], a[i], b, 1);
        }
      }
    }
  }

  template <class Line>
  __device__ void store(Line* product) const {
    sums_.store(product, first_a(), first_b());
  }

 private:
  static constexpr int kLines = kHalfLines / 2;
  static constexpr int kFragments = kLines / 16;
  /// 16 entries of 16 lines.
  using Fragment = unsigned[4];

  __device__ static int first_a() { return warp_index() % 2 * kLines; }
  __device__ static int first_b() { return warp_index() / 2 * kLines; }

  __device__ static void load(Fragment (&pieces)[Pieces], const HalfChunk (*chunks)[kHalfLines], int line) {
#pragma unroll
    for (int piece = 0; piece < Pieces; ++piece) {
      Fragment& words = pieces[piece];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(shared_address(&chunks[piece][line]))
                   : "memory");
    }
  }

  /// c + a * b^T, for one half of b's lines.
  __device__ static float4 multiply(const Fragment& a, const Fragment& b, int half, float4 c = {}) {
    float4 d;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%10, %11, %12, %13};"
        : "=f"(d.x), "=f"(d.y), "=f"(d.z), "=f"(d.w)
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * half]), "r"(b[2 * half + 1]), "f"(c.x),
          "f"(c.y), "f"(c.z), "f"(c.w));
    return d;
  }

  __device__ static void add_block(float4& sum, const Fragment (&a)[Pieces], const Fragment (&b)[Pieces],
                                   int half) {
    if constexpr (Pieces == 1) {
      sum = multiply(a[0], b[0], half, sum);
    } else {
      const float4 low = multiply(a[0], b[1], half, multiply(a[1], b[0], half));
      sum = add_scaled(sum, multiply(a[0], b[0], half, add_scaled({}, low, 1 / kLowScale)), 1);
    }
  }

  TensorSums<kFragments, 2 * kFragments, 16> sums_;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// The four warps work as one, and Hopper's tensor cores read shared memory themselves.
template <int Pieces>
class GroupMultiplier {
 public:
  __device__ void add(const HalfSlab& A, const HalfSlab& B) {
    // A strip of the product of one piece of A and one of B.
    const auto start_slab = [&](Strip& d, int strip, int of_a, int of_b, unsigned adds) {
#pragma unroll
      for (int chunk = 0; chunk < kHalfSlabChunks; chunk += 2 * Pieces) {
        start(d, describe(A) + (chunk + of_a) * kHalfLines + strip * kStripLines,
              describe(B) + (chunk + of_b) * kHalfLines, chunk == 0 ? adds : 1);
      }
    };
    if constexpr (Pieces == 1) {
      begin();
      start_slab(sums_.blocks[0], 0, 0, 0, 1);
      start_slab(sums_.blocks[1], 1, 0, 0, 1);
      for (Strip& strip : sums_.blocks) finish(strip);
    } else {
      // A zero that the compiler cannot see. It would give each term registers of its own, and run out.
      const unsigned replaces = blockIdx.y;
#pragma unroll
      for (int strip = 0; strip < 2; ++strip) {
        begin();
        start_slab(term_, strip, 1, 0, replaces);
        start_slab(term_, strip, 0, 1, 1);
        add_term(sums_.blocks[strip], 1 / kLowScale);
        begin();
        start_slab(term_, strip, 0, 0, replaces);
        add_term(sums_.blocks[strip], 1);
      }
    }
  }

  template <class Line>
  __device__ void store(Line* product) const {
    sums_.store(product, 16 * warp_index(), 0);
  }

 private:
  static constexpr int kStripLines = kHalfLines / 2;
  static constexpr int kBlocks = kHalfLines / 8;
  /// A thread's share of half of A's lines times all of B's.
  using Strip = float4[kBlocks];

  /// In chunks: the slab's address, the step between the two chunks of a product, and that between groups of
  /// eight lines.
  __device__ static std::uint64_t describe(const HalfSlab& slab) {
    return (shared_address(&slab) / sizeof(HalfChunk) & 0x3fff) | Pieces * kHalfLines << 16 | 8ULL << 32;
  }

  __device__ static void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

#define GABBRO_BLOCK(j) "+f"(d[j].x), "+f"(d[j].y), "+f"(d[j].z), "+f"(d[j].w)
#define GABBRO_BLOCKS(j) GABBRO_BLOCK(j), GABBRO_BLOCK(j + 1), GABBRO_BLOCK(j + 2), GABBRO_BLOCK(j + 3)
#define GABBRO_STRIP GABBRO_BLOCKS(0), GABBRO_BLOCKS(4), GABBRO_BLOCKS(8), GABBRO_BLOCKS(12)

  /// Starts d = a * b^T over 16 entries, or d += a * b^T.
  __device__ static void start(Strip& d, std::uint64_t a, std::uint64_t b, unsigned adds) {
    asm volatile(
        "{ .reg .pred adds; setp.ne.u32 adds, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
        "}, %64, %65, adds, 1, 1, 0, 0; }"
        : GABBRO_STRIP
        : "l"(a), "l"(b), "r"(adds)
        : "memory");
  }

  /// Waits for all that was started, so that d can be read.
  __device__ static void finish(Strip& d) {
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : GABBRO_STRIP::"memory");
  }

#undef GABBRO_STRIP
#undef GABBRO_BLOCKS
#undef GABBRO_BLOCK

  __device__ void add_term(Strip& sum, float scale) {
    finish(term_);
#pragma unroll
    for (int j = 0; j < kBlocks; ++j) sum[j] = add_scaled(sum[j], term_[j], scale);
  }

  Strip term_ = {};
  TensorSums<2, kBlocks, kStripLines> sums_;
};

#endif

}  // namespace gabbro::cuda
