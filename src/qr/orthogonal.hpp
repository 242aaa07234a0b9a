#pragma once

#include "core/tuning.hpp"
#include "magmablas/entry_map.hpp"
#include "qr/block_reflector.hpp"
#include "qr/single_launch.hpp"

namespace gabbro {

/// Works with the Q of a QR factorisation, on the critical queue. It takes its workspace when it is made, so
/// that a driver can have all of its memory before it overwrites the matrix.
template <Scalar T>
class Orthogonal {
 public:
  /// For the reflectors below the diagonal of `packed`, in device memory, and for matrices whose other
  /// dimension is up to `others`. LQ's are those of the adjoint view.
  Orthogonal(Context& context, ConstView<T> packed, Index others)
      : queue_(context.critical()),
        packed_(packed),
        tau_(context.matrix<T>(Memory::kDevice, packed.cols(), 1)),
        // With no panels to wait for, splitting pays from half the order that a factorisation needs.
        math_(others < tuning<T>().qr_panel_width
                  ? UpdateMath::kStrict
                  : choose_math<T>(queue_, UpdateMath::kDefault, 2 * packed.rows())),
        reflector_(context, packed.rows(),
                   std::clamp<Index>(packed.cols(), 1,
                                     tuning<T>().qr_apply_blocks.at(std::min(packed.rows(), others))),
                   math_),
        coefficients_(context, others, reflector_.width(), math_) {}

  /// Call it first, once `tau`, on the host, is known.
  void take_scalars(const T* tau) { queue_.copy<T>({tau, tau_.rows(), 1, tau_.rows()}, tau_); }

  /// Multiplies C by Q or by its adjoint.
  void apply(Side side, bool adjoined, MatrixView<T> C) {
    reflector_.apply_all(queue_, side, adjoined, packed_, tau_, C, coefficients_);
  }

  /// Overwrites Q, whose first columns are `packed`, with Q's first columns.
  void generate(MatrixView<T> Q) {
    if (!packed_.empty() && fits_one_launch(Q)) return run_in_one_launch(queue_, QrTask::kFormQ, Q, tau_);
    const auto set_identity = [&](Range cols) {
      map_entries(queue_, {.matrices = {Q.cols(cols), Q.cols(cols)},
                           .read = Band::none(),
                           .diagonal = -cols.begin,
                           .on_diagonal = {1, 0}});
    };
    set_identity({packed_.cols(), Q.cols()});
    for (const Range block : pieces_from_last(packed_.all_cols(), reflector_.width())) {
      const Range reach{block.begin, Q.rows()};
      reflector_.form(queue_, packed_(reach, block), tau_.rows(block));
      set_identity(block);
      reflector_.apply(queue_, Side::kLeft, false, Q(reach, {block.begin, Q.cols()}), coefficients_);
    }
  }

 private:
  Queue& queue_;
  MatrixView<const T> packed_;
  MatrixView<T> tau_;
  /// A few columns do not repay the staging.
  UpdateMath math_;
  BlockReflector<T> reflector_;
  Coefficients<T> coefficients_;
};

}  // namespace gabbro
