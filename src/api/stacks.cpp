// The calls on strided stacks.

#include "gabbro/stacks.h"

#include <format>
#include <vector>

#include "api/batched_call.hpp"
#include "api/placement.hpp"
#include "api/solver_call.hpp"
#include "stacks/on_cpu.hpp"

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
    throw Error(-position, std::format("argument {}, {}, {}", position, name, fault));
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

/// `weight` is a member's time on the CPU beside LU's.
WorkExtent stack_extent(const StackLayout& A, double weight = 1, Index right_hand_sides = 1) {
  // Small matrices take as long as ones that are so much larger would at the rate of large ones.
  constexpr Index kOverhead = 24;
  // A device takes the members side by side, and the CPU in turn.
  constexpr double kInTurn = 4;
  const auto [volume, slowness] =
      extent_of(A.rows.length + kOverhead, A.cols.length + kOverhead, right_hand_sides);
  if (A.count <= 1) return {weight * volume, slowness};
  // At the least orders, the overhead already allows for the lack of threads.
  const auto order = static_cast<double>(std::min(A.rows.length, A.cols.length));
  return {weight * kInTurn * static_cast<double>(A.count) * volume, std::min(order / kInTurn, slowness)};
}
WorkExtent stack_extent(const StackLayout& A, const StackLayout& B) {
  return stack_extent(A, 1, B.cols.length * (A.count == 1 ? B.count : 1));
}
constexpr double kInverseWeight = 3;
constexpr double kSpectralWeight = 8;

/// A call in one precision.
template <Scalar T>
class StackCall {
 public:
  StackCall(SolverCall& call, gabbro_stack_call_t& options) : call_(call), options_(options) {}

  static T* result(int position, const char* name, void* data, Index entries) {
    require(data != nullptr || entries == 0, position, name, 0);
    return static_cast<T*>(data);
  }

  /// Unless there is nothing to write, runs `on_cpu()` if the work and all the arrays belong there, and
  /// `routine(job)` if not or if that gives up.
  void run(const Input& A, bool has_results, const Workload& work, std::initializer_list<const void*> arrays,
           const auto& on_cpu, const auto& routine) {
    const Index rows = std::max<Index>(A.rows(), 1);
    const Index cols = std::max<Index>(A.cols(), 1);
    if (!has_results) return;
    if (options_.queue == nullptr && belongs_on_cpu<T>(work, arrays) && on_cpu())
      return call_.start_on_cpu(rows, cols);
    if (!call_.start(rows, cols)) return;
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
    std::optional<DeviceScope> scope;
    if (options->queue != nullptr) {
      const Queue& queue = from_handle(options->queue);
      if (queue.is_captured())
        throw Error(MAGMA_ERR_NOT_SUPPORTED, "the call waits for its results, so a graph cannot capture it");
      scope.emplace(queue.device());
    }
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
    const Stack<T> matrices = systems.of_matrices.of<T>(a);
    const Stack<T> sides = systems.of_sides.of<T>(b);
    own.run(
        a, systems.entries > 0, square_workload(stack_extent(matrices, sides), triangle.has_value()),
        {matrices.data, sides.data, x}, [&] { return CpuStacks<T>::solve(triangle, matrices, sides, x); },
        [&](StackJob& job) { SquareStacks<T>::solve(job, triangle, matrices, sides, x); });
  });
}

magma_int_t gabbro_stack_inverse(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* X) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a = Input(2, "A", A).square();
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const x = own.result(3, "X", X, !stack.empty());
    own.run(
        a, !stack.empty(), square_workload(stack_extent(stack, kInverseWeight), false), {stack.data, x},
        [&] { return CpuStacks<T>::invert(stack, x); },
        [&](StackJob& job) { SquareStacks<T>::invert(job, stack, x); });
  });
}

magma_int_t gabbro_stack_lu_factor(gabbro_stack_call_t* call, const gabbro_stack_t* A, void* LU,
                                   int32_t* pivots) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const factors = own.result(3, "LU", LU, !stack.empty());
    own.result(4, "pivots", pivots, !stack.empty());
    own.run(
        a, !stack.empty(), square_workload(stack_extent(stack), false), {stack.data, factors, pivots},
        [&] { return CpuStacks<T>::factor_lu(stack, factors, pivots); },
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
    const Stack<T> matrices = systems.of_matrices.of<T>(a);
    const Stack<T> sides = systems.of_sides.of<T>(b);
    const Stack<int> rows = systems.of_matrices.of<int>(swaps);
    own.run(
        a, systems.entries > 0, square_workload(stack_extent(matrices, sides), false),
        {matrices.data, rows.data, sides.data, x},
        [&] { return CpuStacks<T>::solve_lu(op, matrices, rows, sides, x); },
        [&](StackJob& job) { SquareStacks<T>::solve_lu(job, op, matrices, rows, sides, x); });
  });
}

magma_int_t gabbro_stack_cholesky_factor(gabbro_stack_call_t* call, magma_uplo_t uplo,
                                         const gabbro_stack_t* A, void* factor) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Triangle triangle = require_triangle(2, uplo);
    const Input a = Input(3, "A", A).square();
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    T* const factors = own.result(4, "factor", factor, !stack.empty());
    own.run(
        a, !stack.empty(), square_workload(stack_extent(stack), true), {stack.data, factors},
        [&] { return CpuStacks<T>::factor_cholesky(triangle, stack, factors); },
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
    const Stack<T> matrices = systems.of_matrices.of<T>(a);
    const Stack<T> sides = systems.of_sides.of<T>(b);
    own.run(
        a, systems.entries > 0, square_workload(stack_extent(matrices, sides), true),
        {matrices.data, sides.data, x},
        [&] { return CpuStacks<T>::solve_cholesky(triangle, matrices, sides, x); },
        [&](StackJob& job) { SquareStacks<T>::solve_cholesky(job, triangle, matrices, sides, x); });
  });
}

magma_int_t gabbro_stack_qr(gabbro_stack_call_t* call, const gabbro_stack_t* A, int64_t inner, void* Q,
                            void* R, void* reflectors, void* tau) {
  return on_stacks(__func__, call, [&]<class T>(StackCall<T> own) {
    const Input a(2, "A", A);
    require(inner == a.rows() || inner == std::min(a.rows(), a.cols()), 3, "inner", inner);
    const Stack<T> stack = Broadcast{a}.of<T>(a);
    const typename OrthogonalStacks<T>::Factors results{static_cast<T*>(Q), static_cast<T*>(R),
                                                        static_cast<T*>(reflectors), static_cast<T*>(tau)};
    own.run(
        a, stack.count > 0, qr_workload(stack_extent(stack, 1, Q == nullptr ? 1 : inner)),
        {stack.data, Q, R, reflectors, tau}, [&] { return CpuStacks<T>::factor_qr(stack, inner, results); },
        [&](StackJob& job) { OrthogonalStacks<T>::factor_qr(job, stack, inner, results); });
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
    const Stack<T> matrices = systems.of_matrices.of<T>(a);
    const Stack<T> sides = systems.of_sides.of<T>(b);
    own.run(
        a, count > 0, qr_workload(stack_extent(matrices, sides)), {matrices.data, sides.data, x, ranks},
        [&] { return CpuStacks<T>::least_squares(matrices, sides, cutoff, x, ranks); },
        [&](StackJob& job) { OrthogonalStacks<T>::least_squares(job, matrices, sides, cutoff, x, ranks); });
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
    const Stack<T> first = all.of<T>(a);
    const Stack<T> second = all.of<T>(b);
    const int type = B == nullptr ? 0 : narrow(itype);
    auto* const values = static_cast<Real<T>*>(W);
    T* const vectors = static_cast<T*>(V);
    own.run(
        a, !first.empty(), square_workload(stack_extent(first, kSpectralWeight), false),
        {first.data, second.data, W, V},
        [&] { return CpuStacks<T>::solve_eigenproblem(type, triangle, first, second, values, vectors); },
        [&](StackJob& job) {
          SpectralStacks<T>::solve_eigenproblem(job, type, triangle, first, second, values, vectors);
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
    auto* const values = static_cast<Real<T>*>(S);
    T* const left = static_cast<T*>(U);
    T* const right = static_cast<T*>(VT);
    own.run(
        a, stack.count > 0, square_workload(stack_extent(stack, kSpectralWeight), false),
        {stack.data, U, S, VT}, [&] { return CpuStacks<T>::decompose(stack, is_full, left, values, right); },
        [&](StackJob& job) { SpectralStacks<T>::decompose(job, stack, is_full, left, values, right); });
  });
}
