#include "testing/batched/targets.hpp"

#include <array>

#include "testing/batched/sweep.hpp"

namespace gabbro::testing::batched {
namespace {

struct Recorded {
  int order;
  double getrf_ms;
  double potrf_ms;
};

constexpr std::array<Recorded, 8> kMagma{{{4, 0.019, 0.048},
                                          {8, 0.048, 0.100},
                                          {16, 0.154, 0.213},
                                          {32, 0.962, 0.704},
                                          {64, 2.02, 0.395},
                                          {128, 8.03, 1.97},
                                          {256, 4.23, 1.01},
                                          {512, 20.2, 3.91}}};

/// Double getrf and potrf of enough matrices to fill the GPU.
bool is_headline(const Job& job) {
  return job.precision == Precision::d && only_factors(job.routine) && !is_qr(job.routine) && job.pivoting &&
         !is_varying(job.form) && job.count >= filling_count(job.largest().rows);
}

}  // namespace

std::optional<double> magma_seconds(const Job& job) {
  const bool is_lower = job.routine == Routine::getrf || job.uplo == 'L';
  for (const auto& [order, getrf_ms, potrf_ms] : kMagma) {
    if (is_headline(job) && is_lower && job.largest().rows == order && job.count == filling_count(order))
      return 1e-3 * (job.routine == Routine::getrf ? getrf_ms : potrf_ms);
  }
  return std::nullopt;
}

std::optional<double> margin(const Record& row) {
  if (row.uniform_seconds) return 1.5 * *row.uniform_seconds / row.gabbro.seconds;
  const int order = row.job.largest().rows;
  if (row.peer && is_qr(row.job.routine) && order <= 64 && row.job.count >= filling_count(order)) {
    const double factor = row.job.routine == Routine::geqrf ? 3 : 2;
    return std::max(row.peer->seconds / factor, 1.5 * row.copy_seconds.value_or(0)) / row.gabbro.seconds;
  }
  if (!row.peer || !is_headline(row.job)) return row.ratio();
  double allowed = std::max(row.peer->seconds / 2.2, 1.4 * row.copy_seconds.value_or(0));
  if (const std::optional<double> magma = magma_seconds(row.job)) {
    const bool must_win = row.job.routine == Routine::getrf && order >= 64;
    allowed = std::min(allowed, must_win ? *magma / 1.3 : *magma * 1.15);
  }
  return allowed / row.gabbro.seconds;
}

}  // namespace gabbro::testing::batched
