#include "core/log.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/error.hpp"
#include "core/settings.hpp"

namespace gabbro {
namespace {

std::FILE* log_stream() {
  static std::FILE* const stream = [] {
    const std::string& path = settings().log_file;
    std::FILE* file = path.empty() ? stderr : std::fopen(path.c_str(), "ae");
    if (file == nullptr) {
      throw Error(MAGMA_ERR_FILESYSTEM, "GABBRO_LOG_FILE is \"" + path +
                                            "\"; it takes a file that can be written (" +
                                            std::generic_category().message(errno) + ")");
    }
    return file;
  }();
  return stream;
}

}  // namespace

void open_log() {
  if (settings().log) log_stream();
}

void write_log(const std::string& line) {
  std::fprintf(log_stream(), "gabbro: %s\n", line.c_str());
  std::fflush(log_stream());
}

}  // namespace gabbro
