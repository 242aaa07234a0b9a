#include "testing/matrices/matrix_market.hpp"

#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <stdexcept>
#include <utility>

namespace gabbro::testing {
namespace {

constexpr Index kMostRows = std::numeric_limits<int>::max();
constexpr std::size_t kLongestLine = 1 << 20;

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// Quotes the file's text for a message. Bytes outside printable ASCII, which could be invisible, are spelt
/// out.
std::string quote(const std::string& text) {
  constexpr std::size_t kShown = 70;
  constexpr const char* kDigits = "0123456789ABCDEF";
  std::string shown = "'";
  for (const unsigned char byte : text.substr(0, kShown)) {
    shown += std::isprint(byte) != 0 ? std::string(1, static_cast<char>(byte))
                                     : std::string{'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return shown + (text.size() > kShown ? "...'" : "'");
}

}  // namespace

MatrixMarketReader::MatrixMarketReader(std::string path)
    : path_(std::move(path)), file_(path_, std::ios::binary) {
  file_.peek();  // A folder opens, and fails only when it is read.
  if (file_.fail()) throw std::runtime_error(path_ + ": cannot read: " + std::strerror(errno));
  read_banner();
  read_sizes();
}

void MatrixMarketReader::fail(const std::string& cause) const {
  throw std::runtime_error(path_ + ":" + std::to_string(std::max<Index>(line_, 1)) + ": " + cause);
}

void MatrixMarketReader::fail_to_find(const std::string& expected) const {
  std::string found;
  for (const std::string& word : words_) found.append(" ").append(word);
  fail("expected " + expected + ", found " + quote(found.substr(1)));
}

/// Splits the next line, ended by LF, CRLF or CR, into words. False at the end of the file.
bool MatrixMarketReader::read_line() {
  std::streambuf& input = *file_.rdbuf();
  words_.clear();
  if (input.sgetc() == EOF) return false;
  ++line_;
  bool in_word = false;
  for (std::size_t length = 0; length < kLongestLine; ++length) {
    const int letter = input.sbumpc();
    if (letter == '\r' && input.sgetc() == '\n') input.sbumpc();
    if (letter == EOF || letter == '\n' || letter == '\r') return true;
    if (letter == 0)
      fail("this is not plain text; unpack the file, or save it as ASCII or UTF-8, not UTF-16");
    const bool blank = std::isspace(letter) != 0;
    if (!blank && !in_word) words_.emplace_back();
    if (!blank) words_.back() += static_cast<char>(letter);
    in_word = !blank;
    if (line_ == 1 && length == 2 && in_word && words_[0] == "\xEF\xBB\xBF") {
      words_.clear();
      in_word = false;
    }
  }
  fail("the line is longer than " + std::to_string(kLongestLine) + " characters");
}

bool MatrixMarketReader::read_data_line() {
  while (read_line()) {
    if (!words_.empty() && words_[0][0] != '%') return true;
  }
  return false;
}

void MatrixMarketReader::read_banner() {
  while (words_.empty()) {
    if (!read_line()) fail("the file is empty");
  }
  if (words_.size() != 5 || lower_case(words_[0]) != "%%matrixmarket") {
    fail_to_find("the banner '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
  }
  const auto choose = [&](int position, const std::string& meaning, const std::vector<std::string>& choices) {
    const auto found = std::find(choices.begin(), choices.end(), lower_case(words_[position]));
    if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
    std::string cause = "unknown " + meaning + " " + quote(words_[position]) + "; expected one of:";
    for (const std::string& choice : choices) cause += " " + choice;
    fail(cause);
  };
  choose(1, "object", {"matrix"});
  coordinate_ = choose(2, "format", {"coordinate", "array"}) == 0;
  const std::size_t field = choose(3, "field", {"pattern", "real", "complex", "integer", "double"});
  numbers_per_value_ = field <= 2 ? field : 1;
  symmetry_ =
      static_cast<Symmetry>(choose(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (!coordinate_ && numbers_per_value_ == 0) fail("a pattern file must be in coordinate format");
}

void MatrixMarketReader::read_sizes() {
  if (!read_data_line()) fail("the file ends before its size line");
  if (words_.size() != (coordinate_ ? 3U : 2U)) {
    fail_to_find(coordinate_ ? "the size line 'ROWS COLUMNS ENTRIES'" : "the size line 'ROWS COLUMNS'");
  }
  rows_ = parse_integer(words_[0], "the number of rows", 0, kMostRows);
  cols_ = parse_integer(words_[1], "the number of columns", 0, kMostRows);
  if (symmetry_ != Symmetry::general && rows_ != cols_) fail("a matrix with a symmetry must be square");
  if (coordinate_) {
    entries_ = parse_integer(words_[2], "the number of entries", 0, std::numeric_limits<Index>::max());
  } else if (symmetry_ == Symmetry::general) {
    entries_ = rows_ * cols_;
  } else {
    entries_ = rows_ * (rows_ + (symmetry_ == Symmetry::skew ? -1 : 1)) / 2;
  }
  next_in_array_.row = first_stored_row(0);
}

void MatrixMarketReader::check_storage(Precision precision) const {
  if (has_complex_values() && !is_complex(precision)) fail("the matrix is complex; use precision c or z");
  const Index memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (rows_ * cols_ > memory / element_size(precision)) {
    fail("a dense " + std::to_string(rows_) + " x " + std::to_string(cols_) +
         " matrix is too large for the " + std::to_string(memory >> 20) + " MiB of memory on this machine");
  }
}

Index MatrixMarketReader::first_stored_row(Index col) const {
  if (symmetry_ == Symmetry::general) return 0;
  return symmetry_ == Symmetry::skew ? col + 1 : col;
}

MatrixMarketReader::Entry MatrixMarketReader::read_entry() {
  if (!read_data_line()) {
    fail("the file ends after " + std::to_string(entries_read_) + " of its " + std::to_string(entries_) +
         " entries");
  }
  ++entries_read_;
  const std::size_t indices = coordinate_ ? 2 : 0;
  if (words_.size() != indices + numbers_per_value_) {
    fail_to_find(std::to_string(indices + numbers_per_value_) + " blank-separated number(s) for an entry");
  }
  Entry entry = next_in_array_;
  if (coordinate_) {
    entry.row = parse_integer(words_[0], "the row index", 1, rows_) - 1;
    entry.col = parse_integer(words_[1], "the column index", 1, cols_) - 1;
  } else if (++next_in_array_.row == rows_) {
    next_in_array_.row = first_stored_row(++next_in_array_.col);
  }
  entry.value = numbers_per_value_ == 0 ? 1 : parse_real(words_[indices]);
  if (has_complex_values()) entry.value.imag(parse_real(words_[indices + 1]));
  if (symmetry_ != Symmetry::general) check_symmetry(entry);
  return entry;
}

void MatrixMarketReader::check_symmetry(const Entry& entry) {
  if (entry.row == entry.col) {
    if (symmetry_ == Symmetry::skew && entry.value != 0.0)
      fail("a skew-symmetric matrix has a zero diagonal");
    if (symmetry_ == Symmetry::hermitian && entry.value.imag() != 0)
      fail("a Hermitian matrix has a real diagonal");
    return;
  }
  // Mirroring a file that lists both triangles would silently double its entries.
  (entry.row < entry.col ? seen_above_diagonal_ : seen_below_diagonal_) = true;
  if (seen_above_diagonal_ && seen_below_diagonal_) {
    fail("entries lie on both sides of the diagonal; store one triangle, or declare the matrix 'general'");
  }
}

Index MatrixMarketReader::parse_integer(const std::string& word, const std::string& meaning, Index least,
                                        Index most) const {
  Index value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), end, value);
  if (error != std::errc() || stop != end || value < least || value > most) {
    fail(meaning + " is " + quote(word) + ", not a whole number from " + std::to_string(least) + " to " +
         std::to_string(most));
  }
  return value;
}

double MatrixMarketReader::parse_real(const std::string& word) const {
  std::string text = lower_case(word);
  std::replace(text.begin(), text.end(), 'd', 'e');  // Fortran's exponent letter.
  char* stop = nullptr;
  const double value = std::strtod(text.c_str(), &stop);
  if (*stop != '\0' || text.contains('x')) fail(quote(word) + " is not a number such as -1.5e3");
  if (!std::isfinite(value)) fail(quote(word) + " is not a finite number");
  return value;
}

template <class T>
Matrix<T> MatrixMarketReader::read() {
  check_storage(kPrecisionOf<T>);
  Matrix<T> a;
  try {
    a = Matrix<T>(rows_, cols_);
  } catch (const std::bad_alloc&) {
    fail("the dense matrix is too large for the memory that is free");
  }
  while (entries_read_ < entries_) {
    const auto [row, col, value] = read_entry();
    const T sum = a(row, col) += narrowed<T>(value);
    if (!std::isfinite(std::real(sum)) || !std::isfinite(std::imag(sum)))
      fail("the value overflows this precision");
    if (symmetry_ == Symmetry::general || row == col) continue;
    a(col, row) = symmetry_ == Symmetry::skew        ? -sum
                  : symmetry_ == Symmetry::hermitian ? conjugate(sum)
                                                     : sum;
  }
  if (read_data_line())
    fail("more than the " + std::to_string(entries_) + " entries that the size line gives");
  return a;
}

template <class T>
void write_matrix_market(const std::string& path, const Matrix<T>& a) {
  namespace fs = std::filesystem;
  // A file is replaced only once its successor is whole. A pipe or a device cannot be replaced.
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  const bool in_place = fs::exists(existing) && !fs::is_regular_file(existing);
  const std::string target = fs::is_regular_file(existing) ? fs::canonical(path).string() : path;
  const std::string draft = in_place ? target : target + ".partial" + std::to_string(getpid());

  constexpr bool kComplex = is_complex(kPrecisionOf<T>);
  std::ofstream file(draft);
  file.precision(std::numeric_limits<RealOf<T>>::max_digits10);
  file << "%%MatrixMarket matrix array " << (kComplex ? "complex" : "real") << " general\n"
       << a.rows() << ' ' << a.cols() << '\n';
  for (const T& value : a) {
    file << std::real(value);
    if (kComplex) file << ' ' << std::imag(value);
    file << '\n';
  }
  if (file) file.close();
  if (file && fs::is_regular_file(existing)) fs::permissions(draft, existing.permissions(), error);
  if (file && (in_place || std::rename(draft.c_str(), target.c_str()) == 0)) return;
  const std::string cause = std::strerror(errno);
  if (!in_place) fs::remove(draft, error);
  throw std::runtime_error(path + ": cannot write: " + cause);
}

template Matrix<float> MatrixMarketReader::read();
template Matrix<double> MatrixMarketReader::read();
template Matrix<std::complex<float>> MatrixMarketReader::read();
template Matrix<std::complex<double>> MatrixMarketReader::read();
template void write_matrix_market(const std::string&, const Matrix<float>&);
template void write_matrix_market(const std::string&, const Matrix<double>&);
template void write_matrix_market(const std::string&, const Matrix<std::complex<float>>&);
template void write_matrix_market(const std::string&, const Matrix<std::complex<double>>&);

}  // namespace gabbro::testing
