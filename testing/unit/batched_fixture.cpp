#include "batched_fixture.hpp"

#include <cstring>

namespace gabbro::testing::unit {
namespace {

using enum Routine;

Part triangle_of(const Variant& variant) { return variant.uplo == 'L' ? Part::kLower : Part::kUpper; }

Part part_of_a(const Variant& variant) {
  if (variant.routine == trsm && variant.diag == 'U')
    return variant.uplo == 'L' ? Part::kBelowDiagonal : Part::kAboveDiagonal;
  return is_cholesky(variant.routine) || variant.routine == trsm ? triangle_of(variant) : Part::kAll;
}

Dense applied(char trans, const Dense& a) {
  return trans == 'N' ? a : trans == 'T' ? transpose(a) : conjugate_transpose(a);
}

std::vector<Dense> each(const std::vector<Member>& members, Dense Member::* operand) {
  std::vector<Dense> matrices;
  matrices.reserve(members.size());
  for (const Member& member : members) matrices.push_back(member.*operand);
  return matrices;
}

BatchShape shape_of(const Variant& variant, const Member& member) {
  const auto& [a, b, c, pivots] = member;
  if (variant.routine == trsm) return {b.rows(), b.cols()};
  if (variant.routine == gemm || variant.routine == herk)
    return {c.rows(), c.cols(), variant.trans == 'N' ? a.cols() : a.rows()};
  return {a.rows(), a.cols(), b.cols()};
}

std::vector<int> download(const int* values, Index count) {
  std::vector<int> result(count);
  magma_igetvector(static_cast<int>(count), values, 1, result.data(), 1, nullptr);
  return result;
}

}  // namespace

std::vector<Variant> variants(Routine routine) {
  std::vector<Variant> all{{routine}};
  const auto vary = [&]<class T>(T Variant::* option, std::initializer_list<T> others) {
    for (std::size_t k = 0, count = all.size(); k < count; ++k) {
      for (const T other : others) all.emplace_back(Variant(all[k])).*option = other;
    }
  };
  vary(&Variant::form, {Form::strided, Form::vbatched, Form::max, Form::nocheck});
  vary(&Variant::pivoting, {false});
  vary(&Variant::short_prefix, {true});
  if (is_cholesky(routine) || routine == trsm || routine == herk) vary(&Variant::uplo, {'U'});
  if (routine == getrs || (routine >= trsm && routine != herk)) vary(&Variant::trans, {'T', 'C'});
  if (routine == herk) vary(&Variant::trans, {'C'});
  if (routine == gemm) vary(&Variant::trans_b, {'T', 'C'});
  if (routine == trsm) vary(&Variant::side, {'R'});
  if (routine == trsm) vary(&Variant::diag, {'U'});
  std::erase_if(all, [](const Variant& variant) { return !variant.exists(); });
  return all;
}

std::vector<Variant> variants(std::initializer_list<Routine> routines) {
  std::vector<Variant> all;
  for (const Routine routine : routines) {
    for (const Variant& variant : variants(routine)) all.push_back(variant);
  }
  return all;
}

Member member_from(Precision precision, const Variant& variant, const Dense& a, const Dense& b) {
  if (only_factors(variant.routine)) return {a};
  if (factors(variant.routine)) return {a, b};
  if (variant.routine == potrs) return {lapack_cholesky(precision, a, triangle_of(variant)).packed, b};
  // Without its pivots this is the factorisation of some other matrix, which serves as well.
  Reference lu = lapack_lu(precision, a);
  return {lu.packed,
          variant.routine == getri ? filled(a.rows(), a.rows(), NAN) : b,
          {},
          variant.pivoting ? lu.pivots : Pivots()};
}

void* Arrays::hold(const void* values, std::size_t bytes) {
  void* block = nullptr;
  require_info(pinned_ ? magma_malloc_pinned(&block, bytes) : magma_malloc(&block, bytes), 0);
  blocks_.push_back(
      {{block, [pinned = pinned_](void* owned) { pinned ? magma_free_pinned(owned) : magma_free(owned); }},
       bytes});
  // No wait for each: on a GPU that several test processes share, a wait costs a time slice.
  if (pinned_) {
    std::copy_n(static_cast<const char*>(values), bytes, static_cast<char*>(block));
  } else {
    magma_setvector_async(static_cast<int>(bytes), 1, values, 1, block, 1, nullptr);
  }
  return block;
}

batched::Sizes Arrays::sizes(const std::vector<int>& each) {
  return {each.empty() ? 1 : *std::max_element(each.begin(), each.end()), hold(each)};
}

void Arrays::wipe() {
  for (const Block& block : blocks_) std::memset(block.data.get(), 0, pinned_ ? block.bytes : 0);
}

template <class Visit>
void GuardedBatch::for_each_entry(Visit visit) const {
  for (Index member = 0; member < std::ssize(members_); ++member) {
    for (Index j = 0; j < members_[member].cols(); ++j) {
      for (Index i = 0; i < members_[member].rows(); ++i) {
        if (holds(part_, i, j)) visit(member, i, j, starts_[member] + i + j * lds_[member]);
      }
    }
  }
}

GuardedBatch::GuardedBatch(Precision precision, std::vector<Dense> members, Layout layout, Part part)
    : precision_(precision), part_(part), members_(std::move(members)) {
  const Index gap = layout == Layout::kTight ? 0 : layout == Layout::kOdd ? 3 : 32;
  Index length = gap;
  for (const Dense& member : members_) {
    starts_.push_back(length);
    lds_.push_back(static_cast<int>(leading_dimension(layout, member.rows())));
    length += lds_.back() * member.cols() + gap;
  }
  Dense values(length, 1);
  std::vector<bool> used(length);
  for_each_entry([&](Index member, Index i, Index j, Index at) {
    values(at, 0) = members_[member](i, j);
    used[at] = true;
  });
  memory_.emplace(precision, values, Place::kDevice, Layout::kTight,
                  [used = std::move(used)](Index at, Index) { return used[at]; });
}

batched::Argument GuardedBatch::argument(Arrays& arrays, bool backwards) {
  const auto start = [&](Index member) {
    return static_cast<char*>(memory_->data()) + starts_[member] * element_size(precision_);
  };
  std::vector<std::uintptr_t> addresses;
  std::vector<int> lds = lds_;
  for (Index member = 0; member < std::ssize(members_); ++member) {
    addresses.push_back(members_[member].size() == 0 ? 0 : reinterpret_cast<std::uintptr_t>(start(member)));
    if (backwards) lds[member] = -lds[member];
  }
  return {{arrays.hold(addresses)},
          {start(0)},
          starts_.size() > 1 ? starts_[1] - starts_[0] : 0,
          arrays.sizes(lds)};
}

std::vector<Dense> GuardedBatch::read() const {
  const Dense values = memory_->read();
  std::vector<Dense> found;
  found.reserve(members_.size());
  for (const Dense& member : members_) found.emplace_back(member.rows(), member.cols());
  for_each_entry([&](Index member, Index i, Index j, Index at) { found[member](i, j) = values(at, 0); });
  return found;
}

BatchedRun::BatchedRun(const Variant& variant, std::vector<Member> members, const Setting& setting)
    : call{variant, setting.precision},
      arrays(setting.pinned),
      members_(std::move(members)),
      a_(call.precision, each(members_, &Member::a), setting.layout, part_of_a(variant)),
      b_(call.precision, each(members_, &Member::b), setting.layout, Part::kAll),
      c_(call.precision, each(members_, &Member::c), setting.layout,
         variant.routine == herk ? triangle_of(variant) : Part::kAll) {
  const auto sizes = [&](Index BatchShape::* size) {
    std::vector<int> values;
    values.reserve(members_.size());
    for (const Member& member : members_) values.push_back(static_cast<int>(shape_of(variant, member).*size));
    return arrays.sizes(values);
  };
  call.m = sizes(&BatchShape::m);
  call.n = sizes(&BatchShape::n);
  call.k = sizes(&BatchShape::k);
  call.a = a_.argument(arrays);
  call.b = b_.argument(arrays, setting.backwards);
  call.c = c_.argument(arrays, setting.backwards && members_.size() % 2 == 0);
  call.count = static_cast<int>(members_.size());
  call.info = arrays.hold(std::vector<int>(call.count + 1, kUnwritten));
  // All exact in single precision.
  const bool complex = is_complex(call.precision) && variant.routine != herk;
  call.alpha = {-1.5, complex ? 0.25 : 0};
  call.beta = {0.75, complex ? -2.0 : 0};
  lay_out_pivots(setting.layout);
  magma_queue_sync(nullptr);
}

Index BatchedRun::steps(Index member) const {
  return call.has_pivots() ? std::min(members_[member].a.rows(), members_[member].a.cols()) : 0;
}

void BatchedRun::lay_out_pivots(Layout layout) {
  const Index stride = std::min(call.m.largest, call.n.largest) + (layout == Layout::kTight ? 0 : 1);
  original_pivots_.assign(stride * call.count, kUnwritten);
  for (Index member = 0; member < call.count; ++member)
    std::copy(members_[member].pivots.begin(), members_[member].pivots.end(),
              original_pivots_.begin() + member * stride);
  int* const first = pivots_.emplace(original_pivots_).data();
  std::vector<std::uintptr_t> addresses(call.count);
  for (Index member = 0; member < call.count; ++member)
    addresses[member] = steps(member) == 0 ? 0 : reinterpret_cast<std::uintptr_t>(first + member * stride);
  call.pivots = {{arrays.hold(addresses)}, {first}, stride};
}

void BatchedRun::run() {
  const int status = batched::invoke(call);
  require_that(status == 0, "status ", status, ": ", gabbro_last_error());
  magma_queue_sync(call.queue);
}

void BatchedRun::collect_pivots() {
  std::vector<int> pivots = pivots_->values();
  for (Index member = 0; member < call.count; ++member) {
    const auto first = pivots.begin() + member * call.pivots.stride;
    results_[member].pivots.assign(first, first + steps(member));
    if (factors(call.routine)) std::fill_n(first, steps(member), kUnwritten);
  }
  require_that(pivots == original_pivots_, "a pivot that is not an output was written");
}

void BatchedRun::collect() {
  if (!factors(call.routine)) a_.require_unchanged();
  if (is_product(call.routine)) b_.require_unchanged();
  std::vector<Dense> a = a_.read();
  std::vector<Dense> b = b_.read();
  std::vector<Dense> c = c_.read();
  results_.clear();
  for (Index k = 0; k < call.count; ++k)
    results_.push_back({std::move(a[k]), std::move(b[k]), std::move(c[k])});
  collect_pivots();
  info_ = download(call.info, call.count + 1);
  require_that(info_.back() == kUnwritten, "info was written past its end");
}

void BatchedRun::require_untouched() const {
  for (const GuardedBatch* batch : {&a_, &b_, &c_}) batch->require_unchanged();
  require_that(pivots_->values() == original_pivots_, "a pivot was written");
  for (const int value : download(call.info, std::ssize(members_))) require_info(value, kUnwritten);
}

Factors BatchedRun::factors_in(const Member& member) const {
  return is_lu(call.routine) ? lu_factors(member.a, member.pivots)
                             : cholesky_factors(member.a, triangle_of(call));
}

/// Substitution leaves a residual that is small entry by entry, next to the factors' magnitudes.
void BatchedRun::require_solved(const Member& given, const Member& found) const {
  const auto& [left, right, pivots] = factors_in(found);
  const bool plain = call.routine != getrs || call.trans == 'N';
  const Dense first = plain ? left : applied(call.trans, right);
  const Dense second = plain ? right : applied(call.trans, left);
  const Dense x = plain ? found.b : with_rows_swapped(found.b, pivots);
  const Dense b = call.routine == getri ? identity(x.rows()) : given.b;
  const Dense scale = magnitudes(first) * (magnitudes(second) * magnitudes(x));
  require_close("residual", first * (second * x), plain ? with_rows_swapped(b, pivots) : b, scale,
                2 * x.rows(), call.precision);
}

void BatchedRun::require_blas(const Member& given, const Member& found) const {
  if (call.routine == trsm) {
    const Dense a = applied(call.trans, call.diag == 'U' ? with_diagonal(found.a, 1) : found.a);
    const auto apply = [&](const Dense& triangle, const Dense& x) {
      return call.side == 'L' ? triangle * x : x * triangle;
    };
    if (call.alpha == 0.0) return require_equal("B", found.b, Dense(given.b.rows(), given.b.cols()));
    return require_close("residual", apply(a, found.b), times(call.alpha, given.b),
                         apply(magnitudes(a), magnitudes(found.b)), a.rows() + 2, call.precision);
  }
  const auto vector = [](const Dense& row, const batched::Argument& argument) {
    return tabulate(row.cols(), 1,
                    [&](Index i, Index) { return row(0, argument.ld.largest < 0 ? row.cols() - 1 - i : i); });
  };
  const bool on_vectors = call.routine == gemv;
  if (on_vectors && given.a.size() == 0) return require_equal("y", found.c, given.c);
  const Dense a = times(call.alpha, applied(call.trans, given.a));
  const Dense b = on_vectors             ? vector(given.b, call.b)
                  : call.routine == herk ? applied(call.trans == 'N' ? 'C' : 'N', given.a)
                                         : applied(call.trans_b, given.b);
  const Dense used_b = times(call.alpha == 0.0 ? 0 : 1, b);
  Dense c = times(call.beta, on_vectors ? vector(given.c, call.c) : given.c);
  for (Index k = 0; call.routine == herk && k < c.rows(); ++k) {
    c(k, k).imag(0);
    require_that(found.c(k, k).imag() == 0, "the diagonal is not real");
  }
  require_close("product", on_vectors ? vector(found.c, call.c) : found.c,
                only(call.routine == herk ? triangle_of(call) : Part::kAll, a * used_b + c),
                magnitudes(a) * magnitudes(used_b) + magnitudes(c), a.cols() + 2, call.precision);
}

void BatchedRun::require_right(Index member) const {
  const Member& given = members_[member];
  const Member& found = results_[member];
  try {
    require_info(info_[member], factors(call.routine) || call.routine == getri ? 0 : kUnwritten);
    if (call.routine >= trsm) return require_blas(given, found);
    if (factors(call.routine)) require_factors(given.a, factors_in(found), call.precision);
    // In single precision, rounding decides between rows often enough to matter.
    if (factors(call.routine) && call.has_pivots() && !is_single(call.precision))
      require_equal(found.pivots, lapack_lu(call.precision, given.a).pivots);
    if (!only_factors(call.routine)) require_solved(given, found);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        text("member ", member, ", ", Shape{given.a.rows(), given.a.cols()}, ", ", error.what()));
  }
}

void BatchedRun::require_all_right() {
  collect();
  for (Index member = 0; member < call.count; ++member) require_right(member);
}

Member BatchedFixture::member_for(const Variant& variant, BatchShape shape) {
  const auto [m, n, k] = shape;
  const auto operand = [&](char trans, Index rows, Index cols) {
    return trans == 'N' ? random(rows, cols) : random(cols, rows);
  };
  const bool plain = variant.trans == 'N';
  switch (variant.routine) {
    case getrf:
      return {variant.pivoting ? random(m, n) : dominant(m, n)};
    case trsm: {
      // A random triangle is so ill conditioned that its solution overflows.
      const Index order = variant.side == 'L' ? m : n;
      const Dense a = with_diagonal(times(order > 8 ? 0.125 : 1, random(order, order)),
                                    {1.5, is_complex(GetParam()) ? -0.5 : 0});
      return {a, random(m, n)};
    }
    case gemm:
      return {operand(variant.trans, m, k), operand(variant.trans_b, k, n), random(m, n)};
    case gemv:
      return {random(m, n), random(1, plain ? n : m), random(1, plain ? m : n)};
    case herk:
      return {operand(variant.trans, n, k), {}, random(n, n)};
    default:
      return member_from(GetParam(), variant,
                         is_cholesky(variant.routine) ? positive_definite(n)
                         : variant.pivoting           ? random(n, n)
                                                      : dominant(n, n),
                         random(n, k));
  }
}

std::vector<Member> BatchedFixture::members_for(const Variant& variant, BatchShape shape, Index count) {
  std::vector<Member> members;
  for (Index member = 0; member < count; ++member) {
    const bool smaller = is_varying(variant.form) && member != count / 2;
    members.push_back(member_for(
        variant, smaller ? BatchShape{pick(shape.m + 1), pick(shape.n + 1), pick(shape.k + 1)} : shape));
  }
  return members;
}

void BatchedFixture::attempt_run(const Variant& variant, const std::vector<Member>& members,
                                 const std::function<void(BatchedRun&)>& check, bool pinned) {
  const auto [m, n, k] = shape_of(variant, members[members.size() / 2]);
  attempt(text(variant.name(), ' ', variant.letters(), ' ', Shape{m, n}, " k=", k, " count=", members.size()),
          [&] {
            BatchedRun run(variant, members,
                           {GetParam(), layout(), pinned, variant.routine == gemv && pick(2) == 0});
            run.call.queue = queue();
            check(run);
          });
}

void BatchedFixture::check_shape(const Variant& variant, BatchShape shape, Index count) {
  attempt_run(variant, members_for(variant, shape, count), [](BatchedRun& run) {
    run.run();
    run.require_all_right();
  });
}

}  // namespace gabbro::testing::unit
