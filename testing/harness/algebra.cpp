#include "testing/harness/algebra.hpp"

#include <lapacke.h>

#include <numeric>
#include <utility>

#include "testing/harness/gpu.hpp"
#include "testing/matrices/parallel.hpp"

namespace gabbro::testing {
namespace {

/// Runs `kernel` beside the data in `memory`. One call of it touches `cost` elements.
void run(Device& device, Memory memory, const Kernel& kernel, Index rows, Index cols, Index cost) {
  if (rows == 0 || cols == 0) return;
  if (memory == Memory::device && device.is_gpu()) {
    run_on_gpu(kernel, rows, cols);
    return;
  }
  parallel_ranges(rows, cols * cost, [&](Index begin, Index end) {
    const auto loop = [&](const auto& body) {
      for (Index col = 0; col < cols; ++col) {
        for (Index row = begin; row < end; ++row) body(row, col);
      }
    };
    std::visit(loop, kernel);
  });
}

/// The sum of `term` over each row of `operand`, once for each column of `x`.
Vectors row_sums(Device& device, const Operand& operand, Term term, Vectors x = Vectors(0, 1)) {
  // Splitting the rows gives a GPU enough threads and keeps a CPU's columns in its cache.
  const Index chunks =
      std::clamp<Index>(operand.cols() / 128, 1, operand.a.memory == Memory::host ? 512 : 128);
  const Index rows = operand.rows();
  const Index vectors = x.cols();
  Vectors totals(rows, vectors);

  const Memory memory = operand.a.memory;
  const Index elements = x.size() + totals.size() * (chunks + 1);
  Wide* next = device.scratch(memory).reserve(elements * sizeof(Wide));
  const auto take = [&](Index height, Index width) {
    return View{{std::exchange(next, next + height * width)},
                Precision::z,
                height,
                width,
                std::max<Index>(height, 1),
                memory};
  };
  const View near_x = take(x.rows(), vectors);
  const View near_sums = take(rows, chunks * vectors);
  const View near_totals = take(rows, vectors);

  device.copy(view_of(x), near_x);
  run(device, memory, PartialRowSums{operand, term, near_x, near_sums, chunks}, rows, chunks * vectors,
      operand.cols() / chunks);
  run(device, memory, TotalRowSums{near_sums, chunks, near_totals}, rows, vectors, chunks);
  device.copy(near_totals, view_of(totals));
  return totals;
}

}  // namespace

void fill_random(Device& device, const View& a, std::uint64_t seed, bool positive_definite) {
  // The rest has eigenvalues up to about 1.64 sqrt(n). A larger diagonal would hide wrong updates from the
  // check.
  const double diagonal = positive_definite ? 2 * std::sqrt(static_cast<double>(a.rows)) + 2 : 0;
  run(device, a.memory, RandomFill{a, seed, diagonal}, a.rows, a.cols, 1);
}

void fill_kind(Device& device, const View& a, Kind kind, double condition) {
  run(device, a.memory, KindFill{{a, 1}, kind, condition}, a.rows, a.cols, 1);
  for (Index bit = 1; kind >= Kind::svd && bit < a.rows; bit *= 2) {
    run(device, a.memory, RandomRotations{a, bit, false, 2}, a.rows, a.cols, 1);
    run(device, a.memory, RandomRotations{a, bit, true, kind == Kind::spd ? 2U : 3U}, a.rows, a.cols, 1);
  }
}

Vectors multiply(Device& device, const Operand& operand, Vectors x) {
  return row_sums(device, operand, Term::product, std::move(x));
}

double norm(Device& device, const Operand& operand, Norm kind) {
  if (kind == Norm::infinity) return norm(row_sums(device, operand, Term::magnitude), kind);
  const Vectors squares = row_sums(device, operand, Term::square);
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), std::complex<double>()).real());
}

double norm(Vectors x, Norm kind) {
  Matrix<double> work(x.rows(), 1);
  return LAPACKE_zlange_work(LAPACK_COL_MAJOR, static_cast<char>(kind), static_cast<lapack_int>(x.rows()),
                             static_cast<lapack_int>(x.cols()), AnyPointer{x.data()},
                             static_cast<lapack_int>(x.ld()), work.data());
}

double balancing_scale(Device& device, const View& a) {
  constexpr int kHeadroom = 32;  // Bits enough for the sum of a row of the largest numbers.
  const double size = norm(device, {a, 'N', Part::all, std::ldexp(1.0, -kHeadroom)}, Norm::infinity);
  if (size == 0 || !std::isfinite(size)) return 1;
  return std::ldexp(1.0, -std::clamp(std::ilogb(size) + kHeadroom, -960, 960) / 2 * 2);
}

}  // namespace gabbro::testing
