/// A batch in device memory that can be run again and again, with every member checked.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "testing/batched/kernels.hpp"
#include "testing/harness/measure.hpp"

namespace gabbro::testing::batched {

struct Shape {
  int rows = 0;
  int cols = 0;
};

/// A factorisation, a solve, the inverse, a trsm from the left, or a gemm or gemv with a square A.
struct Job : Variant {
  Precision precision = Precision::d;
  /// One for all members, or in a vbatched form one for each.
  std::vector<Shape> shapes{};
  int count = 0;
  int nrhs = 1;
  int align = 1;  ///< Leading dimensions are multiples of it.

  Shape shape(Index member) const { return shapes[shapes.size() == 1 ? 0 : member]; }
  Shape largest() const;
  bool takes_nrhs() const {
    return !only_factors(routine) && routine != Routine::getri && routine != Routine::gemv;
  }
  /// What the harness calls the work on one member, with that member's shapes but no data.
  Problem problem(Index member) const;
  double flops() const;
};

/// One library's way to do a job.
struct Contender {
  std::string name;
  std::function<void()> run;
  bool writes_info = false;
  /// It waits for its own work, so the stopwatch must not add a second wait.
  bool returns_finished = false;
};

class Workload {
 public:
  explicit Workload(Device& device) : device_(device) {}

  /// Lays out a job with random data: positive definite, unless the routine pivots or is QR. `customize` may
  /// then overwrite each member's A.
  void prepare(const Job& job, const std::function<void(const View&)>& customize = {});

  /// The arguments, whose pivots lie side by side as cuBLAS wants them.
  const Call& call() const { return call_; }
  View original(Index member) const { return view(original_a_, member, job_.problem(member).a); }
  View original_rhs(Index member) const { return view(original_b_, member, job_.problem(member).b); }
  Contender gabbro() const;

  /// Times it, and checks its last run: the result has the worst error, and the first info that is not 0.
  /// A `slow` run goes without a warm-up, as in Stopwatch.
  Result measure(const Stopwatch& stopwatch, const Contender& contender, bool slow = false);
  /// The seconds that a plain copy of the matrices takes. It overwrites their factors.
  double time_copy(const Stopwatch& stopwatch);

 private:
  AnyPointer take(std::size_t bytes);
  template <class T>
  T* upload(const std::vector<T>& values);
  Sizes sizes(const std::function<int(Shape)>& size);
  Members matrices(Sizes rows, Sizes cols, Sizes ld);
  Members vectors();
  Argument argument(char* base, Index stride, int element_bytes, Sizes ld);

  /// As members[member], whose sizes the host cannot read.
  View view(const Members& members, Index member, const View& shape) const;

  void lay_out();
  void lay_out_product();
  void lay_out_vectors();
  void fill(const std::function<void(const View&)>& customize);
  void copy(const Members& from, const Members& to) const;
  void restore() const;
  void run(const BatchKernel& kernel, Index rows);
  void multiply(const Operands& operands, const Members& x, const Members& product);
  void sum_magnitudes(const Operands& operands, const Members& sums);
  Operands matrix() const;
  void prepare_check();
  double worst_error();

  Device& device_;
  /// The same requests come in the same order for every job, so each reuses its buffer.
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::size_t buffers_taken_ = 0;

  Job job_;
  Call call_;
  Members original_a_, a_, original_b_, b_;
  /// geqrf's tau, or the three diagonals of gtsv.
  Members original_c_, c_;
  Members probe_, expected_, actual_, between_, a_sums_, x_sums_;
  double* errors_ = nullptr;
};

/// cuBLAS's and cuSOLVER's ways to do what `call` does, of which there may be none. Only in a build with
/// CUDA.
std::vector<Contender> gpu_peers(const Call& call);

/// The fastest of them.
std::optional<Result> measure_peers(Workload& workload, const Stopwatch& stopwatch, bool slow = false);

}  // namespace gabbro::testing::batched
