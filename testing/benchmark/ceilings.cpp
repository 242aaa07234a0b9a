#include "testing/benchmark/ceilings.hpp"

#include <cstdio>

#include "testing/harness/gpu.hpp"

namespace gabbro::testing::benchmark {

void Ceilings::measure(Precision precision, Buffer& room) {
  if (!device_.is_gpu() || flops_per_second_.contains(precision)) return;
  // Thousands of tiles, so that the last, partly filled wave of them costs little.
  constexpr Index kOrder = 12288;
  const Index depth = is_complex(precision) ? 2048 : 4096;
  const View all = room.matrix(precision, kOrder, kOrder + 2 * depth);
  fill_random(device_, all, 0);
  const Index column_bytes = kOrder * element_size(precision);
  const auto columns = [&](Index first, Index count) {
    View part = all.top_left(kOrder, count);
    part.data = {static_cast<char*>(all.data) + first * column_bytes};
    return part;
  };
  const auto nothing = [] {};

  if (bytes_per_second_ == 0) {
    constexpr int kCopies = 8;  // In one timed run, so that the wait at its end hardly counts.
    const Index half = all.cols / 2;
    const double seconds = stopwatch_.time(nothing, [&] {
      for (int i = 0; i < kCopies; ++i) copy_on_gpu(all.data, columns(half, half).data, half * column_bytes);
    });
    bytes_per_second_ = 2.0 * kCopies * static_cast<double>(half * column_bytes) / seconds;
    std::printf("%% copy ceiling: %.0f GB/s, read and written\n", bytes_per_second_ / 1e9);
  }

  const auto rate_of = [&](int products) {
    const double seconds = stopwatch_.time(nothing, [&] {
      for (int i = 0; i < products; ++i) {
        multiply_on_gpu(columns(0, depth), columns(depth, depth), columns(2 * depth, kOrder),
                        device_.queue());
      }
    });
    return products * (is_complex(precision) ? 8.0 : 2.0) * static_cast<double>(kOrder * kOrder * depth) /
           seconds;
  };
  const Rates rates = flops_per_second_[precision] = {rate_of(1), rate_of(is_complex(precision) ? 10 : 20)};
  std::printf("%% %cgemm ceiling: %.1f TFLOP/s, and %.1f sustained\n", static_cast<char>(precision),
              rates.burst / 1e12, rates.sustained / 1e12);
}

std::optional<double> Ceilings::fraction(const Problem& problem, double seconds) const {
  const View& a = problem.a;
  if (!flops_per_second_.contains(a.precision)) return std::nullopt;
  if (problem.factors() || problem.is_orthogonal() || problem.b.cols > 1) {
    const Rates& rates = flops_per_second_.at(a.precision);
    return flop_count(problem) / seconds / (seconds < kBurstSeconds ? rates.burst : rates.sustained);
  }
  // The two triangular solves read n^2 elements between them.
  return static_cast<double>(a.rows * a.cols * element_size(a.precision)) / seconds / bytes_per_second_;
}

}  // namespace gabbro::testing::benchmark
