#include "runtime/cpu.hpp"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace gabbro {
namespace {

/// Lowers `cores` to the quota of every version 2 control group from ours up to the root.
long within_quota(long cores) {
  std::ifstream membership("/proc/self/cgroup");
  std::string line;
  while (std::getline(membership, line) && !line.starts_with("0::")) {
  }
  for (std::filesystem::path group = line.starts_with("0::") ? line.substr(3) : "/";;
       group = group.parent_path()) {
    long quota = 0;
    long period = 0;
    if (std::ifstream("/sys/fs/cgroup" / group.relative_path() / "cpu.max") >> quota >> period &&
        period > 0) {
      cores = std::min(cores, quota / period);
    }
    if (!group.has_relative_path()) return cores;
  }
}

}  // namespace

int usable_cores() {
  static const int cores = [] {
    cpu_set_t mask;
    const long allowed = sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : 1;
    return static_cast<int>(std::max(1L, within_quota(allowed)));
  }();
  return cores;
}

}  // namespace gabbro
