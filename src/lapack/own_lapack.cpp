#include "lapack/own_lapack.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <tuple>

#include "core/loaded_modules.hpp"

namespace gabbro::lapack {
namespace {

/// Of the module at a place in the loader's list. It is a copy, since another thread may unload that.
std::optional<std::array<char, PATH_MAX>> path_of_module(int place) {
  std::optional<std::array<char, PATH_MAX>> copy;
  find_module([&](const char* path, std::uintptr_t /*base*/) {
    if (place-- == 0) std::snprintf(copy.emplace().data(), PATH_MAX, "%s", path);
    return copy.has_value();
  });
  return copy;
}

/// Tells a module from one that had its addresses before. It takes no lock; without glibc 2.35 it is empty.
const char* path_at([[maybe_unused]] const void* address) {
#ifdef DLFO_EH_SEGMENT_TYPE
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(address), &found) == 0) return found.dlfo_link_map->l_name;
#endif
  return "";
}

/// The address, unless it is null or ours. The library that has it stays loaded.
void* keep_if_foreign(void* address) {
  const std::optional<LoadedModule> owner = module_at(address);
  if (!owner || owner->code.hold(reinterpret_cast<void*>(&keep_if_foreign))) return nullptr;
  dlopen(owner->path, RTLD_LAZY | RTLD_NOLOAD);
  return address;
}

/// A definition that is not ours in a library or its dependencies.
void* find_in(const char* library, int mode, const char* name) {
  void* const handle = *library == '\0' ? nullptr : dlopen(library, RTLD_LAZY | mode);
  if (handle == nullptr) return nullptr;
  void* const address = keep_if_foreign(dlsym(handle, name));
  dlclose(handle);
  return address;
}

void* find_locally(const std::optional<LoadedModule>& caller, const char* name) {
  if (void* address = caller ? find_in(caller->path, RTLD_NOLOAD, name) : nullptr) return address;
  // A tail call or a function pointer hides the module that wants it.
  for (int place = 0; const auto path = path_of_module(place); ++place) {
    if (void* address = find_in(path->data(), RTLD_NOLOAD, name)) return address;
  }
  // The linker drops a LAPACK of which the program needs only the routines that we have.
  if (void* address = find_in("liblapack.so.3", RTLD_LOCAL, name)) return address;
  return find_in("libopenblas.so.0", RTLD_LOCAL, name);
}

/// Makes an empty call, which is valid in either width, and sees how much of `info` it clears.
std::optional<Integers> probe_integers(const OwnRoutine& own, const Routine& routine) {
  std::int64_t zero = 0, one = 1, info = -1;
  char left_or_lower = 'L', no = 'N';
  alignas(16) std::array<double, 2> scratch{};
  Arguments arguments{};
  for (std::size_t i = 0; i < routine.signature.size(); ++i) {
    const auto is_among = [&](std::string_view roles) { return roles.contains(routine.signature[i]); };
    arguments[i] = scratch.data();
    if (is_among("mnkr")) arguments[i] = &zero;
    if (is_among("abxw")) arguments[i] = &one;
    if (is_among("us")) arguments[i] = &left_or_lower;
    if (is_among("td")) arguments[i] = &no;
    if (is_among("i")) arguments[i] = &info;
  }
  own(routine, arguments);
  if (static_cast<std::int32_t>(info) != 0) return std::nullopt;
  return Integers{info == 0};
}

}  // namespace

int OwnRoutine::operator()(const Routine& routine, Arguments arguments) const {
  // Callers in C often leave the letters' lengths out. A routine ignores the arguments that it does not have.
  std::fill(arguments.begin() + routine.signature.size(), arguments.end(),
            reinterpret_cast<void*>(1));  // NOLINT(performance-no-int-to-ptr)
  return std::apply(
      [&](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(address)(each...); },
      arguments);
}

struct Symbol::Binding {
  AddressRange callers;
  const char* path;
  OwnRoutine own;
  const Binding* next;
};

std::optional<OwnRoutine> Symbol::own_routine(const void* caller) {
  const char* const path = path_at(caller);
  for (const Binding* known = bindings_; known != nullptr; known = known->next) {
    if (known->callers.hold(caller) && std::strcmp(known->path, path) == 0) return known->own;
  }
  // As in the loader's own search, a global definition goes before the caller's dependencies.
  const std::optional<LoadedModule> module = module_at(caller);
  OwnRoutine own{keep_if_foreign(dlsym(RTLD_NEXT, name)), {}};
  if (own.address == nullptr) own.address = find_locally(module, name);
  dlerror();  // The program must not find our misses there.
  if (own.address == nullptr) return std::nullopt;
  own.integers = probe_integers(own, routine);

  const std::size_t path_bytes = std::strlen(path) + 1;
  char* const room = static_cast<char*>(std::malloc(sizeof(Binding) + path_bytes));
  if (room == nullptr) return own;
  char* const kept_path = room + sizeof(Binding);
  std::memcpy(kept_path, path, path_bytes);
  // Code that was compiled at run time is in no module.
  constexpr std::uintptr_t kPage = 4096;
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(caller) / kPage * kPage;
  auto* const binding =
      new (room) Binding{module ? module->code : AddressRange{page, page + kPage}, kept_path, own, bindings_};
  while (!bindings_.compare_exchange_weak(binding->next, binding)) continue;
  return own;
}

}  // namespace gabbro::lapack
