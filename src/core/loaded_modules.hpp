#pragma once

// The program and its shared libraries. dladdr would take 0.1 ms to search OpenBLAS's symbols, and dlopen
// twice that to search the folders for a library that is not loaded, which shows in a first call.

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

namespace gabbro {

struct AddressRange {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;

  [[nodiscard]] bool hold(const void* pointer) const {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    return address >= begin && address < end;
  }
};

struct LoadedModule {
  /// It lasts as long as the module stays loaded.
  const char* path;
  AddressRange code;
};

/// The first in the loader's list for which `is_wanted(path, base)`. That runs under the list's lock, so it
/// must not call dlopen. No other module's pages are touched.
template <class Predicate>
std::optional<LoadedModule> find_module(Predicate is_wanted) {
  struct Search {
    Predicate is_wanted;
    std::optional<LoadedModule> found;
  } search{is_wanted, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        auto& [wants, found] = *static_cast<Search*>(data);
        if (!wants(info->dlpi_name, std::uintptr_t{info->dlpi_addr})) return 0;
        AddressRange code;
        for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          const std::uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
          code = {std::min(code.begin, begin), std::max(code.end, begin + segment.p_memsz)};
        }
        found = {info->dlpi_name, code};
        return 1;
      },
      &search);
  return search.found;
}

inline std::optional<LoadedModule> module_at(const void* address) {
  std::uintptr_t nearest = 0;
  find_module([&](const char* /*path*/, std::uintptr_t base) {
    if (base <= reinterpret_cast<std::uintptr_t>(address)) nearest = std::max(nearest, base);
    return false;
  });
  const auto module = find_module([=](const char* /*path*/, std::uintptr_t base) { return base == nearest; });
  return module && module->code.hold(address) ? module : std::nullopt;
}

}  // namespace gabbro
