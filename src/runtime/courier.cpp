#include "runtime/courier.hpp"

#include <bit>

#include "core/cyclic.hpp"
#include "core/tuning.hpp"

namespace gabbro {
namespace {

/// Part of an array may be registered, so both of its ends count.
bool copy_engines_reach(MatrixView<std::byte> bytes) {
  return backend().memory_at(bytes.data()) && backend().memory_at(&bytes(bytes.rows() - 1, bytes.cols() - 1));
}

Transfer transfer_of(MatrixView<std::byte> source, MatrixView<std::byte> target) {
  const auto size = [](Index count) { return static_cast<std::size_t>(count); };
  return {source.data(),     size(source.ld()),   target.data(),
          size(target.ld()), size(source.rows()), size(source.cols())};
}

}  // namespace

Courier::Courier(const Contexts& contexts) : contexts_(contexts) {
  for (Context* context : contexts) {
    for (const Direction direction : {Direction::kToDevice, Direction::kToHost})
      static_cast<void>(context->transfers(direction));
    context->critical().sync();
  }
}

Courier::~Courier() {
  for (const auto& arrival : all_.arrivals_) arrival.wait();
}

Delivery Courier::carry_bytes(Direction direction, Bytes callers, int owner, Bytes on_device,
                              std::optional<Triangle> triangle, Urgency urgency) {
  if (callers.empty()) return {};
  if (direction == Direction::kToHost) has_written_host_matrix = true;
  Shipment shipment{&contexts_.at(static_cast<std::size_t>(owner))->transfers(direction),
                    direction,
                    triangle || !copy_engines_reach(callers),
                    {}};
  // A small block is cut finer, so that all the threads take part.
  const Index largest = std::min<Index>(tuning<double>().parcel_bytes, CopyCrew::kBufferBytes);
  const Index parcel_bytes =
      shipment.staged ? std::clamp(callers.rows() * callers.cols() / crew_->size(), largest / 8, largest)
                      : 8 * largest;

  const Index entry = callers.rows() / callers.cols();
  const Index first_step = triangle == Triangle::kLower ? entry : 0;
  const Index end_step = triangle == Triangle::kUpper ? entry : 0;
  const Index first_end = triangle == Triangle::kUpper ? entry : callers.rows();
  for (const Range cols : pieces(callers.all_cols(), std::max<Index>(1, parcel_bytes / callers.rows()))) {
    const Range reach{cols.begin * first_step, first_end + (cols.end - 1) * end_step};
    for (const Range rows : pieces(reach, parcel_bytes)) {
      const Bytes near = callers(rows, cols);
      const Bytes far = on_device(rows, cols);
      shipment.parcels.push_back(
          {direction == Direction::kToDevice ? transfer_of(near, far) : transfer_of(far, near),
           reach.begin - rows.begin, first_step, first_end + cols.begin * end_step - rows.begin, end_step});
    }
  }
  // Room first: a transfer that the destructor does not know of could outlive its memory.
  Delivery delivery;
  all_.arrivals_.reserve(std::bit_ceil(all_.arrivals_.size() + 1));
  delivery.arrivals_.push_back(all_.arrivals_.emplace_back(crew_->send(std::move(shipment), urgency)));
  return delivery;
}

}  // namespace gabbro
