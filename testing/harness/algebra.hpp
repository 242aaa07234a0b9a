/// Random fills, products and norms of matrices in either memory, moving only vectors to the host.
#pragma once

#include "testing/harness/device.hpp"
#include "testing/harness/kernels.hpp"

namespace gabbro::testing {

using Vectors = Matrix<std::complex<double>>;

enum class Norm : char { infinity = 'I', frobenius = 'F' };

/// The same seed gives the same matrix. A positive definite one is Hermitian, with a condition number
/// near 10.
void fill_random(Device& device, const View& a, std::uint64_t seed, bool positive_definite = false);

/// A square matrix of that kind; the same one every time.
void fill_kind(Device& device, const View& a, Kind kind, double condition);

/// operand * x, accumulated in double precision.
Vectors multiply(Device& device, const Operand& operand, Vectors x);

double norm(Device& device, const Operand& operand, Norm kind);
/// NaN if any entry is.
double norm(Vectors x, Norm kind);

/// A power of 4 that brings the entries of `a` near 1, so that sums of them neither overflow nor underflow.
double balancing_scale(Device& device, const View& a);

}  // namespace gabbro::testing
