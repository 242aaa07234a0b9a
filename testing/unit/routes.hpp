#pragma once

// Every way into LU, Cholesky and their solves through the C interface, behind one call.

#include <array>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "checks.hpp"
#include "guarded_matrix.hpp"

namespace gabbro::testing::unit {

enum class Method : std::uint8_t { kLu, kLuWithoutPivots, kCholesky };
enum class Task : std::uint8_t { kFactor, kSolve, kBoth };

/// The arguments of every routine, each of which takes the ones that it needs. The options are ints, as in C.
struct Arguments {
  Precision precision = Precision::d;
  int uplo = MagmaLower, trans = MagmaNoTrans, mode = MagmaNative;
  int m = 0, n = 0, nrhs = 0, lda = 1, ldb = 1, nb = 1, recnb = 32, ngpu = 3;
  AnyPointer A = {}, B = {};
  int* ipiv = nullptr;
  int host_bytes = 0, device_bytes = 0;
  std::array<magma_event_t, 2> events = {};
  std::array<magma_queue_t, 2> queues = {};
  int info = 777;
};

/// An argument that a routine checks, and the position by which it reports it.
struct Checked {
  int Arguments::* argument;
  int position;
};

/// A routine with a choice of its options.
struct Route {
  std::string name;
  Method method;
  Task task;
  Place place;
  std::vector<Checked> checked;
  int (*call)(Arguments&);
  Arguments options = {};

  [[nodiscard]] bool takes(int Arguments::* argument) const;
  /// Whether the caller's matrix is dealt to several devices. The test's own copy is on the host.
  [[nodiscard]] bool takes_parts() const { return name.contains("_mgpu"); }
  /// What the routine may touch of A.
  [[nodiscard]] Part part() const;
  friend std::ostream& operator<<(std::ostream& out, const Route& route) { return out << route.name; }
};

const std::vector<Route>& all_routes();
std::vector<Route> routes(Method method);
std::vector<Route> routes(Method method, Task task);
/// By a name such as "potrf_expert_gpu upper hybrid".
const Route& route_named(std::string_view name);

/// The operands of one call, between guards. A route that only solves gets LAPACK's factors of `a`.
class Call {
 public:
  Call(const Route& route, Precision precision, const Dense& a, const Dense& b, Layout layout);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() = default;

  /// Returns info.
  int run();
  /// Runs, and requires that info, the factors and the solution are right.
  void run_and_check();
  void require_results() const;
  void require_unchanged() const;

  [[nodiscard]] Arguments& arguments() { return arguments_; }
  [[nodiscard]] Dense packed() const { return A_.read(); }
  [[nodiscard]] Pivots pivots() const;
  [[nodiscard]] Factors factors() const;
  [[nodiscard]] Dense solution() const { return B_.read(); }
  /// `matrix`, transposed as the solve transposes A.
  [[nodiscard]] Dense transposed_as_asked(const Dense& matrix) const;

 private:
  Route route_;
  Dense a_;
  Dense b_;
  Reference input_;
  GuardedMatrix A_;
  GuardedMatrix B_;
  /// With a guard at each end.
  Pivots ipiv_;
  Arguments arguments_;
};

}  // namespace gabbro::testing::unit
