#include "testing/batched/workload.hpp"

#include <magma_v2.h>

#include <bit>
#include <limits>
#include <stdexcept>

#include "testing/harness/algebra.hpp"
#include "testing/harness/gpu.hpp"
#include "testing/matrices/generate.hpp"
#include "testing/matrices/parallel.hpp"

namespace gabbro::testing::batched {
namespace {

#ifdef MAGMA_HAVE_CUDA
constexpr bool kHasCuda = true;
#else
constexpr bool kHasCuda = false;
#endif

template <class T>
std::vector<T> download(const T* values, int count) {
  std::vector<T> result(count);
  magma_getvector(count, sizeof(T), values, 1, result.data(), 1, nullptr);
  return result;
}

/// All of a batch's memory, with a column for each member.
View as_one_matrix(const Members& members, Index count) {
  const Index stride = members.stride_bytes / element_size(members.precision);
  return {{members.base}, members.precision, stride, count, std::max<Index>(stride, 1), Memory::device};
}

}  // namespace

Shape Job::largest() const {
  Shape bound;
  for (const Shape& each : shapes) bound = {std::max(bound.rows, each.rows), std::max(bound.cols, each.cols)};
  return bound;
}

Problem Job::problem(Index member) const {
  const auto [rows, cols] = shape(member);
  const Method method = is_cholesky(routine) ? Method::cholesky
                        : is_qr(routine)     ? Method::qr
                        : pivoting           ? Method::lu
                                             : Method::lu_nopiv;
  const Steps steps = only_factors(routine) ? Steps::factor : factors(routine) ? Steps::both : Steps::solve;
  return {method,
          steps,
          uplo,
          trans,
          {{}, precision, rows, cols},
          {{}, precision, std::max(rows, cols), routine == Routine::getri ? rows : nrhs}};
}

double Job::flops() const {
  if (routine == Routine::gtsv)
    return (is_complex(precision) ? 4.0 : 1.0) * largest().rows * (3 + 7.0 * nrhs) * count;
  double sum = 0;
  for (Index member = 0; member < std::ssize(shapes); ++member) sum += flop_count(problem(member));
  // As shares of a solve with both factors.
  const double share = routine == Routine::getri ? 2.0 / 3 : routine == Routine::trsm ? 0.5 : 1;
  return share * sum * count / static_cast<double>(shapes.size());
}

AnyPointer Workload::take(std::size_t bytes) {
  if (buffers_taken_ == buffers_.size()) buffers_.push_back(std::make_unique<Buffer>(Memory::device));
  // Coarse steps, so that a rising sweep does not allocate at every size.
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 1);
  return buffers_[buffers_taken_++]->reserve((bytes + step - 1) / step * step);
}

template <class T>
T* Workload::upload(const std::vector<T>& values) {
  const AnyPointer copy = take(values.size() * sizeof(T));
  magma_setvector(static_cast<int>(values.size()), sizeof(T), values.data(), 1, copy, 1, nullptr);
  return copy;
}

Sizes Workload::sizes(const std::function<int(Shape)>& size) {
  std::vector<int> each(is_varying(job_.form) ? job_.count : 0);
  for (Index member = 0; member < std::ssize(each); ++member) each[member] = size(job_.shape(member));
  int* const array = upload(each);
  return {size(job_.largest()), each.empty() ? nullptr : array};
}

Members Workload::matrices(Sizes rows, Sizes cols, Sizes ld) {
  const Index elements = Index{ld.largest} * cols.largest;
  if (elements > std::numeric_limits<int>::max() || elements * job_.count > Index{1} << 50)
    throw std::runtime_error("the batch is too large");
  const Index stride_bytes = elements * element_size(job_.precision);
  return {take(stride_bytes * job_.count), stride_bytes, job_.precision, rows, cols, ld};
}

Members Workload::vectors() {
  const int length = std::max(call_.m.largest, call_.n.largest);
  const Index stride_bytes = length * Index{sizeof(Wide)};
  return {take(stride_bytes * job_.count), stride_bytes, Precision::z, {length}, {1}, {length}};
}

Argument Workload::argument(char* base, Index stride, int element_bytes, Sizes ld) {
  std::vector<std::uintptr_t> addresses(job_.count);
  for (Index member = 0; member < job_.count; ++member)
    addresses[member] = reinterpret_cast<std::uintptr_t>(base + member * stride * element_bytes);
  return {{upload(addresses)}, {base}, stride, ld};
}

void Workload::lay_out() {
  buffers_taken_ = 0;
  call_ = {static_cast<const Variant&>(job_), job_.precision};
  call_.count = job_.count;
  call_.queue = device_.queue();
  const Sizes rows = call_.m = sizes([](Shape shape) { return shape.rows; });
  const Sizes cols = call_.n = sizes([](Shape shape) { return shape.cols; });
  const Sizes ld = sizes([&](Shape shape) { return magma_roundup(std::max(shape.rows, 1), job_.align); });
  const Sizes width = call_.k = sizes([&](Shape shape) {
    return only_factors(job_.routine) ? 0 : job_.routine == Routine::getri ? shape.rows : job_.nrhs;
  });
  if (job_.routine == Routine::trsm) call_.n = width;

  original_a_ = matrices(rows, cols, ld);
  a_ = matrices(rows, cols, ld);
  // B has room for the solution of a wide system.
  const bool is_wide = job_.routine == Routine::gels && cols.largest > rows.largest;
  const Sizes ldb = is_wide ? Sizes{magma_roundup(cols.largest, job_.align)} : ld;
  original_b_ = matrices(is_wide ? cols : rows, width, ldb);
  b_ = matrices(is_wide ? cols : rows, width, ldb);
  const int bytes = element_size(job_.precision);
  call_.a = argument(a_.base, a_.stride_bytes / bytes, bytes, ld);
  call_.b = argument(b_.base, b_.stride_bytes / bytes, bytes, ldb);
  const Index steps = std::min(rows.largest, cols.largest);
  call_.pivots = argument(take(steps * job_.count * sizeof(int)), steps, sizeof(int), {});
  call_.info = take(job_.count * sizeof(int));
  errors_ = take(job_.count * sizeof(double));
  for (Members* each : {&expected_, &actual_, &between_, &a_sums_, &x_sums_}) *each = vectors();
  if (is_product(job_.routine)) lay_out_product();
  if (job_.routine == Routine::geqrf || job_.routine == Routine::gtsv) lay_out_vectors();
}

void Workload::lay_out_vectors() {
  const Sizes length{std::min(call_.m.largest, call_.n.largest)};
  const bool has_bands = job_.routine == Routine::gtsv;
  for (Members* each : {&original_c_, &c_}) *each = matrices(length, {has_bands ? 3 : 1}, length);
  const int bytes = element_size(job_.precision);
  const auto column = [&](Index k) {
    return argument(c_.base + k * length.largest * bytes, c_.stride_bytes / bytes, bytes, {});
  };
  call_.c = column(has_bands ? 1 : 0);
  if (!has_bands) return;
  call_.below = column(0);
  call_.above = column(2);
}

/// The result goes where a solution would.
void Workload::lay_out_product() {
  if (job_.routine == Routine::gemm) std::swap(call_.n, call_.k);
  if (job_.routine == Routine::gemv) call_.b.ld = sizes([](Shape) { return 1; });
  call_.c = call_.b;
  call_.b = argument(original_b_.base, call_.c.stride, element_size(job_.precision), call_.c.ld);
}

void Workload::fill(const std::function<void(const View&)>& customize) {
  // Long columns give the fill more threads than short members would.
  const auto fill_batch = [&](const Members& members, std::uint64_t seed) {
    const Index elements = as_one_matrix(members, 1).rows * job_.count;
    fill_random(device_, {{members.base}, job_.precision, elements, 1, elements, Memory::device}, seed);
  };
  fill_batch(original_a_, 1);
  fill_batch(original_b_, 2);
  if (customize) {
    for (Index member = 0; member < job_.count; ++member) customize(original(member));
  } else if (!job_.has_pivots() && !is_qr(job_.routine) && job_.routine != Routine::gtsv) {
    run(MakePositiveDefinite{original_a_}, call_.m.largest);
  }
  if (job_.routine == Routine::geqrf) fill_batch(original_c_, 3);
  if (job_.routine == Routine::gels) run(MakeConsistent{original_a_, original_b_}, call_.m.largest);
  if (job_.routine == Routine::gtsv) run(MakeTridiagonal{original_a_, original_c_}, call_.m.largest);
}

void Workload::prepare(const Job& job, const std::function<void(const View&)>& customize) {
  job_ = job;
  lay_out();
  fill(customize);
  prepare_check();
  if (factors(job.routine)) return;
  copy(original_a_, a_);
  if (job.routine >= Routine::trsm) return;
  Call factorization = call_;
  factorization.routine = is_lu(job.routine) ? Routine::getrf : Routine::potrf;
  require_success(invoke(factorization), "factor the batch");
  magma_queue_sync(call_.queue);
}

View Workload::view(const Members& members, Index member, const View& shape) const {
  return {{members.base + member * members.stride_bytes},
          job_.precision,
          shape.rows,
          shape.cols,
          magma_roundup(std::max(static_cast<int>(shape.rows), 1), job_.align),
          Memory::device};
}

Contender Workload::gabbro() const {
  const auto run_once = [this] {
    if (const int status = invoke(call_); status != 0) require_success(status, "run " + call_.name());
    if (!device_.is_gpu()) magma_queue_sync(call_.queue);  // The stopwatch waits only for a GPU.
  };
  const bool inverts = job_.routine == Routine::getri;
  const bool waits = job_.form == Form::batched && (inverts || job_.routine == Routine::geqrf);
  return {"gabbro", run_once, factors(job_.routine) || inverts, waits};
}

void Workload::copy(const Members& from, const Members& to) const {
  if (device_.is_gpu()) return copy_on_gpu(from.base, to.base, from.stride_bytes * job_.count);
  device_.copy(as_one_matrix(from, job_.count), as_one_matrix(to, job_.count));
}

void Workload::restore() const {
  copy(original_b_, b_);
  // An earlier run's info and pivots must not pass for this one's.
  magma_memset(call_.info, 0xFF, job_.count * sizeof(int));
  if (!factors(job_.routine)) return;
  magma_memset(call_.pivots.base, 0, call_.pivots.stride * job_.count * sizeof(int));
  if (job_.routine == Routine::geqrf || job_.routine == Routine::gtsv) copy(original_c_, c_);
  if (job_.routine != Routine::gtsv) copy(original_a_, a_);
}

double Workload::time_copy(const Stopwatch& stopwatch) {
  return stopwatch.time(
      [] {}, [&] { job_.routine == Routine::gtsv ? copy(original_c_, c_) : copy(original_a_, a_); });
}

void Workload::run(const BatchKernel& kernel, Index rows) {
  if (rows == 0) return;
  if constexpr (kHasCuda) {
    if (device_.is_gpu()) return enqueue_on_gpu(kernel, rows, job_.count);
  }
  parallel_ranges(job_.count, rows * rows, [&](Index begin, Index end) {
    for (Index index = begin * rows; index < end * rows; ++index)
      std::visit([&](const auto& body) { body(index % rows, index / rows); }, kernel);
  });
}

void Workload::multiply(const Operands& operands, const Members& x, const Members& product) {
  run(RowSums{operands, Term::product, x, product}, operands.a.rows.largest);
}

void Workload::sum_magnitudes(const Operands& operands, const Members& sums) {
  run(RowSums{operands, Term::magnitude, {}, sums}, operands.a.rows.largest);
}

Operands Workload::matrix() const {
  if (job_.routine != Routine::trsm)
    return {original_a_, job_.routine == Routine::getrs || is_product(job_.routine) ? job_.trans : 'N'};
  return {original_a_, job_.trans, (job_.uplo == 'L') == (job_.trans == 'N') ? Part::lower : Part::upper};
}

/// Both sides of P A = L U, A = L L^H, A = Q R, A X = B, A X = I or A B = C are multiplied by one vector of
/// random phases.
void Workload::prepare_check() {
  const int length = std::max({call_.m.largest, call_.n.largest, call_.k.largest});
  const auto normal = generate_matrix<std::complex<double>>({"randn"}, length, 1);
  std::vector<std::complex<double>> phases;
  for (const std::complex<double> entry : normal) phases.push_back(entry / std::abs(entry));
  probe_ = {reinterpret_cast<char*>(upload(phases)), 0, Precision::z, {length}, {1}, {length}};

  sum_magnitudes(matrix(), a_sums_);
  if (job_.routine == Routine::getri) {
    expected_ = probe_;
  } else if (is_product(job_.routine)) {
    multiply({original_b_}, probe_, between_);
    multiply(matrix(), between_, expected_);
  } else {
    multiply({only_factors(job_.routine) ? original_a_ : original_b_}, probe_, expected_);
  }
}

double Workload::worst_error() {
  Compare compare{original_a_, expected_, actual_, a_sums_, {}, nullptr, call_.pivots.stride, errors_};
  compare.by_longer_side = is_qr(job_.routine);
  const bool lower = job_.uplo == 'L';
  if (job_.routine == Routine::getrf) {
    multiply({a_, 'N', Part::upper}, probe_, between_);
    multiply({a_, 'N', Part::unit_lower}, between_, actual_);
    if (job_.pivoting) compare.pivots = call_.pivots.base;
  } else if (job_.routine == Routine::potrf) {
    multiply({a_, lower ? 'C' : 'N', Part::upper}, probe_, between_);
    multiply({a_, lower ? 'N' : 'C', Part::lower}, between_, actual_);
  } else if (job_.routine == Routine::geqrf) {
    multiply({a_, 'N', Part::upper}, probe_, actual_);
    run(MultiplyByQ{a_, c_, actual_, (30 + call_.m.largest) * unit_roundoff(job_.precision)}, 1);
  } else if (is_product(job_.routine)) {
    multiply({b_}, probe_, actual_);
    sum_magnitudes({original_b_}, compare.x_sums = x_sums_);
  } else {
    multiply({b_}, probe_, between_);
    multiply(matrix(), between_, actual_);
    sum_magnitudes({b_}, compare.x_sums = x_sums_);
  }
  run(compare, 1);
  device_.synchronize();
  double worst = 0;
  for (const double error : download(errors_, job_.count)) worst = Compare::larger(worst, error);
  return worst;
}

Result Workload::measure(const Stopwatch& stopwatch, const Contender& contender, bool slow) {
  Result result;
  result.runner = contender.name;
  result.seconds = stopwatch.time([&] { restore(); }, contender.run, slow, contender.returns_finished);
  if (call_.m.largest == 0 || call_.n.largest == 0 || (!only_factors(job_.routine) && call_.k.largest == 0)) {
    result.error = 0;  // An empty call touches nothing, not even info.
    return result;
  }
  for (const int info : download(call_.info, contender.writes_info ? job_.count : 0)) {
    if (result.info == 0) result.info = info;
  }
  if (result.info == 0) result.error = worst_error();
  return result;
}

std::optional<Result> measure_peers(Workload& workload, const Stopwatch& stopwatch, bool slow) {
  std::optional<Result> fastest;
  if constexpr (kHasCuda) {
    for (const Contender& peer : gpu_peers(workload.call())) {
      const Result result = workload.measure(stopwatch, peer, slow);
      if (!fastest || result.seconds < fastest->seconds) fastest = result;
    }
  }
  return fastest;
}

}  // namespace gabbro::testing::batched
