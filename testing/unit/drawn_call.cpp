#include "drawn_call.hpp"

#include <climits>
#include <memory>

#include "gabbro/gabbro.h"
#include "qr_checks.hpp"
#include "routes.hpp"

namespace gabbro::testing::unit {
namespace {

using Operand = std::shared_ptr<GuardedMatrix>;

class Draw {
 public:
  Draw(std::uint64_t seed, Index largest)
      : random_(seed), largest_(largest), entries_{(2 * random_() + 1) >> 16 | 1} {}

  DrawnCall call() {
    const Index family = pick(10);
    DrawnCall drawn = family < 5    ? route()
                      : family == 5 ? qr()
                      : family == 6 ? least_squares()
                      : family == 7 ? inverse()
                      : family == 8 ? product_with_q()
                                    : refined_solve();
    drawn.label =
        text(static_cast<char>(precision_), drawn.label, notes_, " layout=", static_cast<int>(layout_));
    if (!drawn.require_unchanged) {
      drawn.require_unchanged = [operands = operands_] {
        for (const Operand& each : operands) each->require_unchanged();
      };
    }
    return drawn;
  }

 private:
  Index pick(Index count) { return static_cast<Index>(random_() % static_cast<std::uint64_t>(count)); }
  Index size() { return 1 + pick(pick(6) == 0 ? std::min<Index>(4, largest_) : largest_); }
  Place any_place() { return pick(2) == 0 ? Place::kHost : Place::kDevice; }

  Dense matrix(std::initializer_list<const char*> kinds, Index rows, Index cols, bool hermitian = false) {
    const char* const kind = kinds.begin()[pick(std::ssize(kinds))];
    notes_ += text(' ', kind, ' ', Shape{rows, cols});
    const MatrixSpec spec{.name = kind, .cond = 100, .hermitian = hermitian};
    return with_scalar(precision_,
                       [&]<class T>(T) { return widened(generate_matrix<T>(spec, rows, cols, entries_)); });
  }
  Dense general(Index rows, Index cols) {
    return matrix({"rand", "rands", "randn", "svd_geo", "svd_cluster0", "rands_small", "rands_large"}, rows,
                  cols);
  }
  Dense well_conditioned(Index rows, Index cols) {
    return matrix({"svd_geo", "svd_arith", "svd_cluster1"}, rows, cols);
  }
  Dense positive_definite(Index order) {
    return matrix({"poev_geo", "poev_cluster1", "poev_arith_large"}, order, order, true);
  }

  Operand hold(const Dense& values, Place place, Part part = Part::kAll) {
    return operands_.emplace_back(std::make_shared<GuardedMatrix>(precision_, values, place, layout_, part));
  }
  [[nodiscard]] Dense rounded(const Dense& a) const {
    return GuardedMatrix(precision_, a, Place::kHost, Layout::kTight).read();
  }

  /// A check that two matrices are within so many roundoffs of the second's norm.
  [[nodiscard]] auto near(Index roundoffs) const {
    return [tolerance = static_cast<double>(roundoffs) * unit_roundoff(precision_)](const Dense& actual,
                                                                                    const Dense& expected) {
      const double error = frobenius_norm(actual - expected);
      require_that(error <= tolerance * frobenius_norm(expected), "off by ", error / frobenius_norm(expected),
                   ", more than ", tolerance);
    };
  }
  [[nodiscard]] magma_trans_t transposition(bool adjoined) const {
    return !adjoined ? MagmaNoTrans : is_complex(precision_) ? MagmaConjTrans : MagmaTrans;
  }

  DrawnCall route() {
    const Route& chosen = all_routes()[pick(std::ssize(all_routes()))];
    const Index n = size();
    const Index m = chosen.task == Task::kFactor && chosen.method != Method::kCholesky ? size() : n;
    const Dense a = chosen.method == Method::kCholesky ? positive_definite(n)
                    : chosen.method == Method::kLu     ? general(m, n)
                                                       : matrix({"rands_dominant", "randn_dominant"}, m, n);
    const auto call = std::make_shared<Call>(chosen, precision_, a, matrix({"rands"}, m, size()), layout_);
    return {chosen.name, [=] { return call->run(); }, [=] { call->require_results(); },
            [=] { call->require_unchanged(); }};
  }

  DrawnCall qr() {
    const auto m = static_cast<int>(size());
    const auto n = static_cast<int>(size());
    const Index form = pick(3);
    const Dense a = pick(4) == 0 ? matrix({"ones", "jordan", "identity"}, m, n)
                                 : matrix({"rand", "randn", "svd_geo"}, m, n);
    const Operand A = hold(a, form == 0 ? Place::kDevice : Place::kHost);
    const Operand tau = hold(Dense(std::min(m, n), 1), Place::kHost);
    const auto run = [=, precision = precision_] {
      Dense work(n, 1);
      const AnyPointer room{work.data()};
      int info = 0;
      return form == 0   ? call_for(precision, GABBRO_SDCZ(magma_, geqrf2_gpu), m, n, A->data(), A->ld(),
                                    tau->data(), &info)
             : form == 1 ? call_for(precision, GABBRO_SDCZ(magma_, geqrf), m, n, A->data(), A->ld(),
                                    tau->data(), room, n, &info)
                         : call_for(precision, GABBRO_SDCZ(magma_, geqrf_m), 3, m, n, A->data(), A->ld(),
                                    tau->data(), room, n, &info);
    };
    return {std::array{"geqrf2_gpu", "geqrf", "geqrf_m"}.at(form), run,
            [=, k = std::min(m, n), require_near = near(30 + 2 * Index{n})] {
              const Reflectors found{A->read(), tau->read()};
              const Dense q = lapack_q(found, k);
              require_near(q * only(Part::kUpper, leading_block(found.packed, k, n)), a);
              require_near(conjugate_transpose(q) * q, identity(k));
            }};
  }

  DrawnCall product_with_q() {
    const auto m = static_cast<int>(size());
    const auto n = static_cast<int>(size());
    const bool from_left = pick(2) == 0;
    const bool adjoined = pick(2) == 0;
    const int order = from_left ? m : n;
    const auto k = static_cast<int>(1 + pick(order));
    const Reflectors exact = lapack_qr(matrix({"rands"}, order, k));
    const Reflectors given{rounded(exact.packed), rounded(exact.tau)};
    const Dense c = matrix({"rands"}, m, n);
    const Operand A = hold(given.packed, Place::kHost);
    const Operand tau = hold(given.tau, Place::kHost);
    const Operand C = hold(c, Place::kHost);
    const auto run = [=, precision = precision_, trans = transposition(adjoined)] {
      Dense work(m + n, 1);
      int info = 0;
      return call_for(precision, GABBRO_ORTHOGONAL(mqr), from_left ? MagmaLeft : MagmaRight, trans, m, n, k,
                      A->data(), A->ld(), tau->data(), C->data(), C->ld(), AnyPointer{work.data()}, m + n,
                      &info);
    };
    return {text("unmqr left=", from_left, " adjoint=", adjoined), run,
            [=, require_near = near(30 + 2 * Index{k})] {
              const Dense q = adjoined ? conjugate_transpose(lapack_q(given, order)) : lapack_q(given, order);
              require_near(C->read(), from_left ? q * c : c * q);
            }};
  }

  DrawnCall least_squares() {
    const auto m = static_cast<int>(size());
    const auto n = static_cast<int>(size());
    const auto nrhs = static_cast<int>(size());
    const bool adjoined = pick(2) == 0;
    const Place place = any_place();
    const Dense a = well_conditioned(m, n);
    const Dense b = matrix({"rands"}, std::max(m, n), nrhs);
    const Operand A = hold(a, place);
    const Operand B = hold(b, place);
    const auto run = [=, precision = precision_, trans = transposition(adjoined)] {
      const int length = 2 * (m + n + nrhs);
      Dense work(length, 1);
      const AnyPointer room{work.data()};
      int info = 0;
      return place == Place::kHost ? call_for(precision, GABBRO_SDCZ(magma_, gels), trans, m, n, nrhs,
                                              A->data(), A->ld(), B->data(), B->ld(), room, length, &info)
                                   : call_for(precision, GABBRO_SDCZ(magma_, gels_gpu), trans, m, n, nrhs,
                                              A->data(), A->ld(), B->data(), B->ld(), room, length, &info);
    };
    // With a residual, the error grows as the square of the condition number.
    return {text(place == Place::kHost ? "gels" : "gels_gpu", " adjoint=", adjoined), run,
            [=, require_near = near(Index{30} * 100 * 100)] {
              const Index unknowns = adjoined ? m : n;
              require_near(leading_block(B->read(), unknowns, nrhs),
                           leading_block(lapack_least_squares(a, adjoined ? 'C' : 'N', b), unknowns, nrhs));
            }};
  }

  DrawnCall inverse() {
    const auto n = static_cast<int>(size());
    const Part part = std::array{Part::kAll, Part::kLower, Part::kUpper}.at(pick(3));
    const Place place = part == Part::kAll ? Place::kDevice : any_place();
    const Dense a =
        part == Part::kAll ? well_conditioned(n, n) : matrix({"poev_geo", "poev_arith"}, n, n, true);
    const Reference factors =
        part == Part::kAll ? lapack_lu(precision_, a) : lapack_cholesky(precision_, a, part);
    const Operand A = hold(factors.packed, place, part);
    const auto run = [=, precision = precision_, pivots = factors.pivots]() mutable {
      const magma_uplo_t uplo = part == Part::kLower ? MagmaLower : MagmaUpper;
      int info = 0;
      return part == Part::kAll ? call_for(precision, GABBRO_SDCZ(magma_, getri_gpu), n, A->data(), A->ld(),
                                           pivots.data(), AnyPointer{}, INT_MAX, &info)
             : place == Place::kHost
                 ? call_for(precision, GABBRO_SDCZ(magma_, potri), uplo, n, A->data(), A->ld(), &info)
                 : call_for(precision, GABBRO_SDCZ(magma_, potri_gpu), uplo, n, A->data(), A->ld(), &info);
    };
    return {text("inverse part=", static_cast<int>(part), " place=", static_cast<int>(place)), run,
            [=, require_near = near(100 * (30 + Index{n}))] {
              const Dense expected =
                  lapack_lu_solve(Precision::z, lapack_lu(Precision::z, a), 'N', identity(n));
              require_near(A->read(), only(part, expected));
            }};
  }

  DrawnCall refined_solve() {
    precision_ = is_complex(precision_) ? Precision::z : Precision::d;
    const auto n = static_cast<int>(size());
    const auto nrhs = static_cast<int>(1 + pick(3));
    const Index form = pick(3);
    const Dense a = form == 0 ? general(n, n) : positive_definite(n);
    const Dense b = matrix({"rands"}, n, nrhs);
    const Operand A = hold(a, any_place(), std::array{Part::kAll, Part::kLower, Part::kUpper}.at(form));
    const Operand B = hold(b, any_place());
    const Operand X = hold(Dense(n, nrhs), any_place());
    const auto run = [=, precision = precision_] {
      return call_for(precision, gabbro_dsolve, gabbro_dsolve, gabbro_zsolve, gabbro_zsolve,
                      std::array{MagmaFull, MagmaLower, MagmaUpper}.at(form), n, nrhs, A->data(), A->ld(),
                      B->data(), B->ld(), X->data(), X->ld(), nullptr);
    };
    return {text("solve form=", form), run, [=, precision = precision_] {
              A->require_unchanged();
              B->require_unchanged();
              // Pivoting alone bounds the error by norms, not entry by entry.
              const Dense x = X->read();
              const Dense scale = filled(n, n, 1) * (magnitudes(a) * magnitudes(x));
              require_close("A X", a * x, b, scale, 2 * Index{n}, precision);
            }};
  }

  std::mt19937_64 random_;
  Index largest_;
  Seed entries_;
  Precision precision_ = static_cast<Precision>("sdcz"[pick(4)]);
  Layout layout_ = static_cast<Layout>(pick(3));
  std::string notes_;
  std::vector<Operand> operands_;
};

}  // namespace

DrawnCall draw_call(std::uint64_t seed, Index largest) { return Draw(seed, largest).call(); }

}  // namespace gabbro::testing::unit
