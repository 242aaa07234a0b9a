#pragma once

#include <string>

namespace gabbro {

/// Appends a line to GABBRO_LOG_FILE, or to standard error without one. Throws if the file cannot be opened.
void write_log(const std::string& line);

/// Throws if logging is on and its file cannot be opened, so that a call fails before it changes anything.
void open_log();

}  // namespace gabbro
