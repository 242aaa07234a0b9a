#include "testing/distributed/trial.hpp"

#include <algorithm>
#include <utility>

#include "testing/distributed/peers.hpp"

namespace gabbro::testing {
namespace {

double length(const Vector& x) {
  return std::sqrt(
      std::ranges::fold_left(x, 0.0, [](double sum, Number entry) { return sum + std::norm(entry); }));
}

/// As far as x goes.
Vector difference(Vector x, const Vector& y) {
  for (std::size_t k = 0; k < x.size(); ++k) x[k] -= y[k];
  return x;
}

/// Reflector k lies in column k + `col`. Its 1 is in row k + `row`, and the rest below that or above.
struct Reflectors {
  Index count;
  Index row = 0;
  Index col = 0;
  bool go_up = false;
};

class Trial {
 public:
  Trial(gabbro_mp_grid_t grid, const GridCase& which) : grid_(grid), case_(which) {}

  GridResult run() {
    const std::string& routine = case_.routine;
    if (routine.starts_with("getrf")) {
      getrf();
    } else if (routine == "potrf") {
      potrf();
    } else if (routine == "geqrf") {
      geqrf();
    } else if (routine == "unmqr") {
      unmqr();
    } else if (routine == "gels") {
      gels();
    } else if (routine == "hetrd") {
      hetrd();
    } else {
      solve();
    }
    return result_;
  }

 private:
  using Query = gabbro_mp_workspace_t*;

  Entries random(std::uint64_t stream, double added_to_diagonal = 0) const {
    return [=, seed = case_.seed * 8 + stream, precision = precision_](Index row, Index col) {
      return random_entry(precision, seed, row, col) + (row == col ? added_to_diagonal : 0);
    };
  }
  DealtMatrix general(Index rows, Index cols, const Placement& place, Entries entries) const {
    return {grid_, precision_, rows, cols, place, std::move(entries)};
  }
  DealtMatrix hermitian(double added_to_diagonal) const {
    const auto entries = [lower = random(1, added_to_diagonal)](Index row, Index col) {
      return row == col ? lower(row, col).real() : row > col ? lower(row, col) : std::conj(lower(col, row));
    };
    return {grid_, precision_, n_, n_, case_.A, entries, Diagonals::of(case_.uplo)};
  }
  Vector probe(Index size) const {
    Vector x(size);
    for (Index k = 0; k < size; ++k) x[k] = random_entry(precision_, case_.seed * 8 + 3, k, 0);
    return x;
  }
  /// An entry of an array that a call has filled.
  Number scalar(const Vector& raw, Index k, bool is_real = false) const {
    const Precision real = is_single(precision_) ? Precision::s : Precision::d;
    return entry_of(is_real ? real : precision_, raw.data(), k);
  }

  /// `scale` is the size that the residual would have if its terms did not cancel.
  void judge(double residual, double scale) {
    const double order = static_cast<double>(std::max({m_, n_, Index{1}}));
    const double error = residual == 0 ? 0 : residual / (scale * order * unit_roundoff(precision_));
    if (!(error <= result_.error) && !std::isnan(result_.error)) result_.error = error;
  }
  /// For y = A * x, made from A's factors. A random x sees about its share of any matrix's norm.
  void judge_factors(const DealtMatrix& A, const Vector& x, const Vector& y) {
    judge(length(difference(A.original_times(x), y)),
          A.original_norm() * length(x) / std::sqrt(static_cast<double>(x.size())));
  }

  double least_time(std::initializer_list<DealtMatrix*> written, const std::function<void()>& call) const {
    double least = std::numeric_limits<double>::infinity();
    for (int run = 0; run < case_.runs; ++run) {
      for (DealtMatrix* matrix : written) matrix->restore();
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      call();
      MPI_Barrier(MPI_COMM_WORLD);
      least = std::min(least, MPI_Wtime() - start);
    }
    return least;
  }

  /// Times a call, and fetches what it wrote. False if it failed.
  bool measure(std::initializer_list<DealtMatrix*> written, const std::function<Index(Query)>& call) {
    if (const auto peer = case_.peer ? peer_of(case_, **written.begin()) : nullptr)
      result_.peer_seconds = least_time(written, peer);
    gabbro_mp_workspace_t workspace{};
    call(&workspace);
    const gabbro_mp_grid_info_t before = gabbro_mp_grid_info(grid_);
    result_.seconds = least_time(written, [&] { result_.info = call(nullptr); });
    const gabbro_mp_grid_info_t after = gabbro_mp_grid_info(grid_);
    result_.sent_bytes = over_ranks(after.sent_bytes - before.sent_bytes, MPI_INT64_T, MPI_SUM) / case_.runs;
    result_.sent_messages =
        over_ranks(after.sent_messages - before.sent_messages, MPI_INT64_T, MPI_SUM) / case_.runs;
    result_.workspace_bytes = over_ranks(workspace.device_bytes, MPI_INT64_T, MPI_MAX);
    for (DealtMatrix* matrix : written) {
      matrix->fetch();
      result_.guards_hold &= matrix->guards_hold();
    }
    return result_.info == 0;
  }

  void require_unchanged(DealtMatrix& A) {
    A.fetch();
    result_.guards_hold &= A.is_unchanged_beyond({1, 0});
  }

  /// Q * y or its adjoint's, where Q is the product of the reflectors from the first, or going up from the
  /// last.
  Vector reflect(const DealtMatrix& A, const Reflectors& where, const Vector& tau, bool adjoined,
                 Vector y) const {
    constexpr Index kTogether = 64;
    const bool forward = adjoined != where.go_up;
    Vector columns;
    Index fetched = -1;
    for (Index step = 0; step < where.count; ++step) {
      const Index k = forward ? step : where.count - 1 - step;
      const Index first = k / kTogether * kTogether;
      if (std::exchange(fetched, first) != first)
        columns = A.columns(first + where.col, std::min(first + kTogether, where.count) + where.col,
                            std::move(columns));
      Number* const v = &columns[(k - first) * A.rows()];
      const Index one = k + where.row;
      const auto [begin, end] = where.go_up ? std::pair(Index{0}, one + 1) : std::pair(one, A.rows());
      v[one] = 1;
      Number share = 0;
      for (Index i = begin; i < end; ++i) share += std::conj(v[i]) * y[i];
      share *= adjoined ? std::conj(scalar(tau, k)) : scalar(tau, k);
      for (Index i = begin; i < end; ++i) y[i] -= v[i] * share;
    }
    return y;
  }

  Index factor_lu(DealtMatrix& A, Index* pivots, Query query = nullptr) const {
    return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, getrf), grid_, A.rows(), A.cols(),
                    GABBRO_ARGUMENTS_OF(A), pivots, query);
  }
  Index factor_cholesky(DealtMatrix& A, Query query = nullptr) const {
    return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, potrf), grid_, uplo_, n_, GABBRO_ARGUMENTS_OF(A),
                    query);
  }
  Index factor_qr(DealtMatrix& A, Vector& tau, Query query = nullptr) const {
    tau.resize(std::min(A.rows(), A.cols()));
    return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, geqrf), grid_, A.rows(), A.cols(),
                    GABBRO_ARGUMENTS_OF(A), AnyPointer{tau.data()}, query);
  }

  void getrf() {
    const bool swaps = case_.routine == "getrf";
    DealtMatrix A = general(m_, n_, case_.A, random(1, swaps ? 0 : dominant_));
    std::vector<Index> pivots(swaps ? std::min(m_, n_) : 0);
    if (!measure({&A}, [&](Query query) { return factor_lu(A, pivots.data(), query); })) return;
    const Vector x = probe(n_);
    const Vector upper = A.times(x, 'N', Diagonals::of('U'));
    Vector y = A.times(upper, 'N', {.highest = -1});
    for (Index k = 0; k < m_; ++k) y[k] += upper[k];
    for (Index k = std::ssize(pivots) - 1; k >= 0; --k) std::swap(y[k], y.at(pivots[k] - 1));
    judge_factors(A, x, y);
    // Complex pivots are chosen by the sum of their parts.
    if (swaps && A.largest({.highest = -1}) > (is_complex(precision_) ? 1.4143 : 1.0001)) judge(1, 0);
  }

  void potrf() {
    DealtMatrix A = hermitian(dominant_);
    if (!measure({&A}, [&](Query query) { return factor_cholesky(A, query); })) return;
    const bool is_lower = case_.uplo == 'L';
    const Diagonals part = Diagonals::of(case_.uplo);
    const Vector x = probe(n_);
    judge_factors(A, x, A.times(A.times(x, is_lower ? 'C' : 'N', part), is_lower ? 'N' : 'C', part));
  }

  void solve() {
    const std::string& routine = case_.routine;
    DealtMatrix A = routine.starts_with("po") ? hermitian(dominant_) : general(n_, n_, case_.A, random(1));
    DealtMatrix B = general(n_, k_, case_.B, random(2));
    DealtMatrix X = general(n_, routine == "mixed" ? k_ : 0, case_.X, random(4));
    std::vector<Index> pivots(n_);
    Index* const ipiv = pivots.data();
    if (routine == "getrs") factor_lu(A, ipiv);
    if (routine == "potrs") factor_cholesky(A);
    const auto call = [&](Query query) {
      if (routine == "getrs")
        return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, getrs), grid_, trans_, n_, k_,
                        GABBRO_ARGUMENTS_OF(A), ipiv, GABBRO_ARGUMENTS_OF(B), query);
      if (routine == "gesv")
        return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, gesv), grid_, n_, k_, GABBRO_ARGUMENTS_OF(A),
                        ipiv, GABBRO_ARGUMENTS_OF(B), query);
      if (routine == "potrs")
        return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, potrs), grid_, uplo_, n_, k_,
                        GABBRO_ARGUMENTS_OF(A), GABBRO_ARGUMENTS_OF(B), query);
      if (routine == "posv")
        return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, posv), grid_, uplo_, n_, k_,
                        GABBRO_ARGUMENTS_OF(A), GABBRO_ARGUMENTS_OF(B), query);
      return call_for(precision_, gabbro_mp_dsgesv, gabbro_mp_dsgesv, gabbro_mp_zcgesv, gabbro_mp_zcgesv,
                      grid_, n_, k_, GABBRO_ARGUMENTS_OF(A), ipiv, GABBRO_ARGUMENTS_OF(B),
                      GABBRO_ARGUMENTS_OF(X), &result_.iter, query);
    };
    if (!(routine.ends_with("trs") ? measure({&B}, call) : measure({&A, &B, &X}, call))) return;
    if (routine == "mixed") require_unchanged(B);
    if (routine == "mixed" && result_.iter >= 0) require_unchanged(A);
    const DealtMatrix& solution = routine == "mixed" ? X : B;
    const Vector p = probe(k_);
    judge(length(difference(A.original_times(solution.times(p), routine == "getrs" ? case_.trans : 'N'),
                            B.original_times(p))),
          A.original_norm() * solution.norm() * length(p));
  }

  void geqrf() {
    DealtMatrix A = general(m_, n_, case_.A, random(1));
    Vector tau;
    if (!measure({&A}, [&](Query query) { return factor_qr(A, tau, query); })) return;
    const Vector x = probe(n_);
    const Vector upper = A.times(x, 'N', Diagonals::of('U'));
    const Vector y = reflect(A, {std::min(m_, n_)}, tau, false, upper);
    judge_factors(A, x, y);
    judge(std::abs(length(y) - length(upper)), length(upper));
  }

  void unmqr() {
    const bool from_left = case_.side == 'L';
    DealtMatrix A = general(from_left ? m_ : n_, k_, case_.A, random(1));
    DealtMatrix C = general(m_, n_, case_.B, random(2));
    Vector tau;
    factor_qr(A, tau);
    A.fetch();
    const auto call = [&](Query query) {
      return call_for(precision_, gabbro_mp_sormqr, gabbro_mp_dormqr, gabbro_mp_cunmqr, gabbro_mp_zunmqr,
                      grid_, magma_side_const(case_.side), trans_, m_, n_, k_, GABBRO_ARGUMENTS_OF(A),
                      AnyPointer{tau.data()}, GABBRO_ARGUMENTS_OF(C), query);
    };
    if (!measure({&C}, call)) return;
    const Vector p = probe(n_);
    const auto by_q = [&](const Vector& y) { return reflect(A, {k_}, tau, case_.trans != 'N', y); };
    judge(length(difference(C.times(p), from_left ? by_q(C.original_times(p)) : C.original_times(by_q(p)))),
          C.original_norm() * length(p));
  }

  void gels() {
    const char op = case_.trans == 'N' ? 'N' : 'C';
    const char adjoint = op == 'N' ? 'C' : 'N';
    const auto [equations, unknowns] = op == 'N' ? std::pair(m_, n_) : std::pair(n_, m_);
    // The least solution is known if it is made from the rows, and a well-conditioned A lets it be compared.
    const bool is_short = equations < unknowns || (m_ == n_ && op != 'N');
    DealtMatrix A = general(m_, n_, case_.A, random(1, is_short ? dominant_ : 0));
    const Vector least = A.original_times(probe(equations), adjoint);
    const Vector image = A.original_times(least, op);
    const Vector p = probe(k_);
    DealtMatrix B = general(
        std::max(m_, n_), k_, case_.B, [&, noise = random(2), rows = equations](Index row, Index col) {
          return is_short && row < rows ? image[row] * std::conj(p[col]) : noise(row, col);
        });
    const auto call = [&](Query query) {
      return call_for(precision_, GABBRO_SDCZ(gabbro_mp_, gels), grid_, trans_, m_, n_, k_,
                      GABBRO_ARGUMENTS_OF(A), GABBRO_ARGUMENTS_OF(B), query);
    };
    if (!measure({&A, &B}, call)) return;
    Vector x = B.times(p);
    x.resize(unknowns);
    if (is_short) {
      Vector expected = least;
      for (Number& entry : expected) entry *= length(p) * length(p);
      return judge(length(difference(x, expected)), length(expected));
    }
    const double size = A.original_norm();
    judge(length(A.original_times(difference(A.original_times(x, op), B.original_times(p)), adjoint)),
          size * (size * B.norm() + B.original_norm()) * length(p));
  }

  void hetrd() {
    DealtMatrix A = hermitian(0);
    Vector d(n_);
    Vector e(n_);
    Vector tau(n_);
    const auto call = [&](Query query) {
      return call_for(precision_, gabbro_mp_ssytrd, gabbro_mp_dsytrd, gabbro_mp_chetrd, gabbro_mp_zhetrd,
                      grid_, uplo_, n_, GABBRO_ARGUMENTS_OF(A), AnyPointer{d.data()}, AnyPointer{e.data()},
                      AnyPointer{tau.data()}, query);
    };
    if (!measure({&A}, call)) return;
    const bool is_lower = case_.uplo == 'L';
    const Reflectors where = is_lower ? Reflectors{n_ - 1, 1, 0, false} : Reflectors{n_ - 1, 0, 1, true};
    const Vector x = probe(n_);
    const Vector y = reflect(A, where, tau, true, x);
    // The tridiagonal matrix times y, and the part of that for which A holds the entries too.
    Vector all(n_);
    Vector stored(n_);
    for (Index k = 0; k < n_; ++k) {
      const Number below = k > 0 ? scalar(e, k - 1, true) * y[k - 1] : 0;
      const Number above = k + 1 < n_ ? scalar(e, k, true) * y[k + 1] : 0;
      stored[k] = scalar(d, k, true) * y[k] + (is_lower ? below : above);
      all[k] = stored[k] + (is_lower ? above : below);
    }
    judge_factors(A, x, reflect(A, where, tau, false, all));
    judge(length(difference(A.times(y, 'N', is_lower ? Diagonals{-1, 0} : Diagonals{0, 1}), stored)),
          length(stored));
  }

  gabbro_mp_grid_t grid_;
  const GridCase& case_;
  Precision precision_ = case_.precision;
  Index m_ = case_.m;
  Index n_ = case_.n;
  Index k_ = case_.k;
  magma_uplo_t uplo_ = magma_uplo_const(case_.uplo);
  magma_trans_t trans_ = magma_trans_const(case_.trans);
  /// On the diagonal, it outweighs a row.
  double dominant_ = 2.0 * static_cast<double>(std::max(m_, n_));
  GridResult result_;
};

}  // namespace

GridResult run_case(gabbro_mp_grid_t grid, const GridCase& which) {
  GridCase fitted = which;
  const std::string& routine = which.routine;
  if (!routine.starts_with("getrf") && routine != "geqrf" && routine != "unmqr" && routine != "gels")
    fitted.m = which.n;
  return Trial(grid, fitted).run();
}

}  // namespace gabbro::testing
