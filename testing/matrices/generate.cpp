#include "testing/matrices/generate.hpp"

#include <lapacke.h>

#include <array>
#include <cmath>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "testing/matrices/parallel.hpp"

namespace gabbro::testing {
namespace {

constexpr std::string_view kTypes = "zero ones identity jordan kronecker rand rands randn";
constexpr std::string_view kSpectralTypes = "diag svd poev spd heev syev";
constexpr std::string_view kSpectra =
    "arith geo cluster0 cluster1 rarith rgeo rcluster0 rcluster1 logrand rand rands randn";
constexpr std::string_view kScalings = "small large ufl ofl";

bool is_one_of(const std::string& word, std::string_view words) {
  return !word.contains(' ') && (' ' + std::string(words) + ' ').contains(' ' + word + ' ');
}

/// A generator's name, taken apart.
struct Recipe {
  std::string type;
  std::string spectrum;
  std::string scaling;
  bool dominant = false;
};

Recipe parse_name(const std::string& name) {
  Recipe recipe;
  std::istringstream words(name);
  std::getline(words, recipe.type, '_');
  const bool spectral = is_one_of(recipe.type, kSpectralTypes);
  bool valid = spectral || is_one_of(recipe.type, kTypes);
  for (std::string word; std::getline(words, word, '_');) {
    if (spectral && recipe.spectrum.empty() && is_one_of(word, kSpectra)) {
      recipe.spectrum = word;
    } else if (recipe.scaling.empty() && is_one_of(word, kScalings)) {
      recipe.scaling = word;
    } else if (word == "dominant") {
      recipe.dominant = true;
    } else {
      valid = false;
    }
  }
  if (!valid) {
    std::ostringstream message;
    message << "unknown matrix '" << name
            << "'; a name is TYPE[_SPECTRUM][_SCALING][_dominant]\n  TYPE: " << kTypes
            << "\n  TYPE with a spectrum: " << kSpectralTypes << "\n  SPECTRUM: " << kSpectra
            << "\n  SCALING: " << kScalings;
    throw std::invalid_argument(message.str());
  }
  if (recipe.spectrum.empty()) recipe.spectrum = "rand";
  return recipe;
}

/// larnv multiplies its state by a constant modulo 2^48 for each uniform number, so a power skips ahead.
Seed skip_ahead(Seed seed, Index draws) {
  constexpr std::uint64_t kMultiplier = 33952834046453;
  for (std::uint64_t power = kMultiplier; draws > 0; draws /= 2, power *= power) {
    if (draws % 2 == 1) seed.state *= power;
  }
  return {seed.state % (std::uint64_t{1} << 48)};
}

/// `distribution` is "rand", "rands" or "randn".
template <class T>
Matrix<T> random_matrix(const std::string& distribution, Index rows, Index cols, Seed& seed) {
  const lapack_int code = distribution == "rand" ? 1 : distribution == "rands" ? 2 : 3;
  const Index draws_per_column = rows * (is_complex(kPrecisionOf<T>) || code == 3 ? 2 : 1);
  Matrix<T> a(rows, cols);
  parallel_ranges(cols, rows, [&](Index begin, Index end) {
    for (Index col = begin; col < end; ++col) {
      const std::uint64_t state = skip_ahead(seed, col * draws_per_column).state;
      std::array<lapack_int, 4> digits{};
      for (int i = 0; i < 4; ++i) digits[i] = static_cast<lapack_int>((state >> (36 - 12 * i)) % 4096);
      call_for(kPrecisionOf<T>, GABBRO_SDCZ(LAPACKE_, larnv_work), code, digits.data(), rows,
               AnyPointer{a.data() + col * rows});
    }
  });
  seed = skip_ahead(seed, cols * draws_per_column);
  return a;
}

Matrix<double> make_spectrum(std::string kind, Index count, double cond, Seed& seed) {
  if (kind.starts_with("rand")) return random_matrix<double>(kind, count, 1, seed);
  if (kind == "logrand") {
    Matrix<double> values = random_matrix<double>("rand", count, 1, seed);
    for (double& value : values) value = std::pow(cond, -value);
    return values;
  }
  const bool reversed = kind.starts_with('r');
  if (reversed) kind.erase(0, 1);
  Matrix<double> values(count, 1);
  for (Index i = 0; i < count; ++i) {
    double position = static_cast<double>(i) / static_cast<double>(std::max<Index>(count - 1, 1));
    if (kind == "cluster0") position = std::ceil(position);
    if (kind == "cluster1") position = std::floor(position);
    values(i, 0) = kind == "arith" ? (1 - position) + position / cond : std::pow(cond, -position);
  }
  if (reversed) std::reverse(values.begin(), values.end());
  return values;
}

/// The Q of a Gaussian matrix's QR factorisation, kept as reflectors.
template <class T>
class RandomUnitary {
 public:
  RandomUnitary(Index order, Index reflectors, Seed& seed)
      : vectors_(random_matrix<T>("randn", order, reflectors, seed)), scalars_(reflectors, 1) {
    require(call_for(kPrecisionOf<T>, GABBRO_SDCZ(LAPACKE_, geqrf), LAPACK_COL_MAJOR, order, reflectors,
                     AnyPointer{vectors_.data()}, vectors_.ld(), AnyPointer{scalars_.data()}));
  }

  /// A = Q A.
  void multiply_from_left(Matrix<T>& a) { apply('L', 'N', a); }
  /// A = A Q^H.
  void multiply_from_right(Matrix<T>& a) { apply('R', is_complex(kPrecisionOf<T>) ? 'C' : 'T', a); }

 private:
  static void require(lapack_int info) {
    if (info != 0)
      throw std::runtime_error("LAPACK failed to make a unitary matrix: info " + std::to_string(info));
  }

  void apply(char side, char transpose, Matrix<T>& a) {
    require(call_for(kPrecisionOf<T>, LAPACKE_sormqr, LAPACKE_dormqr, LAPACKE_cunmqr, LAPACKE_zunmqr,
                     LAPACK_COL_MAJOR, side, transpose, a.rows(), a.cols(), vectors_.cols(),
                     AnyPointer{vectors_.data()}, vectors_.ld(), AnyPointer{scalars_.data()},
                     AnyPointer{a.data()}, a.ld()));
  }

  Matrix<T> vectors_;
  Matrix<T> scalars_;
};

template <class T>
Matrix<T> spectral_matrix(const Recipe& recipe, Index rows, Index cols, double cond, Seed& seed) {
  const Index order = std::min(rows, cols);
  Matrix<double> spectrum = make_spectrum(recipe.spectrum, order, cond, seed);
  if (is_one_of(recipe.type, "poev spd")) {
    for (double& value : spectrum) value = std::abs(value);
  } else if (is_one_of(recipe.type, "heev syev")) {
    const Matrix<double> signs = random_matrix<double>("rands", order, 1, seed);
    for (Index i = 0; i < order; ++i) spectrum(i, 0) = std::copysign(spectrum(i, 0), signs(i, 0));
  }
  Matrix<T> a(rows, cols);
  for (Index i = 0; i < order; ++i) a(i, i) = static_cast<RealOf<T>>(spectrum(i, 0));
  if (recipe.type == "diag" || order == 0) return a;

  RandomUnitary<T> unitary(rows, order, seed);
  unitary.multiply_from_left(a);
  if (recipe.type == "svd") unitary = RandomUnitary<T>(cols, order, seed);
  unitary.multiply_from_right(a);
  return a;
}

template <class T>
Matrix<T> pattern_matrix(const std::string& type, Index rows, Index cols, double cond) {
  Matrix<T> a(rows, cols);
  if (type == "zero") return a;
  if (type == "ones" || type == "kronecker") std::fill(a.begin(), a.end(), T{1});
  const double diagonal = type == "kronecker" ? 1 + static_cast<double>(rows) / cond : 1;
  for (Index i = 0; i < std::min(rows, cols); ++i) {
    a(i, i) = static_cast<RealOf<T>>(diagonal);
    if (type == "jordan" && i + 1 < cols) a(i, i + 1) = 1;
  }
  return a;
}

/// Calls `visit(row, col)` for every entry, in strips of columns so that mirrored reads stay in the cache.
template <class Visit>
void for_each_entry(Index rows, Index cols, Visit visit) {
  constexpr Index kStrip = 8;
  parallel_ranges(cols, rows, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += kStrip) {
      for (Index row = 0; row < rows; ++row) {
        for (Index col = first; col < std::min(first + kStrip, end); ++col) visit(row, col);
      }
    }
  });
}

template <class T>
void mirror_lower_triangle(Matrix<T>& a) {
  for_each_entry(a.rows(), a.cols(), [&](Index row, Index col) {
    if (row < col) a(row, col) = conjugate(a(col, row));
    if (row == col) a(row, col) = std::real(a(row, col));
  });
}

template <class T>
void make_dominant(Matrix<T>& a) {
  std::vector<double> row_sums(a.rows());
  std::vector<double> col_sums(a.cols());
  for_each_entry(a.rows(), a.cols(), [&](Index row, Index col) { col_sums[col] += std::abs(a(row, col)); });
  for_each_entry(a.cols(), a.rows(), [&](Index j, Index i) { row_sums[i] += std::abs(a(i, j)); });
  for (Index i = 0; i < std::min(a.rows(), a.cols()); ++i) {
    a(i, i) = static_cast<RealOf<T>>(std::max(row_sums[i], col_sums[i]));
  }
}

template <class Real>
double scale_factor(const std::string& scaling) {
  const double least = std::numeric_limits<Real>::min();
  const double factor = is_one_of(scaling, "small large") ? std::sqrt(least) : least;
  return is_one_of(scaling, "small ufl") ? factor : 1 / factor;
}

}  // namespace

void check_matrix_name(const std::string& name) { parse_name(name); }

template <class T>
Matrix<T> generate_matrix(const MatrixSpec& spec, Index rows, Index cols, Seed& seed) {
  using Real = RealOf<T>;
  const Recipe recipe = parse_name(spec.name);
  const bool hermitian = spec.hermitian || is_one_of(recipe.type, "poev spd heev syev");
  const double cond = spec.cond == 0 ? 1 / std::sqrt(unit_roundoff(kPrecisionOf<T>)) : spec.cond;
  if (!(cond >= 1 && spec.cond_d >= 1)) throw std::invalid_argument("a condition number must be at least 1");
  if (hermitian && rows != cols)
    throw std::invalid_argument("a Hermitian '" + spec.name + "' must be square");

  Matrix<T> a = recipe.type.starts_with("rand")          ? random_matrix<T>(recipe.type, rows, cols, seed)
                : is_one_of(recipe.type, kSpectralTypes) ? spectral_matrix<T>(recipe, rows, cols, cond, seed)
                                                         : pattern_matrix<T>(recipe.type, rows, cols, cond);
  if (spec.cond_d != 1) {
    const Matrix<double> d = make_spectrum("geo", cols, spec.cond_d, seed);
    for_each_entry(rows, cols, [&](Index row, Index col) {
      a(row, col) *= static_cast<Real>(hermitian ? d(row, 0) * d(col, 0) : d(col, 0));
    });
  }
  if (hermitian) mirror_lower_triangle(a);
  if (recipe.dominant) make_dominant(a);
  if (!recipe.scaling.empty()) {
    const auto factor = static_cast<Real>(scale_factor<Real>(recipe.scaling));
    for (T& entry : a) entry *= factor;
  }
  return a;
}

template Matrix<float> generate_matrix(const MatrixSpec&, Index, Index, Seed&);
template Matrix<double> generate_matrix(const MatrixSpec&, Index, Index, Seed&);
template Matrix<std::complex<float>> generate_matrix(const MatrixSpec&, Index, Index, Seed&);
template Matrix<std::complex<double>> generate_matrix(const MatrixSpec&, Index, Index, Seed&);

}  // namespace gabbro::testing
