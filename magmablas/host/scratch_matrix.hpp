#pragma once

#include <sys/mman.h>

#include <future>
#include <memory>
#include <vector>

#include "core/cyclic.hpp"
#include "core/view.hpp"

namespace gabbro::cpu {

/// Between column-major matrices that are not empty.
template <class T>
void copy_columns(ConstView<T> source, MatrixView<T> target) {
  const bool is_packed = source.ld() == source.rows() && target.ld() == source.rows();
  const Index together = is_packed ? source.cols() : 1;
  for (Index j = 0; j < source.cols(); j += together)
    std::copy_n(&source(0, j), together * source.rows(), &target(0, j));
}

/// The same for any size. A large target's pages are often new, and several threads fault them in sooner than
/// one.
template <class T>
void copy_matrix(ConstView<T> source, MatrixView<T> target) {
  const auto copy = [&](Range cols) { copy_columns<T>(source.cols(cols), target.cols(cols)); };
  constexpr Index kBytesPerThread = Index{1} << 20;
  constexpr Index kMostThreads = 8;
  const Index threads =
      std::min(source.rows() * source.cols() * Index{sizeof(T)} / kBytesPerThread, kMostThreads);
  if (source.empty()) return;
  if (threads < 2) return copy(source.all_cols());
  try {
    std::vector<std::future<void>> parts;
    for (const Range cols : pieces(source.all_cols(), ceil_div(source.cols(), threads)))
      parts.push_back(std::async(copy, cols));
    for (const std::future<void>& part : parts) part.wait();
  } catch (const std::bad_alloc&) {  // A copy that restores the caller's matrix must not fail.
    copy(source.all_cols());
  }
}

/// A packed matrix in host memory, which starts uninitialised or as a copy.
template <class T>
class ScratchMatrix {
 public:
  ScratchMatrix(Index rows, Index cols)
      : storage_(
            std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(rows * cols) * sizeof(T))),
        view_(reinterpret_cast<T*>(storage_.get()), rows, cols, std::max<Index>(rows, 1)) {
    // Faulting in small pages would take a tenth as long as a factorisation.
    constexpr std::size_t kHugePage = std::size_t{2} << 20;
    void* start = storage_.get();
    std::size_t bytes = static_cast<std::size_t>(rows * cols) * sizeof(T);
    if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
      madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  explicit ScratchMatrix(ConstView<T> original) : ScratchMatrix(original.rows(), original.cols()) {
    copy_matrix<T>(original, view_);
  }

  [[nodiscard]] MatrixView<T> view() const { return view_; }

 private:
  std::unique_ptr<std::byte[]> storage_;
  MatrixView<T> view_;
};

}  // namespace gabbro::cpu
