#pragma once

#include "each_precision.hpp"
#include "routes.hpp"

namespace gabbro::testing::unit {

/// What the tests of the factorisations and solves share.
class SolverFixture : public EachPrecision {
 protected:
  /// A small block size, under which a matrix of order 40 takes every branch.
  static constexpr Index kBlock = 6;
  static constexpr Index kOrder = 41;

  /// 0 stands for the real table.
  void use_block_size(Index size);

  /// A matrix that the method factors without trouble.
  Dense matrix_for(Method method, Index rows, Index cols);

  /// Makes the operands, and passes them to `check` as one case.
  void attempt_call(const Route& route, const Dense& a, const Dense& b,
                    const std::function<void(Call&)>& check, const std::string& remark = "");

  /// Checks every `stride`th route on a well-behaved problem; successive sweeps take the routes in turn.
  void sweep(const std::vector<Route>& list, Shape shape, Index nrhs, Index stride = 1);
  void sweep_small_blocks(const std::vector<Route>& list);
  void sweep_real_table(const std::vector<Route>& list);

  /// Compares the backward errors of the factors and of a solve with LAPACK's.
  void compare_errors(const Route& factor, const Route& solve, const MatrixSpec& spec);

 private:
  Index block_size_ = 0;
  Index sweeps_ = 0;
};

}  // namespace gabbro::testing::unit
