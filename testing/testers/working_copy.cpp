#include "testing/testers/working_copy.hpp"

#include <numeric>

#include "testing/harness/qr.hpp"

namespace gabbro::testing {

View WorkingCopy::allocate(Buffer& room, const View& like) const {
  return room.matrix(like.precision, like.rows, like.cols, memory_ == Memory::device ? options_.align : 1);
}

View WorkingCopy::hold(const View& a) {
  const View copy = allocate(a_room_, a);
  device_.copy(a, copy);
  return copy;
}

Trial WorkingCopy::make_trial(const Input& input, Problem problem) {
  problem.a = allocate(a_room_, input.a);
  if (problem.is_orthogonal()) {
    problem.b = allocate(b_room_, shape_of_b(problem, input.b.cols));
    Trial trial = make_qr_trial(
        device_, problem, [this, &input](const View& a) { device_.copy(input.a, a); },
        [this, &input](const View& b) { device_.copy(input.b, b); });
    if (options_.checking == Checking::none) trial.check = {};
    return trial;
  }
  problem.b = allocate(b_room_, input.b);
  // No swaps, so that LAPACK can solve with factors that were made without pivoting.
  pivots_.resize(problem.pivot_count());
  std::ranges::iota(pivots_, 1);
  problem.pivots = pivots_.data();
  const auto restore = [this, &input, problem] {
    device_.copy(input.a, problem.a);
    device_.copy(input.b, problem.b);
  };
  restore();
  return {problem, restore, make_check(input, problem)};
}

Check WorkingCopy::make_check(const Input& input, const Problem& problem) {
  if (options_.checking == Checking::none) return {};
  const bool by_solving = options_.checking == Checking::by_solving && problem.a.rows == problem.a.cols;
  if (!by_solving && !problem.solves()) return check_factors(device_, problem);

  Problem solve = problem;
  solve.steps = Steps::solve;
  solve.trans = by_solving && problem.method != Method::cholesky ? options_.trans : problem.trans;
  const Check check =
      check_solution(device_, solve.a, solve.trans, solve.b, by_solving ? Norm::frobenius : Norm::infinity);
  return [=, this, &input] {
    if (by_solving) {
      // The interface has no getrs or potrs for host pointers.
      const Runner solver = memory_ == Memory::host ? lapack_runner(solve) : gabbro_runner(solve, Mode::gpu);
      solver.run();
      solver.finish();
    }
    device_.copy(input.a, solve.a);
    return check();
  };
}

}  // namespace gabbro::testing
