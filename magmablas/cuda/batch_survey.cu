#include "magmablas/batch_survey.hpp"
#include "magmablas/cuda/arithmetic.cuh"
#include "magmablas/cuda/launch.cuh"

namespace gabbro::cuda {
namespace {

struct Rules {
  SizeRule each[kMostSurveyRules];
};

__global__ void survey_kernel(Rules rules, int count, int parts, Finding* findings) {
  __shared__ int largest;
  __shared__ int first_bad;
  if (thread_index() == 0) {
    largest = 0;
    first_bad = INT_MAX;
  }
  __syncthreads();
  const SizeRule rule = rules.each[block_index() / parts];
  const Finding own =
      rule.inspect(block_index() % parts * kSurveyThreads + thread_index(), parts * kSurveyThreads, count);
  atomicMax(&largest, own.largest);
  if (own.is_bad()) atomicMin(&first_bad, own.first_bad);
  __syncthreads();
  if (thread_index() == 0)
    findings[block_index()] = {largest, first_bad, first_bad == INT_MAX ? 0 : rule.values[first_bad]};
}

}  // namespace

void survey(Queue& queue, std::span<const SizeRule> rules, int count, int parts, Finding* findings) {
  if (rules.size() > kMostSurveyRules) throw Error(MAGMA_ERR_UNEXPECTED, "too many size arrays");
  Rules all{};
  std::copy(rules.begin(), rules.end(), all.each);
  launch<survey_kernel>(cuda_queue(queue), {std::ssize(rules) * parts, kSurveyThreads}, all, count, parts,
                        findings);
}

}  // namespace gabbro::cuda
