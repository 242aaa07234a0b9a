/// A batch of eigenproblems or singular value problems in device memory, which can be run again and again.
#pragma once

#include <array>

#include "testing/harness/measure.hpp"
#include "testing/spectra/errors.hpp"

namespace gabbro::testing::spectra {

/// One library's way to do a call.
struct Contender {
  std::string name;
  std::function<void()> run;
  /// cuSOLVER gives V in the place of VT.
  bool gives_adjoint = false;
};

/// cuSOLVER's batched ways, of which there may be none. Only in a build with CUDA.
std::vector<Contender> gpu_peers(const Call& call);

class Workload {
 public:
  explicit Workload(Device& device) : device_(device) {}

  /// The members take these matrices in turn. `b` may be empty, and leading dimensions are multiples of
  /// `align`.
  void prepare(const Job& job, bool strided, int count, int align, std::vector<Dense> a,
               std::vector<Dense> b);

  const Call& call() const { return call_; }
  Contender gabbro() const;

  /// Times it, and checks its last run: the result has the worst error and the largest info. Members that
  /// repeat a matrix are checked only if `checks_repeats`, and only if their bits differ from the first's.
  Result measure(const Stopwatch& stopwatch, const Contender& contender, bool checks_repeats = true);
  /// The seconds that a plain copy of the matrices takes.
  double time_copy(const Stopwatch& stopwatch) const;

 private:
  struct Store {
    Buffer data{Memory::device};
    Buffer pointers{Memory::device};
    Precision precision = Precision::d;
    Operand operand;

    /// These members, as one column.
    View members(Index first, Index count) const;
  };

  Operand lay_out(Store& store, Precision precision, int rows, int cols, int align);
  void fill(const Store& store, const std::vector<Dense>& matrices) const;
  void copy(const View& from, const View& to) const;
  void restore() const;
  void check(const Contender& contender, bool checks_repeats, Result& result) const;

  Device& device_;
  Call call_;
  std::vector<Dense> given_a_, given_b_;
  Store original_a_, original_b_, a_, b_, u_, vt_, w_, info_;
};

}  // namespace gabbro::testing::spectra
