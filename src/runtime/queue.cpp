#include "runtime/queue.hpp"

#include "runtime/backend.hpp"

namespace gabbro {

void Event::Recycle::operator()(EventHandle handle) const noexcept { queue->spare_events_.push_back(handle); }

Queue::~Queue() {
  for (EventHandle event : spare_events_) DestroyEvent{}(event);
}

Event Queue::take_event() {
  if (spare_events_.empty()) {
    const DeviceScope scope(device_);
    spare_events_.reserve(++events_made_);  // Recycling must not allocate.
    spare_events_.push_back(backend().create_event(Timing::kUntimed));
  }
  Event event(*this, spare_events_.back());
  spare_events_.pop_back();
  return event;
}

Event Queue::record() {
  Event event = take_event();
  record(event.handle());
  return event;
}

void Queue::follow(Queue& other) {
  const Event event = other.device_ == device_ ? take_event() : other.take_event();
  other.record(event.handle());
  wait(event);
}

}  // namespace gabbro
