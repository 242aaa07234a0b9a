#include "magmablas/batch_survey.hpp"

#include "magma_config.h"
#include "runtime/context.hpp"

namespace gabbro {
namespace {

#ifdef MAGMA_HAVE_CUDA
/// A Context would cost three streams that the survey has no use for.
MemoryPool& pinned_pool() {
  static MemoryPool* const pool = new MemoryPool(Memory::kPinned);
  [[maybe_unused]] static const bool registered = (on_release_pools([]() noexcept { pool->clear(); }), true);
  return *pool;
}

std::vector<Finding> survey_on_gpu(Queue& queue, std::span<const SizeRule> rules, int count) {
  constexpr Index kMostParts = 64;
  const auto parts = static_cast<int>(std::min(kMostParts, ceil_div<Index>(count, 4 * cuda::kSurveyThreads)));
  const MemoryPool::Block block = pinned_pool().take(cuda::kMostSurveyRules * kMostParts * sizeof(Finding));
  auto* const partial = static_cast<Finding*>(block.get());
  cuda::survey(queue, rules, count, parts, partial);
  queue.sync();
  std::vector<Finding> findings(rules.size());
  for (std::size_t k = 0; k < rules.size() * parts; ++k) findings[k / parts].include(partial[k]);
  return findings;
}
#endif

}  // namespace

std::vector<Finding> survey(Queue& queue, std::span<const SizeRule> rules, int count) {
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return survey_on_gpu(queue, rules, count);
#endif
  queue.sync();
  std::vector<Finding> findings;
  for (const SizeRule& rule : rules) findings.push_back(rule.inspect(0, 1, count));
  return findings;
}

}  // namespace gabbro
