#include "testing/spectra/workload.hpp"

#include <magma_v2.h>

#include "testing/harness/gpu.hpp"
#include "testing/matrices/parallel.hpp"

namespace gabbro::testing::spectra {
namespace {

/// Some members of one operand, in host memory.
struct Download {
  Precision precision = Precision::d;
  Operand layout;
  std::vector<char> bytes;

  Index member_bytes() const { return layout.stride * element_size(precision); }
  View view() {
    return {{bytes.data()},
            precision,
            std::ssize(bytes) / element_size(precision),
            1,
            std::max<Index>(1, std::ssize(bytes) / element_size(precision))};
  }

  /// Calls f(entries), with a pointer of the precision's type to this member.
  template <class F>
  void with_member(Index member, F f) {
    call_for(
        precision, [&](float* x) { f(x); }, [&](double* x) { f(x); }, [&](std::complex<float>* x) { f(x); },
        [&](std::complex<double>* x) { f(x); }, AnyPointer{bytes.data() + member * member_bytes()});
  }

  Dense get(Index member, Index rows, Index cols, bool adjoint = false) {
    Dense a(rows, cols);
    with_member(member, [&](const auto* x) {
      for (Index j = 0; j < cols; ++j) {
        for (Index i = 0; i < rows; ++i)
          a(i, j) = adjoint ? conjugate(x[j + i * layout.ld]) : x[i + j * layout.ld];
      }
    });
    return a;
  }

  void set(Index member, const Dense& a) {
    with_member(member, [&]<class T>(T* x) {
      for (Index j = 0; j < a.cols(); ++j) {
        for (Index i = 0; i < a.rows(); ++i) x[i + j * layout.ld] = narrowed<T>(a(i, j));
      }
    });
  }

  bool agrees_with(const Download& other, Index member) const {
    const auto first = bytes.begin() + member * member_bytes();
    return std::equal(first, first + member_bytes(), other.bytes.begin() + member * member_bytes());
  }
};

}  // namespace

View Workload::Store::members(Index first, Index count) const {
  const Index length = count * operand.stride;
  return {{static_cast<char*>(operand.base) + first * operand.stride * element_size(precision)},
          precision,
          length,
          1,
          std::max<Index>(length, 1),
          Memory::device};
}

Operand Workload::lay_out(Store& store, Precision precision, int rows, int cols, int align) {
  const int ld = (std::max(rows, 1) + align - 1) / align * align;
  const Index stride = Index{ld} * cols;
  if (stride * call_.count > INT32_MAX)
    throw std::invalid_argument("the batch has too many entries for this program");
  const Index bytes = stride * element_size(precision);
  store.precision = precision;
  store.operand = {store.data.reserve(bytes * call_.count),
                   store.pointers.reserve(sizeof(char*) * call_.count), ld, stride};
  std::vector<char*> pointers(call_.count, store.operand.base);
  for (Index member = 0; member < call_.count; ++member) pointers[member] += member * bytes;
  magma_setvector(call_.count, sizeof(char*), static_cast<const void*>(pointers.data()), 1,
                  store.operand.pointers, 1, device_.queue());
  return store.operand;
}

/// Without matrices, every bit is set, which makes NaN.
void Workload::fill(const Store& store, const std::vector<Dense>& matrices) const {
  Index filled = std::max<Index>(1, std::ssize(matrices));
  Download first{store.precision, store.operand, {}};
  first.bytes.assign(filled * first.member_bytes(), -1);
  for (Index member = 0; member < std::ssize(matrices); ++member) first.set(member, matrices[member]);
  device_.copy(first.view(), store.members(0, filled));
  for (; filled < call_.count; filled *= 2) {
    const Index more = std::min(filled, call_.count - filled);
    copy(store.members(0, more), store.members(filled, more));
  }
  device_.synchronize();
}

void Workload::prepare(const Job& job, bool strided, int count, int align, std::vector<Dense> a,
                       std::vector<Dense> b) {
  call_ = {job};
  call_.count = count;
  call_.strided = strided;
  call_.queue = device_.queue();
  given_a_ = std::move(a);
  given_b_ = std::move(b);
  for (Store* store : {&original_a_, &a_}) call_.a = lay_out(*store, job.precision, job.m, job.n, align);
  for (Store* store : {&original_b_, &b_})
    call_.b = lay_out(*store, job.precision, job.n, job.has_b() ? job.n : 0, align);
  // cuSOLVER wants room for singular vectors even if it makes none.
  const int least = job.is_svd() ? job.values() : 0;
  call_.u = lay_out(u_, job.precision, job.m, job.left == 'A' ? job.m : least, align);
  call_.vt = lay_out(vt_, job.precision, job.right == 'A' ? job.n : least, job.is_svd() ? job.n : 0, align);
  call_.w = lay_out(w_, job.real_precision(), job.values(), 1, 1);
  call_.info = lay_out(info_, Precision::s, 1, 1, 1).base;
  fill(original_a_, given_a_);
  fill(original_b_, given_b_);
}

Contender Workload::gabbro() const {
  const auto run = [this] {
    if (const int status = invoke(call_); status != 0) require_success(status, "run the batch");
    if (!device_.is_gpu()) magma_queue_sync(call_.queue);  // The stopwatch waits only for a GPU.
  };
  return {"gabbro", run};
}

void Workload::copy(const View& from, const View& to) const {
  if (!device_.is_gpu()) return device_.copy(from, to);
  if (from.rows > 0) copy_on_gpu(from.data, to.data, from.rows * element_size(from.precision));
}

void Workload::restore() const {
  copy(original_a_.members(0, call_.count), a_.members(0, call_.count));
  copy(original_b_.members(0, call_.count), b_.members(0, call_.count));
}

Result Workload::measure(const Stopwatch& stopwatch, const Contender& contender, bool checks_repeats) {
  // An earlier run's results must not pass for this one's.
  for (const Store* store : {&u_, &vt_, &w_, &info_}) fill(*store, {});
  Result result;
  result.runner = contender.name;
  result.seconds = stopwatch.time([this] { restore(); }, contender.run);
  result.error = 0;
  if (call_.values() > 0) check(contender, checks_repeats, result);
  return result;
}

void Workload::check(const Contender& contender, bool checks_repeats, Result& result) const {
  const std::array stores{&w_, call_.left == 'O' ? &a_ : &u_, call_.right == 'O' ? &a_ : &vt_};
  const Index period = std::ssize(given_a_);
  std::array<Download, 3> first, later;
  for (Index begin = 0; begin < (checks_repeats ? call_.count : period); begin += period) {
    std::vector<double> errors(std::min(period, call_.count - begin));
    auto& found = begin == 0 ? first : later;
    for (std::size_t k = 0; k < stores.size(); ++k) {
      found[k].precision = stores[k]->precision;
      found[k].layout = stores[k]->operand;
      found[k].bytes.resize(errors.size() * found[k].member_bytes());
      device_.copy(stores[k]->members(begin, std::ssize(errors)), found[k].view());
    }
    parallel_ranges(std::ssize(errors), begin == 0 ? 1000 * call_.a.stride : 1, [&](Index from, Index to) {
      for (Index k = from; k < to; ++k) {
        if (begin > 0 &&
            std::ranges::equal(first, later, [&](auto& x, auto& y) { return y.agrees_with(x, k); }))
          continue;
        Decomposition member{{},
                             found[1].get(k, call_.m, call_.left_vectors()),
                             found[2].get(k, call_.right_vectors(), call_.n, contender.gives_adjoint)};
        for (const auto value : found[0].get(k, call_.values(), 1)) member.values.push_back(value.real());
        errors[k] = error_of(call_, given_a_[k], call_.has_b() ? given_b_[k] : Dense(), member);
      }
    });
    result.error = std::max(*result.error, std::ranges::max(errors));
  }
  std::vector<int> info(call_.count);
  magma_igetvector(call_.count, call_.info, 1, info.data(), 1, device_.queue());
  result.info = std::ranges::max(info, {}, [](int status) { return std::abs(status); });
}

double Workload::time_copy(const Stopwatch& stopwatch) const {
  return stopwatch.time([] {}, [this] { restore(); });
}

}  // namespace gabbro::testing::spectra
