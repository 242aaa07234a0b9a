#pragma once

#include <memory>

#include "core/progress_callback.hpp"
#include "core/staged_factorization.hpp"
#include "core/tuning.hpp"
#include "out_of_core/host_permuter.hpp"
#include "out_of_core/method.hpp"
#include "out_of_core/room.hpp"
#include "runtime/courier.hpp"

namespace gabbro {

/// Factors a matrix in host memory while it travels. It takes all of its memory when it is made.
///
/// A *slab* is as many of the remaining columns as the devices hold. It is factored in stages as it arrives,
/// and its finished parts leave. Any columns beyond it then pass through the devices in chunks, which catch
/// up with it, and what remains is a smaller matrix.
template <Scalar T>
class Streamer {
 public:
  Streamer(const Contexts& contexts, Courier& courier, const Method<T>& method, MatrixView<T> A);

  /// The last of the factors may still be with the courier.
  FactorResult factor();

  /// After `factor`: the factors as they are stored, if the devices hold all of them.
  [[nodiscard]] std::optional<CyclicMatrix<T>> resident_factors() const;
  /// If they do not, these are free.
  [[nodiscard]] const std::vector<Room<T>>& rooms() const { return rooms_; }

 private:
  static constexpr int kChunkBuffers = 3;

  void take_workspace();
  /// The shape of a matrix that all the devices share, with no parts yet.
  [[nodiscard]] CyclicMatrix<T> dealt_out(Index rows, Index cols) const;
  [[nodiscard]] Index room_for_all(Index rows, Index cols) const;

  /// Lays out the slab of `rest_`, and the chunks' buffers if it is not all of it.
  void lay_out();
  [[nodiscard]] std::vector<Range> stages() const;
  FactorResult factor_slab();
  void pass_chunks();
  void send_finished(Index steps);

  /// A block of `rest_`, to or from the slab or another place. Of Cholesky's only the triangle moves.
  Delivery move(Direction direction, Range rows, Range cols, Urgency urgency = Urgency::kAwaited);
  Delivery move(Direction direction, Range rows, Range cols, int owner, MatrixView<T> there, Urgency urgency);
  /// The rows in which some columns of `rest_` have entries.
  [[nodiscard]] Range rows_of(Range cols) const { return {method_.triangle ? cols.begin : 0, rest_.rows()}; }
  [[nodiscard]] Index slab_steps() const { return std::min(slab_.rows, slab_.cols); }

  const Tuning tuned_ = tuning<T>();
  Contexts contexts_;
  Courier& courier_;
  Method<T> method_;
  /// For Cholesky, the view whose lower triangle is stored.
  MatrixView<T> A_;
  ProgressReport report_progress_;
  std::unique_ptr<StagedFactorization<T>> factorization_;
  std::vector<Room<T>> rooms_;
  /// What the workspace can serve.
  Index most_columns_ = 0;
  Index widest_block_ = 0;
  std::optional<HostPermuter<T>> permuter_;

  /// What remains of A after `settled_` steps.
  Index settled_ = 0;
  MatrixView<T> rest_;
  CyclicMatrix<T> slab_;
  /// The steps whose finished parts have left it.
  Index sent_ = 0;
  /// If columns lie beyond the slab: each owner's copy of it, and what is left of its room.
  std::vector<MatrixView<T>> slab_copies_;
  std::vector<Room<T>> chunk_rooms_;
  Index chunk_width_ = 0;
};

}  // namespace gabbro
