// Draws the calls on many matrices: batches and stacks.

#include "draw.hpp"
#include "gabbro/stacks.h"

namespace gabbro::testing::unit {
namespace {

constexpr Index kMostMembers = 5;
/// Past every change of kernel.
constexpr Index kLargestMember = 150;

std::vector<Dense> several(Index count, const std::function<Dense()>& make) {
  std::vector<Dense> members(count);
  std::ranges::generate(members, make);
  return members;
}

/// Of `count` that lie side by side.
Dense member_of(const Dense& all, Index member, Index count) {
  const Index cols = all.cols() / count;
  return tabulate(all.rows(), cols, [&](Index i, Index j) { return all(i, member * cols + j); });
}

/// A batched call's queue, pointer arrays and info.
class Launch {
 public:
  Launch(Index count, bool has_queue)
      : info_(std::vector(count, BatchedRun::kUnwritten)),
        queue_(has_queue ? runtime_test::new_queue() : nullptr) {}

  /// Completes a call whose operands are set.
  template <class Call>
  auto runner(Call call, Index count) {
    call.info = info_.data();
    call.count = static_cast<int>(count);
    call.queue = queue_.get();
    return [call] {
      const int status = invoke(call);
      magma_queue_sync(call.queue);
      return status;
    };
  }
  void require_success() const {
    for (const int info : info_.values()) require_info(info, 0);
  }

  Arrays arrays{false};

 private:
  runtime_test::OnDevice<int> info_;
  runtime_test::OwnedQueue queue_;
};

gabbro_stack_call_t stack_call(Precision precision) {
  const auto number = std::string_view("sdcz").find(static_cast<char>(precision));
  return {static_cast<gabbro_precision_t>(number), MagmaTrue, nullptr, 0, 1};
}

}  // namespace

std::shared_ptr<GuardedBatch> Draw::hold(const Members& members, Precision precision, Part part) {
  const auto held = std::make_shared<GuardedBatch>(precision, members, layout_, part);
  unchanged_.emplace_back([held] { held->require_unchanged(); });
  return held;
}

DrawnCall Draw::batched_square() {
  const std::vector<Variant> all =
      variants(static_cast<Routine>(pick(static_cast<Index>(Routine::posv) + 1)));
  const Variant variant = all.at(pick(std::ssize(all)));
  std::vector<Member> members(1 + pick(kMostMembers));
  std::optional<BatchShape> shape;
  for (Member& member : members) {
    if (!shape || is_varying(variant.form))
      shape = {size(kLargestMember), size(kLargestMember), size(kLargestMember)};
    const auto [rows, n, nrhs] = *shape;
    const Index m = variant.routine == Routine::getrf ? rows : n;
    const Dense a = is_cholesky(variant.routine) ? positive_definite(n)
                    : variant.pivoting           ? general(m, n)
                                                 : dominant(m, n);
    member = member_from(precision_, variant, a, matrix({"rands"}, m, nrhs));
  }
  const auto run =
      std::make_shared<BatchedRun>(variant, members, BatchedRun::Setting{precision_, layout_, pick(4) == 0});
  const std::shared_ptr<magma_queue> queue = pick(2) == 0 ? runtime_test::new_queue() : nullptr;
  run->call.queue = queue.get();
  const auto invoke = [run, queue] {
    const int status = batched::invoke(run->call);
    magma_queue_sync(queue.get());
    return status;
  };
  return {text(variant.name(), ' ', variant.letters()), invoke, [=] { run->require_all_right(); },
          [=] { run->require_untouched(); }};
}

DrawnCall Draw::batched_qr() {
  const Index count = 1 + pick(kMostMembers);
  const auto m = static_cast<int>(size(kLargestMember));
  const auto n = static_cast<int>(size(kLargestMember));
  const Members a = several(count, [&] { return any_rank(m, n); });
  const auto A = hold(a, precision_);
  const auto tau = hold(Members(count, Dense(std::min(m, n), 1)), precision_);
  const auto launch = std::make_shared<Launch>(count, pick(2) == 0);
  batched::Call call{{Routine::geqrf, static_cast<Form>(pick(2))}, precision_, {m}, {n}};
  call.a = A->argument(launch->arrays);
  call.c = tau->argument(launch->arrays);
  return {call.name(), launch->runner(call, count), [=, judge = judge()] {
            launch->require_success();
            const Members packed = A->read();
            const Members scalars = tau->read();
            // A team of one thread sums a whole column in order.
            for (Index k = 0; k < count; ++k) judge.require_qr(a[k], {packed[k], scalars[k]}, std::max(m, n));
          }};
}

DrawnCall Draw::batched_solve() {
  const bool is_tridiagonal = pick(2) == 0;
  const Index count = 1 + pick(kMostMembers);
  const auto n = static_cast<int>(size(kLargestMember));
  const int m = is_tridiagonal ? n : static_cast<int>(size(kLargestMember));
  const auto nrhs = static_cast<int>(size(kLargestMember));
  const Members a = several(count, [&] {
    if (!is_tridiagonal) return well_conditioned(m, n);
    const Dense full = matrix({"rands", "randn"}, n, n);
    return tabulate(n, n, [&](Index i, Index j) { return std::abs(i - j) > 1 ? 0 : full(i, j); });
  });
  const Members b = several(count, [&] { return matrix({"rands"}, std::max(m, n), nrhs); });
  const auto B = hold(b, precision_);
  const auto launch = std::make_shared<Launch>(count, pick(2) == 0);
  batched::Call call{{is_tridiagonal ? Routine::gtsv : Routine::gels, static_cast<Form>(pick(2))},
                     precision_,
                     {m},
                     {n},
                     {nrhs}};
  call.b = B->argument(launch->arrays);
  std::vector<std::shared_ptr<GuardedBatch>> overwritten;
  const auto argument = [&](const Members& members) {
    return overwritten.emplace_back(hold(members, precision_))->argument(launch->arrays);
  };
  // The three share a stride, so each has n entries.
  const auto diagonals = [&](Index down, Index across) {
    Index k = 0;
    return argument(several(count, [&] {
      const Dense& member = a[k++];
      return tabulate(
          n, 1, [&](Index i, Index) { return i + down + across < n ? member(i + down, i + across) : NAN; });
    }));
  };
  if (is_tridiagonal) {
    call.below = diagonals(1, 0);
    call.c = diagonals(0, 0);
    call.above = diagonals(0, 1);
  } else {
    call.a = argument(a);
  }
  return {call.name(), launch->runner(call, count), [=, judge = judge()] {
            launch->require_success();
            for (const auto& each : overwritten) static_cast<void>(each->read());
            const Members x = B->read();
            for (Index k = 0; k < count; ++k)
              is_tridiagonal ? judge.require_solution(a[k], b[k], x[k])
                             : judge.require_least_squares(a[k], false, b[k], x[k]);
          }};
}

spectra::Job Draw::spectral_job(spectra::Routine routine) {
  constexpr Index kFitsEveryGpu = 54;
  spectra::Job job{routine, precision_};
  job.n = static_cast<int>(size(kFitsEveryGpu));
  job.m = job.is_svd() ? static_cast<int>(size(kFitsEveryGpu)) : job.n;
  job.left = job.is_svd() ? "NSA"[pick(3)] : "NO"[pick(2)];
  job.right = job.is_svd() ? "NSA"[pick(3)] : 'N';
  job.uplo = "LU"[pick(2)];
  job.type = static_cast<int>(1 + pick(3));
  notes_ += text(' ', std::array{"heev", "hegv", "gesvd"}.at(static_cast<int>(routine)), ' ', job.left,
                 job.right, job.uplo, job.type);
  return job;
}

Dense Draw::matrix_for(const spectra::Job& job) {
  return job.is_svd() ? any_rank(job.m, job.n)
                      : matrix({"rands", "heev_geo", "heev_cluster0", "ones"}, job.n, job.n, true);
}

DrawnCall Draw::batched_spectrum() {
  const spectra::Job job = spectral_job(static_cast<spectra::Routine>(pick(3)));
  const Index count = 1 + pick(kMostMembers);
  const Members a = several(count, [&] { return matrix_for(job); });
  const Members b =
      several(count, [&] { return job.has_b() ? matrix({"rands_dominant"}, job.n, job.n, true) : Dense(); });
  const auto A = hold(a, precision_);
  const auto B = hold(b, precision_, job.uplo == 'L' ? Part::kLower : Part::kUpper);
  const auto U = hold(Members(count, Dense(job.m, job.is_svd() ? job.left_vectors() : 0)), precision_);
  const auto VT = hold(Members(count, Dense(job.right_vectors(), job.n)), precision_);
  const auto W = hold(Members(count, Dense(job.values(), 1)), job.real_precision());
  const auto launch = std::make_shared<Launch>(count, pick(2) == 0);
  const auto operand = [&](GuardedBatch& batch) {
    const auto [pointers, base, stride, ld] = batch.argument(launch->arrays);
    return spectra::Operand{base, pointers, ld, stride};
  };
  spectra::Call call{job, operand(*A), operand(*B), operand(*U), operand(*VT), operand(*W)};
  call.strided = pick(2) == 0;
  return {call.strided ? " strided" : " batched", launch->runner(call, count), [=, judge = judge()] {
            launch->require_success();
            static_cast<void>(B->read());
            if (job.left != 'O') A->require_unchanged();
            const Members values = W->read();
            const Members left = (job.left == 'O' ? A : U)->read();
            const Members right = VT->read();
            for (Index k = 0; k < count; ++k)
              judge.require_spectrum(job, a[k], b[k], values[k], left[k], right[k]);
          }};
}

struct Draw::Stack {
  Operand memory;
  std::array<std::int64_t, 3> shape;
  std::array<std::int64_t, 3> strides;
  gabbro_stack_t described{memory->data(), 3, shape.data(), strides.data()};
};

std::shared_ptr<Draw::Stack> Draw::stack(const Members& members) {
  const bool by_rows = pick(2) == 0;
  const Index count = std::ssize(members);
  const Index rows = members[0].rows();
  const Index cols = members[0].cols();
  const Index width = by_rows ? rows : cols;
  const Dense all = tabulate(by_rows ? cols : rows, count * width, [&](Index i, Index j) {
    return by_rows ? members[j / width](j % width, i) : members[j / width](i, j % width);
  });
  const Operand held = hold(all, any_place());
  const Index ld = held->ld();
  return std::shared_ptr<Stack>(
      new Stack{held, {count, rows, cols}, {ld * width, by_rows ? ld : 1, by_rows ? 1 : ld}});
}

Draw::Operand Draw::room(Precision precision, Index rows, Index cols, Index count) {
  return std::make_shared<GuardedMatrix>(precision, filled(rows, cols * count, NAN), any_place(),
                                         Layout::kTight);
}

DrawnCall Draw::stack_solve() {
  enum Kind : std::uint8_t { kSolve, kInverse, kLeastSquares };
  const auto kind = static_cast<Kind>(pick(3));
  const Index count = 1 + pick(3);
  const Index n = size();
  const Index m = kind == kLeastSquares ? size() : n;
  const Index nrhs = kind == kInverse ? n : size();
  const Part part = kind == kSolve ? any_part() : Part::kAll;
  const Members a =
      several(count, [&] { return part == Part::kAll ? well_conditioned(m, n) : positive_definite(n); });
  const Members b = several(count, [&] { return matrix({"rands"}, m, nrhs); });
  const auto A = stack(a);
  const auto B = stack(b);
  const Operand X = room(precision_, std::max(m, n), nrhs, count);
  const auto ranks = std::make_shared<std::vector<std::int32_t>>(count);
  const auto run = [=, call = stack_call(precision_)]() mutable {
    return kind == kSolve ? gabbro_stack_solve(&call, uplo_of(part), &A->described, &B->described, X->data())
           : kind == kInverse ? gabbro_stack_inverse(&call, &A->described, X->data())
                              : gabbro_stack_least_squares(&call, &A->described, &B->described, -1, X->data(),
                                                           ranks->data());
  };
  return {text(" stack ", std::array{"solve", "inverse", "least_squares"}.at(kind),
               " part=", static_cast<int>(part)),
          run, [=, judge = judge()] {
            A->memory->require_unchanged();
            B->memory->require_unchanged();
            const Dense all = X->read();
            for (Index k = 0; k < count; ++k) {
              const Dense x = member_of(all, k, count);
              if (kind == kSolve) judge.require_solution(a[k], b[k], x);
              if (kind == kInverse) judge.require_inverse(a[k], x);
              if (kind != kLeastSquares) continue;
              require_that(ranks->at(k) == std::min(m, n), "the rank is ", ranks->at(k));
              judge.require_least_squares(
                  a[k], false,
                  tabulate(x.rows(), nrhs, [&](Index i, Index j) { return i < m ? b[k](i, j) : 0; }), x);
            }
          }};
}

DrawnCall Draw::stack_decomposition() {
  enum Kind : std::uint8_t { kQr, kEigen, kSvd };
  const auto kind = static_cast<Kind>(pick(3));
  const Index count = 1 + pick(3);
  const bool full = pick(2) == 0;
  // QR's factors have the shapes of singular vectors.
  spectra::Job job = kind == kQr
                         ? spectra::Job{spectra::Routine::gesvd, precision_, static_cast<int>(size()),
                                        static_cast<int>(size())}
                         : spectral_job(kind == kSvd ? spectra::Routine::gesvd : spectra::Routine::heev);
  job.left = full ? 'A' : 'S';
  job.right = kind == kEigen ? 'N' : job.left;
  const Members a = several(count, [&] { return matrix_for(job); });
  const auto A = stack(a);
  const Operand W = room(job.real_precision(), job.values(), 1, count);
  const Operand Left = room(precision_, job.m, job.left_vectors(), count);
  const Operand Right =
      room(precision_, kind == kQr ? job.left_vectors() : job.right_vectors(), job.n, count);
  const auto run = [=, call = stack_call(precision_)]() mutable {
    return kind == kQr    ? gabbro_stack_qr(&call, &A->described, job.left_vectors(), Left->data(),
                                            Right->data(), nullptr, nullptr)
           : kind == kSvd ? gabbro_stack_svd(&call, &A->described, full ? MagmaTrue : MagmaFalse,
                                             Left->data(), W->data(), Right->data())
                          : gabbro_stack_eigen(&call, 1, job.uplo == 'L' ? MagmaLower : MagmaUpper,
                                               &A->described, nullptr, W->data(), Left->data());
  };
  return {text(" stack ", std::array{"qr", "eigen", "svd"}.at(kind), " full=", full), run,
          [=, judge = judge()] {
            A->memory->require_unchanged();
            const std::array found{W->read(), Left->read(), Right->read()};
            for (Index k = 0; k < count; ++k) {
              const Dense left = member_of(found[1], k, count);
              const Dense right = member_of(found[2], k, count);
              kind == kQr ? judge.require_qr(a[k], left, right, std::max(job.m, job.n))
                          : judge.require_spectrum(job, a[k], {}, member_of(found[0], k, count), left, right);
            }
          }};
}

}  // namespace gabbro::testing::unit
