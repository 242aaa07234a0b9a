/// The testers' table: MAGMA's columns up to the status, then ours.
#pragma once

#include "testing/harness/report.hpp"
#include "testing/testers/options.hpp"

namespace gabbro::testing {

class Table {
 public:
  /// With CSV on standard output it prints nothing there, and notes go to standard error.
  Table(const Tester& tester, const TesterOptions& options) : tester_(tester), options_(options) {}

  void print_heading(const std::string& backend) const;
  /// `difference` is the distance from LAPACK's Cholesky factor.
  void print_row(const Row& row, Index version, std::optional<double> difference) const;
  void print_note(const std::string& text) const;
  void end_size() const;

 private:
  bool hidden() const { return options_.csv == "-"; }
  const char* backward_error_title() const;

  const Tester& tester_;
  const TesterOptions& options_;
};

}  // namespace gabbro::testing
