// The calls on strided stacks.

#include "gabbro/stacks.h"

#include <vector>

#include "api/batched_call.hpp"
#include "api/solver_call.hpp"
#include "stacks/routines.hpp"

namespace gabbro {
namespace {

/// One of the caller's inputs, with its place among the arguments.
struct Input {
  int position;
  const char* name;
  const gabbro_stack_t* stack;

  Input(int place, const char* called, const gabbro_stack_t* array)
      : position(place), name(called), stack(array) {
    if (stack == nullptr || stack->ndim < 2 || stack->shape == nullptr || stack->strides == nullptr)
      reject("has fewer than two axes");
    const std::span shape(stack->shape, static_cast<std::size_t>(stack->ndim));
    check(std::ranges::min(shape) >= 0, "has an axis of negative length");
    check(stack->data != nullptr || std::ranges::min(shape) == 0, "has no data");
  }

  [[noreturn]] void reject(const char* fault) const {
    throw Error(-position, "argument " + std::to_string(position) + ", " + name + ", " + fault);
  }
  void check(bool valid, const char* fault) const {
    if (!valid) reject(fault);
  }

  /// Counted from the last. Those that it lacks have length 1.
  [[nodiscard]] StackLayout::Axis axis(int from_last) const {
    const int k = stack->ndim - 1 - from_last;
    if (k < 0 || stack->shape[k] == 1) return {};
    return {stack->shape[k], stack->strides[k]};
  }
  [[nodiscard]] Index rows() const { return axis(1).length; }
  [[nodiscard]] Index cols() const { return axis(0).length; }
  [[nodiscard]] const Input& square() const { return check(rows() == cols(), "is not square"), *this; }
  [[nodiscard]] const Input& as_tall_as(const Input& other) const {
    return check(rows() == other.rows(), "has another number of rows than the matrix"), *this;
  }
};

/// The leading axes that some inputs broadcast to, innermost first.
class Broadcast {
 public:
  Broadcast(std::initializer_list<Input> inputs) {
    for (const Input& input : inputs) {
      lengths_.resize(std::max<std::size_t>(lengths_.size(), input.stack->ndim - 2), 1);
      for (std::size_t k = 0; k < lengths_.size(); ++k) {
        const Index length = input.axis(static_cast<int>(k) + 2).length;
        input.check(length == 1 || lengths_[k] == 1 || length == lengths_[k], "does not broadcast");
        if (length != 1) lengths_[k] = length;
      }
    }
    for (const Index length : lengths_) count_ = narrow(count_ * narrow(length));
  }

  [[nodiscard]] Index count() const { return count_; }

  /// For the matrices of a solve: their own axes if there is one matrix, so that it is factored once.
  [[nodiscard]] Broadcast unless_single(const Broadcast& own) const { return own.count_ == 1 ? own : *this; }

  /// Neighbouring axes become one where the strides allow it.
  template <class T>
  [[nodiscard]] Stack<T> of(const Input& input) const {
    Stack<T> stack{{input.axis(1), input.axis(0), 0, count_}, static_cast<const T*>(input.stack->data)};
    if (stack.rows.length == 1) stack.rows.stride = 1;
    for (std::size_t k = 0; k < lengths_.size() && count_ > 0; ++k) {
      if (lengths_[k] == 1) continue;
      const StackLayout::Axis next{lengths_[k], input.axis(static_cast<int>(k) + 2).stride};
      StackLayout::Axis& last = stack.axes[stack.depth - 1];
      if (last.length == 1) {
        last = next;
      } else if (next.stride == last.stride * last.length) {
        last.length *= next.length;
      } else {
        input.check(stack.depth < StackLayout::kMostAxes, "has more than 8 leading axes that do not merge");
        stack.axes[stack.depth++] = next;
      }
    }
    return stack;
  }

 private:
  std::vector<Index> lengths_;
  Index count_ = 1;
};

/// A call in one precision.
template <Scalar T>
class StackCall {
 public:
  StackCall(SolverCall& call, gabbro_stack_call_t& options) : call_(call), options_(options) {}

  static T* result(int position, const char* name, void* data, Index entries) {
    require(data != nullptr || entries == 0, position, name, 0);
    return static_cast<T*>(data);
  }

  /// Runs `routine(job)`, unless there is nothing to write.
  void run(const Input& A, bool has_results, const auto& routine) {
    if (!has_results || !call_.start(std::max<Index>(A.rows(), 1), std::max<Index>(A.cols(), 1))) return;
    call_.take_path("stack");
    if (options_.queue != nullptr) call_.context().critical().follow(from_handle(options_.queue));
    StackJob job(call_.context(), options_.check_finite != MagmaFalse);
    routine(job);
    const StackOutcome outcome = job.finish();
    options_.member = outcome.member;
    options_.rcond = outcome.rcond;
    call_.report_info(outcome.info);
  }

 private:
  SolverCall& call_;
  gabbro_stack_call_t& options_;
};

/// Runs `body(StackCall)` on the queue's device.
template <class Body>
magma_int_t on_stacks(const char* routine, gabbro_stack_call_t* options, const Body& body) {
  return guarded(routine, [&] {
    require(options != nullptr, 1, "call", 0);
    const gabbro_precision_t precision = options->precision;
    require(precision >= GabbroFloat && precision <= GabbroDoubleComplex, 1, "precision", precision);
    options->member = 0;
    options->rcond = 1;
    const Queue& queue = from_handle(options->queue);
    if (options->queue != nullptr && queue.is_captured())
      throw Error(MAGMA_ERR_NOT_SUPPORTED, "the call waits for its results, so a graph cannot capture it");
    const DeviceScope scope(queue.device());
    magma_int_t info = 0;
    return SolverCall::run(routine, &info, [&](SolverCall& call) {
      if (precision == GabbroFloat) body(StackCall<float>(call, *options));
      if (precision == GabbroDouble) body(StackCall<double>(call, *options));
      if (precision == GabbroFloatComplex) body(StackCall<std::complex<float>>(call, *options));
      if (precision == GabbroDoubleComplex) body(StackCall<std::complex<double>>(call, *options));
    });
  });
}

/// The shapes of A X = B. `factors` are the inputs that stand for A.
struct Systems {
  Systems(const Broadcast& factors, const Broadcast& all, const Input& B)
      : of_matrices(all.unless_single(factors)), of_sides(all), entries(all.count() * B.rows() * B.cols()) {}

  Broadcast of_matrices;
  Broadcast of_sides;
  Index entries;
};

}  // namespace
}  // namespace gabbro

using namespace gabbro;

magma_int_t gabbro_stack_solve(gabbro_stack_call_t* call, magma_uplo_t uplo, const gabbro_stack_t* A,
                               const gabbro_stack_t* B, void* X) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const auto triangle = uplo == MagmaFull ? std::nullopt : std::optional(require_triangle(2, uplo));
    const Input a = Input(3, "A", A).square();
    const Input b = Input(4, "B", B).as_tall_as(a);
    const Systems systems({a}, {a, b}, b);
    T* const x = own.result(5, "X", X, systems.entries);
    own.run(a, systems.entries > 0, [&](StackJob& job) {
      SquareStacks<T>::solve(job, triangle, systems.of_matrices.of<T>(a), systems.of_sides.of<T>(b), x);
    });
  });
}

magma_int_t gabbro_stack_inverse(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* X) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a = Input(2, "A", A).square();
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const x = own.result(3, "X", X, !stack.empty());
    own.run(a, !stack.empty(), [&](StackJob& job) { SquareStacks<T>::invert(job, stack, x); });
  });
}

magma_int_t gabbro_stack_lu_factor(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* LU,
                                   int32_t* pivots) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const factors = own.result(3, "LU", LU, !stack.empty());
    own.result(4, "pivots", pivots, !stack.empty());
    own.run(a, !stack.empty(),
            [&](StackJob& job) { SquareStacks<T>::factor_lu(job, stack, factors, pivots); });
  });
}

magma_int_t gabbro_stack_lu_solve(gabbro_stack_call_t* call, magma_trans_t trans, const gabbro_stack_t* LU,
                                  const gabbro_stack_t* pivots, const gabbro_stack_t* B, void* X) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Transposition op = require_transposition(2, trans);
    const Input a = Input(3, "LU", LU).square();
    const Input swaps = Input(4, "pivots", pivots).as_tall_as(a);
    swaps.check(swaps.cols() == 1, "is not a stack of columns");
    const Input b = Input(5, "B", B).as_tall_as(a);
    const Systems systems({a, swaps}, {a, swaps, b}, b);
    T* const x = own.result(6, "X", X, systems.entries);
    own.run(a, systems.entries > 0, [&](StackJob& job) {
      SquareStacks<T>::solve_lu(job, op, systems.of_matrices.of<T>(a), systems.of_matrices.of<int>(swaps),
                                systems.of_sides.of<T>(b), x);
    });
  });
}

magma_int_t gabbro_stack_cholesky_factor(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                         const gabbro_stack_t* A, void* factor) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Triangle triangle = require_triangle(2, uplo);
    const Input a = Input(3, "A", A).square();
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const factors = own.result(4, "factor", factor, !stack.empty());
    own.run(a, !stack.empty(),
            [&](StackJob& job) { SquareStacks<T>::factor_cholesky(job, triangle, stack, factors); });
  });
}

magma_int_t gabbro_stack_cholesky_solve(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                        const gabbro_stack_t* factor, const gabbro_stack_t* B, void* X) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Triangle triangle = require_triangle(2, uplo);
    const Input a = Input(3, "factor", factor).square();
    const Input b = Input(4, "B", B).as_tall_as(a);
    const Systems systems({a}, {a, b}, b);
    T* const x = own.result(5, "X", X, systems.entries);
    own.run(a, systems.entries > 0, [&](StackJob& job) {
      SquareStacks<T>::solve_cholesky(job, triangle, systems.of_matrices.of<T>(a), systems.of_sides.of<T>(b),
                                      x);
    });
  });
}

magma_int_t gabbro_stack_qr(gabbro_stack_call_t* call, const gabbro_stack_t* A, int64_t inner, void* Q,
                            void* R, void* reflectors, void* tau) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    require(inner == a.rows() || inner == std::min(a.rows(), a.cols()), 3, "inner", inner);
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    own.run(a, stack.count > 0, [&](StackJob& job) {
      OrthogonalStacks<T>::factor_qr(
          job, stack, inner,
          {static_cast<T*>(Q), static_cast<T*>(R), static_cast<T*>(reflectors), static_cast<T*>(tau)});
    });
  });
}

magma_int_t gabbro_stack_least_squares(gabbro_stack_call_t* call, const gabbro_stack_t* A,
                                       const gabbro_stack_t* B, double cutoff, void* X, int32_t* ranks) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    const Input b = Input(3, "B", B).as_tall_as(a);
    if (!(cutoff < 1)) throw Error(-4, "argument 4, cutoff, is not below 1");
    const Systems systems({a}, {a, b}, b);
    const Index count = systems.of_sides.count();
    T* const x = own.result(5, "X", X, count * std::max(a.rows(), a.cols()) * b.cols());
    own.result(6, "ranks", ranks, count);
    own.run(a, count > 0, [&](StackJob& job) {
      OrthogonalStacks<T>::least_squares(job, systems.of_matrices.of<T>(a), systems.of_sides.of<T>(b), cutoff,
                                         x, ranks);
    });
  });
}

magma_int_t gabbro_stack_eigen(gabbro_stack_call_t* call, magma_int_t itype, magma_uplo_t uplo,
                               const gabbro_stack_t* A, const gabbro_stack_t* B, void* W, void* V) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    require(B == nullptr || (itype >= 1 && itype <= 3), 2, "itype", itype);
    const Triangle triangle = require_triangle(3, uplo);
    const Input a = Input(4, "A", A).square();
    const Input b = B == nullptr ? a : Input(5, "B", B).square().as_tall_as(a);
    require_at_most("n", a.rows(), B == nullptr ? GABBRO_HEEV_BATCHED_MAX_N : GABBRO_HEGV_BATCHED_MAX_N);
    const Broadcast all{a, b};
    own.result(6, "W", W, all.count() * a.rows());
    own.run(a, all.count() * a.rows() > 0, [&](StackJob& job) {
      SpectralStacks<T>::solve_eigenproblem(job, B == nullptr ? 0 : narrow(itype), triangle, all.of<T>(a),
                                            all.of<T>(b), static_cast<Real<T>*>(W), static_cast<T*>(V));
    });
  });
}

magma_int_t gabbro_stack_svd(gabbro_stack_call_t* call, const gabbro_stack_t* A, magma_bool_t full, void* U,
                             void* S, void* VT) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    const bool is_full = full != MagmaFalse;
    const Index side =
        std::max(is_full && U != nullptr ? a.rows() : 0, is_full && VT != nullptr ? a.cols() : 0);
    require_at_most("the size of A, U or VT", std::max(a.rows() * a.cols(), side * side),
                    GABBRO_GESVD_BATCHED_MAX_ENTRIES);
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    own.result(5, "S", S, !stack.empty());
    own.run(a, stack.count > 0, [&](StackJob& job) {
      SpectralStacks<T>::decompose(job, stack, is_full, static_cast<T*>(U), static_cast<Real<T>*>(S),
                                   static_cast<T*>(VT));
    });
  });
}
