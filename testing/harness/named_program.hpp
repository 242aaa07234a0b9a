/// The start of a program whose links' names say what it does.
#pragma once

#include <cstdio>
#include <cstring>
#include <exception>
#include <string>
#include <vector>

namespace gabbro::testing {

/// Shells keep the statuses above this one, and 256 failures must not read as none.
constexpr int kLargestExitStatus = 125;

/// Returns run(name, words), or 1 after reporting what that throws.
inline int run_by_name(int argc, char** argv,
                       int (*run)(const std::string&, const std::vector<std::string>&)) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const char* const slash = std::strrchr(argv[0], '/');
  const char* const name = slash == nullptr ? argv[0] : slash + 1;
  try {
    return run(name, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
    return 1;
  }
}

}  // namespace gabbro::testing
