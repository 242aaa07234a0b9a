#include "stacks/job.hpp"

#include "core/settings.hpp"
#include "refine/device_copy.hpp"

namespace gabbro {
namespace {

/// The offsets that a layout reaches, and how many of its entries can differ.
struct Reach {
  Range offsets{0, 1};
  Index entries = 1;

  explicit Reach(const StackLayout& layout) {
    add(layout.rows);
    add(layout.cols);
    for (int axis = 0; axis < layout.depth; ++axis) add(layout.axes[axis]);
  }

 private:
  void add(StackLayout::Axis axis) {
    (axis.stride < 0 ? offsets.begin : offsets.end) += axis.stride * (axis.length - 1);
    if (axis.stride != 0) entries *= axis.length;
  }
};

/// Packs the entries of a stack of any type, and gives it their layout.
std::vector<std::byte> gather(StackLayout& layout, const std::byte* data, Index entry_bytes) {
  const auto [rows, cols] = std::pair(layout.rows.length, layout.cols.length);
  std::vector<std::byte> packed(static_cast<std::size_t>(layout.count * rows * cols * entry_bytes));
  const auto move_as = [&]<class T>(T) {
    const Pile<T> target = Pile<T>::packed(reinterpret_cast<T*>(packed.data()), rows, cols, layout.count);
    cpu::copy_stack({Stack<T>{layout, reinterpret_cast<const T*>(data)}, target});
    layout = target.stack().layout();
  };
  if (entry_bytes == sizeof(float)) move_as(float{});
  if (entry_bytes == sizeof(double)) move_as(double{});
  if (entry_bytes == 2 * sizeof(double)) move_as(std::complex<double>{});
  return packed;
}

void move_bytes(Context& context, Direction direction, MatrixView<std::byte> callers,
                MatrixView<std::byte> on_device) {
  // Waking the crew costs more than it saves on two parcels.
  if (callers.rows() > 2 * tuning<double>().parcel_bytes && !backend().memory_at(callers.data()))
    return Courier({&context}).carry(direction, callers, 0, on_device).wait();
  if (direction == Direction::kToHost) std::swap(callers, on_device);
  context.critical().copy<std::byte>(callers, on_device);
}

}  // namespace

Group::Group(Context& context, Range members, bool is_whole, bool alone, bool check_finite,
             StackOutcome& outcome)
    : context_(context),
      members_(members),
      is_whole_(is_whole),
      alone_(alone),
      check_finite_(check_finite),
      outcome_(outcome),
      findings_(context.mirrored<Findings>(1)) {
  queue().fill(findings(), 0xff, sizeof(Findings));
}

const Findings& Group::settle() {
  const Findings& found = findings_.host(0, 0);
  if (std::exchange(settled_, true)) return found;
  queue().copy<Findings>(findings_.device, findings_.host);
  queue().sync();
  if (found.pivots_valid == 0)
    throw Error(MAGMA_ERR_ILLEGAL_VALUE, "a pivot is above its own row or below the matrix");
  if (found.all_finite == 0) outcome_ = {MAGMA_ERR_NAN};
  return found;
}

const Findings& Group::judge(const magma_int_t* info, steps::Columns diagonals, double bound) {
  survey_members(queue(), FactorSurvey{diagonals, members_.size(), info, bound, findings()});
  const Findings& found = settle();
  if (found.has_worst() && found.failed()) {
    magma_int_t status = 0;
    queue().copy<magma_int_t>({info + found.member(), 1, 1, 1}, {&status, 1, 1, 1});
    record_failure(found.member(), status);
  }
  return found;
}

void Group::record_condition(Index member, double rcond) {
  if (outcome_.info == 0 && rcond < outcome_.rcond) outcome_ = {0, members_.begin + member, rcond};
}

const void* StackJob::upload(StackLayout& layout, const void* data, Index entry_bytes) {
  if (layout.empty()) return data;
  if (backend().memory_at(data)) {
    if (reinterpret_cast<std::uintptr_t>(data) % entry_bytes == 0) return data;
    throw Error(MAGMA_ERR_ILLEGAL_VALUE, "an array in device or pinned memory is not aligned to its entries");
  }
  const Reach reach(layout);
  Range offsets = reach.offsets;
  std::vector<std::byte> gathered;
  if (offsets.size() > 2 * reach.entries) {
    gathered = gather(layout, static_cast<const std::byte*>(data), entry_bytes);
    data = gathered.data();
    offsets = {0, std::ssize(gathered) / entry_bytes};
  }
  const Index bytes = offsets.size() * entry_bytes;
  auto* const start =
      const_cast<std::byte*>(static_cast<const std::byte*>(data)) + offsets.begin * entry_bytes;
  auto* const copy = context_.array<std::byte>(Memory::kDevice, bytes);
  move_bytes(context_, Direction::kToDevice, {start, bytes, 1, bytes}, {copy, bytes, 1, bytes});
  return copy - offsets.begin * entry_bytes;
}

void* StackJob::stand_in(void* callers, Index bytes) {
  if (bytes == 0 || backend().is_device_memory(callers)) return callers;
  const Bytes on_device(context_.array<std::byte>(Memory::kDevice, bytes), bytes, 1, bytes);
  deliveries_.emplace_back(on_device, Bytes(static_cast<std::byte*>(callers), bytes, 1, bytes));
  return on_device.data();
}

void StackJob::for_each_group(Index count, Index bytes, bool one_by_one,
                              const std::function<void(Group&)>& body) {
  // Enough to fill any GPU, and little enough for the pool to keep.
  constexpr std::size_t kGroupBytes = std::size_t{2} << 30;
  const auto room = static_cast<Index>(std::min(kGroupBytes, settings().memory_limit.value_or(SIZE_MAX) / 8));
  const Index size = one_by_one ? 1 : std::max<Index>(1, room / std::max<Index>(bytes, 1));
  const Index groups = ceil_div(count, size);
  for (const Range members :
       pieces({0, count}, std::max<Index>(1, ceil_div(count, std::max<Index>(groups, 1))))) {
    std::optional<Context> own;
    if (groups > 1) own.emplace().critical().follow(context_.critical());
    Group group(own ? *own : context_, members, groups == 1, one_by_one, check_finite_, outcome_);
    body(group);
    group.settle();
    if (own) own->finish();
  }
}

StackOutcome StackJob::finish() {
  for (const auto& [on_device, callers] : deliveries_)
    move_bytes(context_, Direction::kToHost, callers, on_device);
  return outcome_;
}

}  // namespace gabbro
