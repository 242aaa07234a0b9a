/// Trials and runners for QR, LQ, their Q and least squares.
#pragma once

#include "testing/harness/measure.hpp"
#include "testing/harness/runners.hpp"

namespace gabbro::testing {

/// Puts the original A, or the right-hand sides, into a view.
using Fill = std::function<void(const View&)>;

/// B's shape for a problem with `nrhs` right-hand sides. Q's adjoint multiplies A itself, which must give R.
View shape_of_b(const Problem& problem, Index nrhs);

/// A trial with the larger of the residual and the loss of orthogonality as its error. A problem that starts
/// from factors gets Gabbro's.
Trial make_qr_trial(Device& device, Problem problem, const Fill& fill_a, const Fill& fill_b);

/// For the modes host, pinned, gpu and native.
Runner qr_runner(const Problem& problem, Mode mode);
Runner lapack_qr_runner(const Problem& problem);

}  // namespace gabbro::testing
