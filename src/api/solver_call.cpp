#include "api/solver_call.hpp"

#include <sstream>

#include "core/log.hpp"
#include "core/settings.hpp"

namespace gabbro {
namespace {

thread_local FactorResult last_result;

}  // namespace

bool WorkArguments::answer_query() const {
  if (*host_bytes >= 0 && *device_bytes >= 0) return false;
  *host_bytes = *device_bytes = 0;
  return true;
}

Triangle require_triangle(int position, magma_uplo_t uplo) {
  require(uplo == MagmaLower || uplo == MagmaUpper, position, "uplo", uplo);
  return uplo == MagmaLower ? Triangle::kLower : Triangle::kUpper;
}

Transposition require_transposition(int position, magma_trans_t trans) {
  if (trans == MagmaNoTrans) return Transposition::kNone;
  require(trans == MagmaTrans || trans == MagmaConjTrans, position, "trans", trans);
  return trans == MagmaTrans ? Transposition::kTranspose : Transposition::kAdjoint;
}

PanelPlace require_mode(int position, magma_mode_t mode) {
  require(mode == MagmaHybrid || mode == MagmaNative, position, "mode", mode);
  return mode == MagmaHybrid ? PanelPlace::kCpu : PanelPlace::kDevice;
}

bool SolverCall::start(Index rows, Index cols, const std::optional<WorkArguments>& work) {
  rows_ = rows;
  cols_ = cols;
  if (rows == 0 || cols == 0) return false;
  Queue& critical = context_.emplace().critical();
  for (int q = 0; work && q < work->queue_count; ++q) critical.follow(from_handle(work->queues[q]));
  return true;
}

bool SolverCall::report(const FactorResult& result) {
  last_result = result_ = result;
  return result.info == 0;
}

Index SolverCall::finish() {
  if (!context_) return 0;
  context_->critical().sync();
  if (settings().log) {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - started_;
    std::ostringstream line;
    line << routine_ << " size=" << rows_ << 'x' << cols_ << " backend=" << backend().name()
         << " cpu_panels=" << result_.cpu_panels << " device_panels=" << result_.device_panels
         << " info=" << result_.info << " ms=" << elapsed.count();
    write_log(line.str());
  }
  return result_.info;
}

const FactorResult& last_factorization() { return last_result; }

}  // namespace gabbro
