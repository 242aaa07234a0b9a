#include "out_of_core/strip_solver.hpp"

#include "core/tuning.hpp"
#include "magmablas/operations.hpp"
#include "runtime/timeline.hpp"
#include "triangular/solve.hpp"

namespace gabbro {
namespace {

/// Whether the solve takes a strip's entries as rows of its matrix.
bool takes_rows(const FactorSolve& solve, Dealt dealt) {
  return (solve.op != Transposition::kNone) != (dealt == Dealt::kRows);
}

}  // namespace

template <Scalar T>
StripSolver<T>::StripSolver(const Contexts& contexts, Courier& courier, const Method<T>& method,
                            MatrixView<T> B)
    : contexts_(contexts), courier_(courier), method_(method), B_(B) {
  const Index affordable = std::max<Index>(1, available_elements<T>(contexts) / 6 / aligned_ld<T>(B.rows()));
  const Index width = std::min({B.cols(), affordable, tuning<T>().stream_right_hand_sides});
  for (Context* context : contexts)
    solutions_.push_back(context->matrix<T>(Memory::kDevice, B.rows(), width));
  if (!method.pivots.empty()) permuter_.emplace(*contexts[0], B.rows(), width, 1);
}

template <Scalar T>
void StripSolver<T>::solve(Transposition op, const CyclicMatrix<T>& factors) {
  const CyclicMatrix<T> by_columns = factors.dealt == Dealt::kRows ? transposed(factors) : factors;
  solve_in_groups(op, [&](const FactorSolve& solve) {
    for (Strip strip : strips(solve, factors.dealt, factors.layout)) {
      strip.diagonal_block = by_columns.part(strip.owner, strip.steps, strip.steps);
      strip.beside_block = by_columns.part(strip.owner, strip.beside, strip.steps);
      eliminate(solve, factors.dealt, strip);
    }
  });
}

template <Scalar T>
void StripSolver<T>::solve(Transposition op, MatrixView<T> host_factors, std::vector<Room<T>> rooms) {
  const Index n = B_.rows();
  const int owners = narrow(std::ssize(contexts_));
  const Index size = rooms.empty() ? available_elements<T>(contexts_) : rooms[0].left();
  const Index width =
      std::max<Index>(1, Room<T>::most_columns(size / kBuffers, n, std::min(n, tuning<T>().stream_chunk)));
  while (rooms.size() < contexts_.size())
    rooms.emplace_back(*contexts_[rooms.size()], kBuffers * Room<T>::size_of(n, width));
  std::vector<MatrixView<T>> buffers;
  buffers.reserve(kBuffers * contexts_.size());
  for (int k = 0; k < kBuffers * owners; ++k)
    buffers.push_back(rooms[static_cast<std::size_t>(k % owners)].cut(n, width));

  solve_in_groups(op, [&](const FactorSolve& solve) {
    std::vector<Strip> all = strips(solve, Dealt::kColumns, {width, owners});
    std::vector<Delivery> arrivals;
    const auto fetch_next = [&] {
      if (arrivals.size() == all.size()) return;
      Strip& strip = all[arrivals.size()];
      const auto number = static_cast<std::size_t>(strip.steps.begin / width);
      const MatrixView<T> buffer = buffers[number % buffers.size()].cols({0, strip.steps.size()});
      const MatrixView<T> source = host_factors.cols(strip.steps);
      strip.diagonal_block = buffer.rows(strip.steps);
      strip.beside_block = buffer.rows(strip.beside);
      constexpr Direction kIn = Direction::kToDevice;
      arrivals.push_back(
          courier_.carry(kIn, source.rows(strip.steps), strip.owner, strip.diagonal_block, solve.triangle));
      arrivals.back().add(courier_.carry(kIn, source.rows(strip.beside), strip.owner, strip.beside_block));
    };
    for (std::size_t k = 0; k < buffers.size(); ++k) fetch_next();
    for (std::size_t k = 0; k < all.size(); ++k) {
      arrivals[k].wait();
      eliminate(solve, Dealt::kColumns, all[k]);
      queue(holder_).sync();
      fetch_next();
    }
  });
}

template <Scalar T>
void StripSolver<T>::solve_in_groups(Transposition op,
                                     const std::function<void(const FactorSolve&)>& solve_with) {
  const bool transposes = op != Transposition::kNone;
  const auto permute = [&] {
    const DeviceScope scope(queue(0).device());
    permuter_->permute(solution(0), solution(0), method_.pivots, 0, transposes);
  };
  for (const Range group : pieces(B_.all_cols(), solutions_[0].cols())) {
    group_width_ = group.size();
    courier_.carry(Direction::kToDevice, B_.cols(group), 0, solution(0)).wait();
    if (permuter_ && !transposes) permute();
    for (const FactorSolve& solve : method_.solves(op)) solve_with(solve);
    move_solution_to(0);
    if (permuter_ && transposes) permute();
    queue(0).sync();
    courier_.carry(Direction::kToHost, B_.cols(group), 0, solution(0)).wait();
  }
}

template <Scalar T>
auto StripSolver<T>::strips(const FactorSolve& solve, Dealt dealt, CyclicLayout layout) const
    -> std::vector<Strip> {
  const Index n = B_.rows();
  const bool reach_down = (solve.triangle == Triangle::kLower) == (dealt == Dealt::kColumns);
  std::vector<Strip> all;
  for (const Range steps : layout.blocks({0, n}))
    all.push_back(
        {steps, reach_down ? Range{steps.end, n} : Range{0, steps.begin}, layout.owner_of(steps.begin)});
  if (reach_down == takes_rows(solve, dealt)) std::ranges::reverse(all);
  return all;
}

template <Scalar T>
void StripSolver<T>::eliminate(const FactorSolve& solve, Dealt dealt, const Strip& strip) {
  move_solution_to(strip.owner);
  Queue& own = queue(strip.owner);
  const DeviceScope scope(own.device());
  const Span span(own, "triangular solve");
  const auto as_stored = [&](ConstView<T> block) {
    return dealt == Dealt::kRows ? transposed(block) : block;
  };
  const ConstView<T> beside = apply(solve.op, as_stored(strip.beside_block));
  const MatrixView<T> X = solution(strip.owner);

  const bool by_rows = takes_rows(solve, dealt);
  if (by_rows) operations<T>().subtract_product(own, beside, X.rows(strip.beside), X.rows(strip.steps));
  solve_triangular(own, solve.view<T>(as_stored(strip.diagonal_block)), X.rows(strip.steps));
  if (!by_rows) operations<T>().subtract_product(own, beside, X.rows(strip.steps), X.rows(strip.beside));
}

template <Scalar T>
void StripSolver<T>::move_solution_to(int owner) {
  if (owner == holder_) return;
  queue(owner).follow(queue(holder_));
  queue(owner).copy(ConstView<T>(solution(holder_)), solution(owner));
  holder_ = owner;
}

#define GABBRO_INSTANTIATE(T) template class StripSolver<T>;
GABBRO_FOR_EACH_SCALAR(GABBRO_INSTANTIATE)

}  // namespace gabbro
