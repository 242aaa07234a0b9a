#include "testing/harness/report.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

namespace gabbro::testing {
namespace {

/// The user's text as one field that a spreadsheet will not take for a formula.
std::string text_field(const std::string& text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\r\n") == std::string::npos ? field : '"' + field + '"';
}

std::string number_field(std::optional<double> value) { return value ? cell("%.6g", value) : ""; }

std::string steps_field(const std::optional<Result>& result) {
  return result && result->steps ? std::to_string(*result->steps) : "";
}

std::string ms_field(const std::optional<Result>& result) {
  return result ? number_field(1e3 * result->seconds) : "";
}

std::vector<std::pair<std::string, std::string>> fields(const Row& row, const std::string& backend) {
  const Problem& problem = row.problem;
  const Result& ours = row.gabbro;
  const bool ran = !ours.runner.empty();
  return {{"routine", routine_name(problem)},
          {"mode", ours.runner},
          {"option", option_letter(problem)},
          {"m", std::to_string(problem.a.rows)},
          {"n", std::to_string(problem.a.cols)},
          {"nrhs", problem.solves() ? std::to_string(problem.b.cols) : ""},
          {"ms", ran ? number_field(1e3 * ours.seconds) : ""},
          {"tflops", ran ? number_field(teraflops(problem, ours.seconds)) : ""},
          {"peer", row.peer ? row.peer->runner : ""},
          {"peer_ms", ms_field(row.peer)},
          {"ratio", number_field(row.ratio())},
          {"ceiling_fraction", number_field(row.ceiling_fraction)},
          {"lapack_ms", ms_field(row.lapack)},
          {"error", number_field(ours.error)},
          {"peer_error", row.peer ? number_field(row.peer->error) : ""},
          {"lapack_error", row.lapack ? number_field(row.lapack->error) : ""},
          {"cpu_panels", ours.panels ? std::to_string(ours.panels->on_cpu) : ""},
          {"device_panels", ours.panels ? std::to_string(ours.panels->on_device) : ""},
          {"steps", steps_field(ours)},
          {"peer_fp32_ms", ms_field(row.refining_peers[0])},
          {"peer_fp32_steps", steps_field(row.refining_peers[0])},
          {"peer_fp16_ms", ms_field(row.refining_peers[1])},
          {"peer_fp16_steps", steps_field(row.refining_peers[1])},
          {"condition", number_field(row.condition)},
          {"backend", backend},
          {"info", ran ? std::to_string(ours.info) : ""},
          {"status", row.status},
          {"matrix", text_field(row.matrix)}};
}

}  // namespace

std::optional<double> Row::ratio() const {
  if (!peer || gabbro.seconds == 0) return std::nullopt;
  return peer->seconds / gabbro.seconds;
}

std::string Row::panels() const {
  if (!gabbro.panels) return "---";
  return std::to_string(gabbro.panels->on_cpu) + '/' + std::to_string(gabbro.panels->on_device);
}

double teraflops(const Problem& problem, double seconds) {
  return seconds > 0 ? flop_count(problem) / seconds / 1e12 : 0;
}

std::string cell(const char* format, std::optional<double> value) {
  std::array<char, 64> text{};
  const int width = std::snprintf(text.data(), text.size(), format, value.value_or(0));
  return value ? text.data() : std::string(std::max(width - 3, 0), ' ') + "---";
}

CsvWriter::CsvWriter(const std::string& path, std::string backend)
    : file_(path), backend_(std::move(backend)) {
  std::string titles;
  for (const auto& [title, value] : fields({}, backend_)) titles += ',' + title;
  file_.write(titles.substr(1));
}

void CsvWriter::write(const Row& row) {
  std::string values;
  for (const auto& [title, value] : fields(row, backend_)) values += ',' + value;
  file_.write(values.substr(1));
}

LineFile::LineFile(const std::string& path) : path_(path) {
  if (path != "-") file_.open(path);
}

void LineFile::write(const std::string& line) {
  std::ostream& out = path_ == "-" ? std::cout : file_;
  if (!(out << line << '\n' << std::flush))
    throw std::runtime_error(path_ + ": cannot write: " + std::strerror(errno));
}

}  // namespace gabbro::testing
