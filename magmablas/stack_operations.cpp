#include "magmablas/stack_operations.hpp"

#include "core/cyclic.hpp"
#include "magma_config.h"
#include "runtime/host_queue.hpp"

namespace gabbro {
namespace {

/// In strips of rows, so that a row-major source stays in the cache.
template <class Entry>
void copy_on_cpu(const StackCopy& copy) {
  const std::vector<Range> strips = pieces({0, copy.layout.rows.length}, 64);
  for (Index member = 0; member < copy.layout.count; ++member) {
    for (const Range strip : strips) {
      for (Index col = 0; col < copy.layout.cols.length; ++col) {
        const Index start = copy.layout.offset(member, 0, col);
        for (Index row = strip.begin; row < strip.end; ++row) {
          const auto at = [](auto* bytes, Index entry) { return bytes + entry * Index{sizeof(Entry)}; };
          Entry x{{copy.kept.holds(row, col) ? 1.0F : 0.0F}};
          // std::complex is less aligned than an Entry.
          if (copy.source != nullptr && copy.kept.holds(row, col))
            std::memcpy(&x, at(static_cast<const char*>(copy.source), start + row * copy.layout.rows.stride),
                        sizeof x);
          x = copy.finished(x);
          std::memcpy(at(static_cast<char*>(copy.target), member * copy.stride + col * copy.ld + row), &x,
                      sizeof x);
        }
      }
    }
  }
}

}  // namespace

void cpu::copy_stack(const StackCopy& copy) {
  copy.with_entry([&](auto entry) { copy_on_cpu<decltype(entry)>(copy); });
}

void copy_stack(Queue& queue, const StackCopy& copy) {
  if (copy.layout.empty()) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::copy_stack(queue, copy);
#endif
  host_queue(queue, {copy.source, copy.target}).enqueue([copy] { cpu::copy_stack(copy); });
}

void copy_pivots(Queue& queue, const PivotCopy& copy) {
  if (copy.entries() == 0) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::copy_pivots(queue, copy);
#endif
  host_queue(queue, {copy.callers.data, copy.own}).enqueue([copy] {
    for (Index entry = 0; entry < copy.entries(); ++entry) copy(entry);
  });
}

template <class Survey>
void survey_members(Queue& queue, const Survey& survey) {
  if (survey.count == 0) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::survey_members(queue, survey);
#endif
  host_queue(queue, {survey.findings}).enqueue([survey] {
    for (Index member = 0; member < survey.count; ++member) {
      Tally tally = Survey::nothing();
      for (Index k = 0; k < survey.terms; ++k) tally = Survey::merge(tally, survey.term(member, k));
      survey.findings->worst = std::min(survey.findings->worst, survey.key(member, tally));
    }
  });
}

template void survey_members(Queue&, const FactorSurvey&);
template void survey_members(Queue&, const RankSurvey&);

}  // namespace gabbro
