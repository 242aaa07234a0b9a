#pragma once

// Finds the routine that a caller would have reached without this library.

#include <atomic>
#include <optional>

#include "lapack/routines.hpp"

namespace gabbro::lapack {

/// A routine of the program's own LAPACK.
struct OwnRoutine {
  void* address;
  /// None if the routine did not show their width.
  std::optional<Integers> integers;

  /// Returns what the routine does, which is 0 from a LAPACK written in C.
  int operator()(const Routine& routine, Arguments arguments) const;
};

/// One exported name. Each module of a process may have its own LAPACK behind it, as Python's do.
class Symbol {
 public:
  /// For gesv, the getrf and getrs that are named like it.
  struct Steps {
    Symbol* factor = nullptr;
    Symbol* solve = nullptr;
  };

  constexpr Symbol(const char* exported_name, char letter, const Routine& described, Steps made_of)
      : name(exported_name), precision(letter), routine(described), steps(made_of) {}

  /// For a call that returns to `caller`. None if there is no LAPACK to be had.
  std::optional<OwnRoutine> own_routine(const void* caller);

  const char* const name;
  const char precision;
  const Routine& routine;
  const Steps steps;

 private:
  struct Binding;
  /// A list that only grows, so that it needs no lock: a fork or the loader's own lock would deadlock one.
  std::atomic<const Binding*> bindings_ = nullptr;
};

}  // namespace gabbro::lapack
