#pragma once

// What the tests of the C interface's runtime share.

#include <gabbro/gabbro.h>
#include <gtest/gtest.h>

#include <memory>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace gabbro::runtime_test {

/// Empty if the library could not start.
inline std::string backend_name() {
  const char* const name = gabbro_backend_name();
  return name == nullptr ? "" : name;
}

inline bool on_cuda() { return backend_name() == "cuda"; }

inline std::string stderr_of(const auto& call) {
  ::testing::internal::CaptureStderr();
  call();
  return ::testing::internal::GetCapturedStderr();
}

inline std::string stdout_of(const auto& call) {
  ::testing::internal::CaptureStdout();
  call();
  return ::testing::internal::GetCapturedStdout();
}

inline ::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  return ::testing::AssertionResult(text.contains(part)) << '"' << text << "\" and \"" << part << '"';
}

/// 1, 2, ..., count.
inline std::vector<double> counting(int count) {
  std::vector<double> values(count);
  std::ranges::iota(values, 1);
  return values;
}

struct Release {
  void operator()(magma_queue_t queue) const { magma_queue_destroy(queue); }
  void operator()(void* block) const { EXPECT_EQ(magma_free(block), MAGMA_SUCCESS); }
};

using OwnedQueue = std::unique_ptr<magma_queue, Release>;

inline OwnedQueue new_queue() {
  magma_queue_t queue = nullptr;
  magma_queue_create(0, &queue);
  EXPECT_NE(queue, nullptr);
  return OwnedQueue(queue);
}

/// A copy of some values in device memory.
template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : count_(static_cast<int>(values.size())) {
    void* block = nullptr;
    EXPECT_EQ(magma_malloc(&block, values.size() * kBytes), MAGMA_SUCCESS);
    block_.reset(block);
    magma_setvector(count_, kBytes, static_cast<const void*>(values.data()), 1, block, 1, nullptr);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.get()); }

  [[nodiscard]] std::vector<T> values(magma_queue_t queue = nullptr) const {
    std::vector<T> result(count_);
    magma_getvector(count_, kBytes, block_.get(), 1, static_cast<void*>(result.data()), 1, queue);
    return result;
  }

 private:
  static constexpr int kBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  int count_;
  std::unique_ptr<void, Release> block_;
};

}  // namespace gabbro::runtime_test
