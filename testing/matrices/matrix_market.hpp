/// Matrix Market files, read into and written from dense matrices.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "testing/matrices/matrix.hpp"

namespace gabbro::testing {

/// Reads coordinate and array files of every field and symmetry. Duplicate entries are summed.
/// Every fault is a std::runtime_error of the form "PATH:LINE: cause".
class MatrixMarketReader {
 public:
  /// Opens the file and reads its banner and sizes.
  explicit MatrixMarketReader(std::string path);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  bool has_complex_values() const { return numbers_per_value_ == 2; }

  /// Reads the entries, once, as float, double or their std::complex. A real T refuses a complex file.
  template <class T>
  Matrix<T> read();

 private:
  enum class Symmetry { general, symmetric, skew, hermitian };
  struct Entry {
    Index row = 0;
    Index col = 0;
    std::complex<double> value;
  };

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_to_find(const std::string& expected) const;
  bool read_line();
  bool read_data_line();
  void read_banner();
  void read_sizes();
  void check_storage(Precision precision) const;
  Entry read_entry();
  void check_symmetry(const Entry& entry);
  Index first_stored_row(Index col) const;
  Index parse_integer(const std::string& word, const std::string& meaning, Index least, Index most) const;
  double parse_real(const std::string& word) const;

  std::string path_;
  std::ifstream file_;
  Index line_ = 0;
  std::vector<std::string> words_;  ///< Of the current line.

  bool coordinate_ = false;
  std::size_t numbers_per_value_ = 1;
  Symmetry symmetry_ = Symmetry::general;
  Index rows_ = 0;
  Index cols_ = 0;
  Index entries_ = 0;

  Index entries_read_ = 0;
  Entry next_in_array_;
  bool seen_above_diagonal_ = false;
  bool seen_below_diagonal_ = false;
};

template <class T>
Matrix<T> read_matrix_market(const std::string& path) {
  return MatrixMarketReader(path).read<T>();
}

/// Writes a general array file that reads back exactly. On failure it throws std::runtime_error, and a
/// file that was at `path` keeps its contents.
template <class T>
void write_matrix_market(const std::string& path, const Matrix<T>& a);

}  // namespace gabbro::testing
