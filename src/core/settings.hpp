#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/scalar.hpp"

namespace gabbro {

enum class BackendChoice : std::uint8_t { kAuto, kCuda, kHost };
enum class TransportChoice : std::uint8_t { kAuto, kMpi, kNccl };

/// The GABBRO_* environment variables.
struct Settings {
  BackendChoice backend = BackendChoice::kAuto;
  bool portable_kernels = false;
  TransportChoice transport = TransportChoice::kAuto;
  /// How many logical devices are mapped onto the GPUs present, or onto the host.
  std::optional<Index> devices;
  std::optional<Index> block_size;
  std::optional<Index> min_size;
  std::optional<std::size_t> memory_limit;
  /// Seeds the random delays of the host back end's queues.
  std::optional<Index> queue_delays;
  bool log = false;
  std::string log_file;
  /// A call may change it while others run, so the library reaches it through strict_math().
  bool strict_math = false;
};

/// Throws an Error that names the variable and the values that it takes. `lookup` gives null if unset.
Settings parse_settings(const std::function<const char*(const char*)>& lookup);

/// This process's settings, read at the first call. Tests may change them between calls.
Settings& settings();

inline std::atomic_ref<bool> strict_math() { return std::atomic_ref(settings().strict_math); }

}  // namespace gabbro
