#include "runtime/timeline.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <locale>
#include <memory>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "runtime/backend.hpp"

namespace gabbro {
namespace {

struct Record {
  const Queue* track;
  int device;
  std::string_view name;
  OwnedEvent begin{backend().create_event(Timing::kTimed)};
  OwnedEvent end{backend().create_event(Timing::kTimed)};
};

// A plain pointer, so that calls from static destructors find it intact.
thread_local std::vector<Record>* recording = nullptr;

}  // namespace

void start_timeline() {
  backend();  // An early call would leave no steps to record.
  delete std::exchange(recording, new std::vector<Record>);
}

void write_timeline(const std::string& path) {
  const std::unique_ptr<std::vector<Record>> records(std::exchange(recording, nullptr));
  if (!records) throw Error(MAGMA_ERR_NOT_INITIALIZED, "this thread is not recording a timeline");

  std::ofstream file(path);
  file.imbue(std::locale::classic());
  file << std::fixed << std::setprecision(1)
       << R"([{"ph":"M","pid":0,"name":"process_name","args":{"name":"Gabbro"}})";
  std::vector<const Queue*> tracks;
  for (const auto& [track, device, name, begin, end] : *records) {
    const auto track_number = std::ranges::find(tracks, track) - tracks.begin();
    const auto open_entry = [&]() -> std::ostream& {
      return file << ",\n{\"pid\":0,\"tid\":" << track_number;
    };
    if (track_number == std::ssize(tracks)) {
      tracks.push_back(track);
      open_entry() << R"(,"ph":"M","name":"thread_name","args":{"name":"queue )" << track_number << "\"}}";
    }
    backend().sync_event(end.get());
    open_entry() << R"(,"ph":"X","name":")" << name << R"(","ts":)"
                 << 1e6 * backend().seconds_between(records->front().begin.get(), begin.get()) << R"(,"dur":)"
                 << 1e6 * backend().seconds_between(begin.get(), end.get()) << '}';
  }
  file << "]\n";
  file.close();
  if (!file) throw Error(MAGMA_ERR_FILESYSTEM, "cannot write " + path);
}

Span::Span(Queue& queue, const char* name) : queue_(queue) {
  if (recording == nullptr) return;
  // Only the events of one device can be timed against each other.
  if (!recording->empty() && recording->front().device != queue.device()) return;
  const DeviceScope scope(queue.device());
  const Record& record = recording->emplace_back(Record{&queue, queue.device(), name});
  queue.record(record.begin.get());
  end_ = record.end.get();
}

Span::~Span() {
  try {
    if (end_ != nullptr) queue_.record(end_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the queue's next sync reports it
  }
}

}  // namespace gabbro
