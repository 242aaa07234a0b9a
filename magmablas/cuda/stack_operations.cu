// The copy takes a block for each tile: a piece of one large member, or several small ones. It passes through
// shared memory, so that both stacks are met along their memory.

#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"
#include "magmablas/stack_operations.hpp"

namespace gabbro::cuda {
namespace {

constexpr int kStackThreads = 256;
constexpr int kEntriesPerThread = 8;
constexpr int kTileEntries = kStackThreads * kEntriesPerThread;

/// One of a tile's three sides. Its pieces are of about equal size, so that no tile is nearly empty.
struct TileSide {
  int length;
  unsigned pieces;
  /// Divides by `length` in one product, exactly for the numbers within a tile.
  unsigned long long reciprocal;

  TileSide(Index whole, Index most)
      : length(narrow(ceil_div(whole, ceil_div(whole, most)))),
        pieces(narrow(ceil_div(whole, length))),
        reciprocal((1ULL << 32) / length + 1) {}

  /// Takes the lowest digit off `number`.
  __device__ int take_digit(int& number) const {
    const auto quotient = static_cast<int>(static_cast<unsigned>(number) * reciprocal >> 32);
    const int digit = number - quotient * length;
    number = quotient;
    return digit;
  }
};

struct Place {
  int row;
  int col;
  int member;
};

template <class Entry>
__global__ void __launch_bounds__(kStackThreads)
    copy_stack_kernel(const __grid_constant__ StackCopy copy, TileSide rows, TileSide cols, int members,
                      bool by_rows) {
  __shared__ Entry tile[kTileEntries + kTileEntries / kWarpSize];
  __shared__ Index starts[kTileEntries / 2];
  const StackLayout& layout = copy.layout;
  const Index top = Index{blockIdx.x % rows.pieces} * rows.length;
  const Index left = Index{blockIdx.x / rows.pieces % cols.pieces} * cols.length;
  const Index first = Index{blockIdx.x / rows.pieces / cols.pieces} * members;
  const Place end{static_cast<int>(min(Index{rows.length}, layout.rows.length - top)),
                  static_cast<int>(min(Index{cols.length}, layout.cols.length - left)),
                  static_cast<int>(min(Index{members}, layout.count - first))};

  const auto for_each = [&](bool along_rows, auto visit) {
#pragma unroll
    for (int k = 0; k < kEntriesPerThread; ++k) {
      Place at{0, 0, k * kStackThreads + thread_index()};
      const int inner = (along_rows ? cols : rows).take_digit(at.member);
      const int outer = (along_rows ? rows : cols).take_digit(at.member);
      at.row = along_rows ? outer : inner;
      at.col = along_rows ? inner : outer;
      const int slot = (at.member * cols.length + at.col) * rows.length + at.row;
      if (at.row < end.row && at.col < end.col && at.member < end.member)
        visit(k, at, tile[slot + slot / kWarpSize]);
    }
  };

  for (int member = thread_index(); member < end.member; member += kStackThreads)
    starts[member] = layout.offset(first + member, top, left);
  __syncthreads();

  // Through registers, so that the loads are in flight together.
  const auto* const source = static_cast<const Entry*>(copy.source);
  Entry taken[kEntriesPerThread] = {};
  for_each(by_rows, [&](int k, Place at, Entry&) {
    taken[k] = source == nullptr
                   ? Entry{{1}}
                   : source[starts[at.member] + at.row * layout.rows.stride + at.col * layout.cols.stride];
  });
  if (by_rows) {
    for_each(true, [&](int k, Place, Entry& held) { held = taken[k]; });
    __syncthreads();
  }
  Entry* const target = static_cast<Entry*>(copy.target) + first * copy.stride + left * copy.ld + top;
  for_each(false, [&](int k, Place at, Entry& held) {
    const Entry x = by_rows ? held : taken[k];
    target[at.member * copy.stride + at.col * copy.ld + at.row] =
        copy.kept.holds(top + at.row, left + at.col) ? copy.finished(x) : Entry{};
  });
}

__global__ void copy_pivots_kernel(const __grid_constant__ PivotCopy copy) {
  if (const Index entry = Index{block_index()} * kStackThreads + thread_index(); entry < copy.entries())
    copy(entry);
}

/// A team of `lanes` for each member.
template <class Survey>
__global__ void stack_survey_kernel(const __grid_constant__ Survey survey, int lanes) {
  const Index member = Index{block_index()} * (kStackThreads / lanes) + thread_index() / lanes;
  const Index terms = member < survey.count ? survey.terms : 0;
  Tally tally = Survey::nothing();
#pragma unroll 8
  for (Index k = thread_index() % lanes; k < terms; k += lanes)
    tally = Survey::merge(tally, survey.term(member, k));
  for (int gap = lanes / 2; gap > 0; gap /= 2) {
    tally = Survey::merge(
        tally, {__shfl_xor_sync(kAllLanes, tally.first, gap), __shfl_xor_sync(kAllLanes, tally.second, gap)});
  }
  if (member >= survey.count || thread_index() % lanes != 0) return;
  if (const auto key = survey.key(member, tally); key != Findings::kNoKey)
    atomicMin(&survey.findings->worst, key);
}

}  // namespace

void copy_stack(Queue& queue, const StackCopy& copy) {
  const StackLayout& layout = copy.layout;
  const bool by_rows = layout.rows.length > 1 && layout.cols.length > 1 &&
                       std::abs(layout.cols.stride) < std::abs(layout.rows.stride);
  const TileSide rows(layout.rows.length,
                      by_rows ? std::max<Index>(64, kTileEntries / layout.cols.length) : 256);
  const TileSide cols(layout.cols.length, kTileEntries / rows.length);
  const int members = kTileEntries / std::max(2, rows.length * cols.length);
  const Index blocks = Index{rows.pieces} * cols.pieces * ceil_div(layout.count, members);
  copy.with_entry([&](auto entry) {
    launch<copy_stack_kernel<decltype(entry)>>(cuda_queue(queue), {blocks, kStackThreads}, copy, rows, cols,
                                               members, by_rows);
  });
}

void copy_pivots(Queue& queue, const PivotCopy& copy) {
  launch<copy_pivots_kernel>(cuda_queue(queue), {ceil_div(copy.entries(), kStackThreads), kStackThreads},
                             copy);
}

template <class Survey>
void survey_members(Queue& queue, const Survey& survey) {
  const auto lanes = std::bit_floor<unsigned>(std::clamp<Index>(survey.terms / 2, 1, kWarpSize));
  launch<stack_survey_kernel<Survey>>(cuda_queue(queue),
                                      {ceil_div(survey.count, kStackThreads / lanes), kStackThreads}, survey,
                                      static_cast<int>(lanes));
}

template void survey_members(Queue&, const FactorSurvey&);
template void survey_members(Queue&, const RankSurvey&);

}  // namespace gabbro::cuda
