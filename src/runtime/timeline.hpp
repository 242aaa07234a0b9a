#pragma once

#include <string>

#include "runtime/queue.hpp"

namespace gabbro {

/// Starts recording this thread's spans, dropping any earlier ones.
void start_timeline();

/// Stops recording, and writes the spans in the Chrome trace format that Perfetto opens.
void write_timeline(const std::string& path);

/// Names the work that a scope puts on a queue. It costs nothing unless a timeline is being recorded.
class Span {
 public:
  /// `name` must be a literal that needs no escaping in JSON.
  Span(Queue& queue, const char* name);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

 private:
  Queue& queue_;
  EventHandle end_ = nullptr;
};

}  // namespace gabbro
