// An LQ factorisation is checked as the QR factorisation of the adjoint.

#include <memory>
#include <utility>

#include "testing/harness/qr.hpp"

namespace gabbro::testing {
namespace {

void run_once(const Problem& problem) {
  const Runner runner = qr_runner(problem, Mode::gpu);
  runner.run();
  runner.finish();
}

/// The first rows of `x`, with zeros after them if it has too few.
Vectors with_rows(const Vectors& x, Index rows) {
  Vectors result(rows, x.cols());
  for (Index col = 0; col < x.cols(); ++col) {
    for (Index row = 0; row < std::min(rows, x.rows()); ++row) result(row, col) = x(row, col);
  }
  return result;
}

/// The leading columns of a matrix, or of LQ's adjoint.
Operand leading(const Problem& problem, const View& a, Index rows, Index cols, Part part = Part::all,
                double scale = 1) {
  return problem.method == Method::lq ? Operand{a.top_left(cols, rows), 'C', part, scale}
                                      : Operand{a.top_left(rows, cols), 'N', part, scale};
}

Operand adjoint_of(Operand operand) {
  operand.op = operand.op == 'N' ? 'C' : 'N';
  return operand;
}

/// Q * x or Q^H * x, by Gabbro's routine in the problem's precision. The unit tests hold that to LAPACK's.
Vectors times_q(Device& device, Problem problem, bool adjoined, const Vectors& x) {
  const bool lq = problem.method == Method::lq;
  const Precision precision = problem.a.precision;
  // A real routine takes the real and imaginary parts as separate columns.
  const Index parts = is_complex(precision) ? 1 : 2;
  Buffer factor_room(Memory::host, Paging::pageable);
  if (lq && problem.a.memory == Memory::device) {
    const View copy = factor_room.matrix(precision, problem.a.rows, problem.a.cols);
    device.copy(std::exchange(problem.a, copy), copy);
  }
  Buffer host_room(Memory::host, Paging::pageable);
  const View on_host = lq ? host_room.matrix(precision, parts * x.cols(), x.rows())
                          : host_room.matrix(precision, x.rows(), parts * x.cols());
  const double sign = lq ? -1 : 1;
  for (Index col = 0; col < parts * x.cols(); ++col) {
    for (Index row = 0; row < x.rows(); ++row) {
      const std::complex<double> entry = x(row, col / parts);
      store(on_host, lq ? col : row, lq ? row : col,
            col % parts == 0 ? Wide{entry.real(), sign * entry.imag()} : Wide{entry.imag(), 0});
    }
  }
  Buffer room(problem.a.memory, Paging::pageable);
  problem.b = room.matrix(precision, on_host.rows, on_host.cols);
  problem.steps = Steps::solve;
  problem.trans = adjoined ? 'N' : 'C';
  device.copy(on_host, problem.b);
  run_once(problem);
  device.copy(problem.b, on_host);

  Vectors result(x.rows(), x.cols());
  for (Index col = 0; col < parts * x.cols(); ++col) {
    for (Index row = 0; row < x.rows(); ++row) {
      const Wide entry = load(on_host, lq ? col : row, lq ? row : col);
      result(row, col / parts) +=
          col % parts == 0 ? std::complex(entry.re, sign * entry.im) : std::complex(0.0, entry.re);
    }
  }
  return result;
}

/// NaN if either is.
double worse(double a, double b) { return a < b || std::isnan(b) ? b : a; }

/// |A^H (B - A X)| / (n |A| (|A| |X| + |B|)), which is zero for any least-squares solution.
Check check_least_squares(Device& device, const Problem& problem, const Fill& fill_a) {
  const Operand a{problem.a, 'N', Part::all, balancing_scale(device, problem.a)};
  const double a_norm = norm(device, a, Norm::frobenius);
  const Vectors probes =
      make_probes(problem.b.cols, std::max<Index>(a.rows(), 1) * (a.cols() + problem.b.cols));
  const Vectors b =
      multiply(device, {problem.b.top_left(a.rows(), problem.b.cols), 'N', Part::all, a.scale}, probes);
  return [=, &device] {
    fill_a(problem.a);
    const Vectors x = multiply(device, {problem.b.top_left(a.cols(), problem.b.cols)}, probes);
    const double size = a_norm * norm(x, Norm::frobenius) + norm(b, Norm::frobenius);
    return relative_error(multiply(device, adjoint_of(a), b),
                          multiply(device, adjoint_of(a), multiply(device, a, x)), Norm::frobenius,
                          problem.pivot_count(), a_norm, size);
  };
}

/// Made while `problem.a` holds the matrix; `factor` then overwrites it, if the problem starts from factors.
Check check_orthogonal(Device& device, const Problem& problem, const std::function<void()>& factor) {
  const bool lq = problem.method == Method::lq;
  const Index m = lq ? problem.a.cols : problem.a.rows;
  const Index n = lq ? problem.a.rows : problem.a.cols;
  const Index k = problem.pivot_count();
  const Operand a = leading(problem, problem.a, m, n, Part::all, balancing_scale(device, problem.a));
  const double a_norm = norm(device, a, Norm::frobenius);
  const Vectors probes = make_probes(n, std::max<Index>(m, 1) * n);
  const Vectors a_probed = multiply(device, a, probes);
  const auto r_probed = [=, &device] {
    return multiply(device, leading(problem, problem.a, k, n, Part::upper, a.scale), probes);
  };
  const Vectors w = make_probes(k, std::max<Index>(m, 1) * k);
  const auto errors = [=](const Vectors& product, const Vectors& w_again) {
    return worse(relative_error(a_probed, product, Norm::frobenius, n, a_norm),
                 relative_error(w, w_again, Norm::frobenius, n, norm(w, Norm::frobenius)));
  };
  if (problem.steps == Steps::factor) {
    return [=, &device] {
      const auto by_q = [&](bool adjoined, const Vectors& x) {
        return times_q(device, problem, adjoined, with_rows(x, m));
      };
      return errors(by_q(false, r_probed()), with_rows(by_q(true, by_q(false, w)), k));
    };
  }
  factor();
  return [=, &device, r = r_probed()] {
    if (problem.steps == Steps::solve)
      return relative_error(with_rows(r, m),
                            multiply(device, leading(problem, problem.b, m, n, Part::all, a.scale), probes),
                            Norm::frobenius, n, a_norm);
    const Operand q = leading(problem, problem.a, m, k);
    return errors(multiply(device, q, r), multiply(device, adjoint_of(q), multiply(device, q, w)));
  };
}

}  // namespace

View shape_of_b(const Problem& problem, Index nrhs) {
  const View& a = problem.a;
  if (problem.steps == Steps::solve) return a;
  return a.top_left(std::max(a.rows, a.cols), problem.steps == Steps::both ? nrhs : 0);
}

Trial make_qr_trial(Device& device, Problem problem, const Fill& fill_a, const Fill& fill_b) {
  const auto scalars = std::make_shared<Vectors>(problem.pivot_count(), 1);
  problem.tau = {scalars->data()};
  const auto factor = [problem] {
    Problem factorisation = problem;
    factorisation.steps = Steps::factor;
    run_once(factorisation);
  };
  const auto restore = [=] {
    if (problem.steps == Steps::solve) return fill_a(problem.b);
    // An earlier run's scalars must not pass for this one's.
    std::fill(scalars->begin(), scalars->end(), 0);
    fill_a(problem.a);
    if (problem.steps == Steps::both) fill_b(problem.b);
    if (problem.steps == Steps::generate) factor();
  };
  fill_a(problem.a);
  if (problem.steps != Steps::both) return {problem, restore, check_orthogonal(device, problem, factor)};
  fill_b(problem.b);
  return {problem, restore, check_least_squares(device, problem, fill_a)};
}

}  // namespace gabbro::testing
