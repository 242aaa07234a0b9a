#pragma once

#include <cstddef>

#include "description.hpp"

namespace gabbro::jit {

/// C++ text.
using Code = std::string;

/// Gathers a generated function's parameters. Each call for an operand adds it, reads its fields, and returns
/// the expression by which the solvers take it.
class Signature {
 public:
  enum class Access : unsigned char { kWritten, kReadOnly };
  static constexpr int kLargestSize = 4096;

  explicit Signature(Description& description);

  Description& fields;

  int size(const std::string& field, std::optional<int> by_default = {}, int most = kLargestSize);

  /// Has the fields ld`name` and layout_`name`.
  Code matrix(const std::string& name, int rows, int cols, Access access = Access::kWritten);
  /// The same with the field uplo, and if `may_be_unit` with diag.
  Code triangle(const std::string& name, int order, Access access = Access::kWritten,
                bool may_be_unit = false);
  Code entries(const std::string& name, Access access = Access::kWritten);
  Code reals(const std::string& name);
  Code integers(const std::string& name, Access access = Access::kWritten);
  Code workspace(int entries);
  Code real_workspace(int reals);

  [[nodiscard]] Code entry_type() const { return real_type() + (is_complex() ? "2" : ""); }
  [[nodiscard]] bool is_complex() const { return precision_ == 'c' || precision_ == 'z'; }
  [[nodiscard]] const Code& parameters() const { return parameters_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] int largest_size() const { return largest_size_; }

 private:
  [[nodiscard]] bool is_single() const { return precision_ == 's' || precision_ == 'c'; }
  [[nodiscard]] Code real_type() const { return is_single() ? "float" : "double"; }
  Code add(const Code& type, const std::string& name, Access access = Access::kWritten);

  char precision_;
  Code parameters_;
  std::size_t workspace_bytes_ = 0;
  int largest_size_ = 1;
};

/// The names of the functions, separated by spaces.
const std::string& function_names();
/// Adds the function's parameters, and returns its statements, which may use `team`.
Code body_of(const std::string& function, Signature& signature);

}  // namespace gabbro::jit
