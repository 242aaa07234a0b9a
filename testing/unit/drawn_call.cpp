// Chooses a family, and draws the calls on one matrix.

#include "draw.hpp"
#include "routes.hpp"

namespace gabbro::testing::unit {
namespace {

/// An LQ factorisation is stored as the adjoint of its adjoint's QR factorisation.
Dense adjoined_if(bool adjoined, const Dense& a) { return adjoined ? conjugate_transpose(a) : a; }

}  // namespace

DrawnCall draw_call(std::uint64_t seed, Index largest) { return Draw(seed, largest).call(); }

DrawnCall Draw::call() {
  constexpr std::array kOthers{&Draw::qr,
                               &Draw::product_with_q,
                               &Draw::explicit_q,
                               &Draw::least_squares,
                               &Draw::inverse,
                               &Draw::triangle_function,
                               &Draw::refined_solve,
                               &Draw::magma_refined_solve,
                               &Draw::batched_square,
                               &Draw::batched_square,
                               &Draw::batched_qr,
                               &Draw::batched_solve,
                               &Draw::batched_spectrum,
                               &Draw::stack_solve,
                               &Draw::stack_decomposition};
  DrawnCall drawn = pick(3) == 0 ? route() : (this->*kOthers.at(pick(kOthers.size())))();
  drawn.label =
      text(static_cast<char>(precision_), drawn.label, notes_, " layout=", static_cast<int>(layout_));
  if (!drawn.require_unchanged) {
    drawn.require_unchanged = [checks = unchanged_] {
      for (const auto& check : checks) check();
    };
  }
  return drawn;
}

DrawnCall Draw::route() {
  const Route& chosen = all_routes()[pick(std::ssize(all_routes()))];
  const Index n = size();
  const Index m = chosen.task == Task::kFactor && chosen.method != Method::kCholesky ? size() : n;
  const Dense a = chosen.method == Method::kCholesky ? positive_definite(n)
                  : chosen.method == Method::kLu     ? general(m, n)
                                                     : dominant(m, n);
  const auto call = std::make_shared<Call>(chosen, precision_, a, matrix({"rands"}, m, size()), layout_);
  return {chosen.name, [=] { return call->run(); }, [=] { call->require_results(); },
          [=] { call->require_unchanged(); }, chosen.takes_parts()};
}

DrawnCall Draw::qr() {
  const auto m = static_cast<int>(size());
  const auto n = static_cast<int>(size());
  const Index form = pick(5);
  const bool is_lq = form >= 3;
  const Dense a = any_rank(m, n);
  const Operand A = hold(a, form % 4 == 0 ? Place::kDevice : Place::kHost);
  const Operand tau = hold(Dense(std::min(m, n), 1), Place::kHost);
  const auto run = [=, precision = precision_] {
    const int length = is_lq ? m : n;
    Dense work(length, 1);
    int info = 0;
    const auto with_work = [&](auto... routines) {
      return call_for(precision, routines..., m, n, A->data(), A->ld(), tau->data(), AnyPointer{work.data()},
                      length, &info);
    };
    return form == 0   ? call_for(precision, GABBRO_SDCZ(magma_, geqrf2_gpu), m, n, A->data(), A->ld(),
                                  tau->data(), &info)
           : form == 1 ? with_work(GABBRO_SDCZ(magma_, geqrf))
           : form == 2 ? with_work(GABBRO_SDCZ(magma_, geqrf_m), 3)
           : form == 3 ? with_work(GABBRO_SDCZ(magma_, gelqf))
                       : with_work(GABBRO_SDCZ(magma_, gelqf_gpu));
  };
  return {std::array{"geqrf2_gpu", "geqrf", "geqrf_m", "gelqf", "gelqf_gpu"}.at(form), run,
          [=, judge = judge()] {
            judge.require_qr(adjoined_if(is_lq, a), {adjoined_if(is_lq, A->read()), tau->read()}, n);
          }};
}

DrawnCall Draw::product_with_q() {
  const auto m = static_cast<int>(size());
  const auto n = static_cast<int>(size());
  const bool from_left = pick(2) == 0;
  const bool adjoined = pick(2) == 0;
  const Index form = pick(3);
  const bool is_lq = form == 2;
  const Place place = form == 0 ? Place::kDevice : Place::kHost;
  const int order = from_left ? m : n;
  const auto k = static_cast<int>(1 + pick(order));
  const Reflectors given = reflectors(order, k);
  const Dense c = matrix({"rands"}, m, n);
  const Operand A = hold(adjoined_if(is_lq, given.packed), place);
  const Operand tau = hold(given.tau, Place::kHost);
  const Operand C = hold(c, place);
  const auto run = [=, precision = precision_, trans = transposition(adjoined)] {
    Dense work(m + n, 1);
    int info = 0;
    const auto multiply = [&](auto in_s, auto in_d, auto in_c, auto in_z, auto... rest) {
      return call_for(precision, in_s, in_d, in_c, in_z, from_left ? MagmaLeft : MagmaRight, trans, m, n, k,
                      A->data(), A->ld(), tau->data(), C->data(), C->ld(), AnyPointer{work.data()}, m + n,
                      rest..., &info);
    };
    return form == 0   ? multiply(GABBRO_ORTHOGONAL(mqr_gpu), AnyPointer{}, 1)
           : form == 1 ? multiply(GABBRO_ORTHOGONAL(mqr))
                       : multiply(GABBRO_ORTHOGONAL(mlq));
  };
  return {
      text(std::array{"unmqr_gpu", "unmqr", "unmlq"}.at(form), " left=", from_left, " adjoint=", adjoined),
      run, [=, judge = judge()] {
        const Dense q = adjoined_if(adjoined != is_lq, lapack_q(given, order));
        judge.require_near(C->read(), from_left ? q * c : c * q, 30 + 2 * Index{k});
      }};
}

DrawnCall Draw::explicit_q() {
  const auto m = static_cast<int>(size());
  const auto n = static_cast<int>(1 + pick(m));
  const auto k = static_cast<int>(1 + pick(n));
  const Index form = pick(3);
  const bool is_lq = form == 2;
  Reflectors given = reflectors(m, n);
  given.tau = leading_block(given.tau, k, 1);
  const Operand A = hold(adjoined_if(is_lq, given.packed), form == 0 ? Place::kDevice : Place::kHost);
  const Operand tau = hold(given.tau, Place::kHost);
  const auto run = [=, precision = precision_] {
    Dense work(m, 1);
    int info = 0;
    return form == 0 ? call_for(precision, GABBRO_ORTHOGONAL(gqr_gpu), m, n, k, A->data(), A->ld(),
                                tau->data(), AnyPointer{}, 1, &info)
           : form == 1
               ? call_for(precision, GABBRO_ORTHOGONAL(gqr2), m, n, k, A->data(), A->ld(), tau->data(), &info)
               : call_for(precision, GABBRO_ORTHOGONAL(glq), n, m, k, A->data(), A->ld(), tau->data(),
                          AnyPointer{work.data()}, m, &info);
  };
  return {text(std::array{"ungqr_gpu", "ungqr2", "unglq"}.at(form), " k=", k), run, [=, judge = judge()] {
            judge.require_near(adjoined_if(is_lq, A->read()), lapack_q(given, n), 30 + 2 * Index{k});
          }};
}

DrawnCall Draw::least_squares() {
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
  return {text(place == Place::kHost ? "gels" : "gels_gpu", " adjoint=", adjoined), run,
          [=, judge = judge()] { judge.require_least_squares(a, adjoined, b, B->read()); }};
}

DrawnCall Draw::inverse() {
  const auto n = static_cast<int>(size());
  const Part part = any_part();
  const Place place = part == Part::kAll ? Place::kDevice : any_place();
  const Dense a =
      part == Part::kAll ? well_conditioned(n, n) : matrix({"poev_geo", "poev_arith"}, n, n, true);
  const Reference factors =
      part == Part::kAll ? lapack_lu(precision_, a) : lapack_cholesky(precision_, a, part);
  const Operand A = hold(factors.packed, place, part);
  const auto run = [=, precision = precision_, pivots = factors.pivots]() mutable {
    const magma_uplo_t uplo = uplo_of(part);
    int info = 0;
    return part == Part::kAll ? call_for(precision, GABBRO_SDCZ(magma_, getri_gpu), n, A->data(), A->ld(),
                                         pivots.data(), AnyPointer{}, INT_MAX, &info)
           : place == Place::kHost
               ? call_for(precision, GABBRO_SDCZ(magma_, potri), uplo, n, A->data(), A->ld(), &info)
               : call_for(precision, GABBRO_SDCZ(magma_, potri_gpu), uplo, n, A->data(), A->ld(), &info);
  };
  return {text("inverse part=", static_cast<int>(part), " place=", static_cast<int>(place)), run,
          [=, judge = judge()] { judge.require_inverse(a, A->read(), part); }};
}

DrawnCall Draw::triangle_function() {
  const auto n = static_cast<int>(size());
  const Part part = any_triangle();
  const Index form = pick(4);
  const Dense t = lapack_cholesky(precision_, matrix({"poev_geo", "poev_arith"}, n, n, true), part).packed;
  const Operand A = hold(t, form % 2 == 0 ? Place::kDevice : Place::kHost, part);
  const auto run = [=, precision = precision_, uplo = uplo_of(part)] {
    int info = 0;
    const auto apply = [&](auto... leading) {
      return call_for(precision, leading..., n, A->data(), A->ld(), &info);
    };
    return form == 0   ? apply(GABBRO_SDCZ(magma_, trtri_gpu), uplo, MagmaNonUnit)
           : form == 1 ? apply(GABBRO_SDCZ(magma_, trtri), uplo, MagmaNonUnit)
           : form == 2 ? apply(GABBRO_SDCZ(magma_, lauum_gpu), uplo)
                       : apply(GABBRO_SDCZ(magma_, lauum), uplo);
  };
  return {
      text(std::array{"trtri_gpu", "trtri", "lauum_gpu", "lauum"}.at(form), " part=", static_cast<int>(part)),
      run, [=, judge = judge()] {
        if (form < 2) return judge.require_inverse(t, A->read(), part);
        const Dense upper = adjoined_if(part == Part::kLower, t);
        judge.require_near(A->read(), only(part, upper * conjugate_transpose(upper)), 30 + Index{n});
      }};
}

DrawnCall Draw::refined_solve() {
  precision_ = is_complex(precision_) ? Precision::z : Precision::d;
  const auto n = static_cast<int>(size());
  const auto nrhs = static_cast<int>(1 + pick(3));
  const Part part = any_part();
  const Dense a = part == Part::kAll ? general(n, n) : positive_definite(n);
  const Dense b = matrix({"rands"}, n, nrhs);
  const Operand A = hold(a, any_place(), part);
  const Operand B = hold(b, any_place());
  const Operand X = hold(Dense(n, nrhs), any_place());
  const auto run = [=, precision = precision_] {
    return call_for(precision, gabbro_dsolve, gabbro_dsolve, gabbro_zsolve, gabbro_zsolve, uplo_of(part), n,
                    nrhs, A->data(), A->ld(), B->data(), B->ld(), X->data(), X->ld(), nullptr);
  };
  return {text("solve part=", static_cast<int>(part)), run, [=, judge = judge()] {
            A->require_unchanged();
            B->require_unchanged();
            judge.require_solution(a, b, X->read());
          }};
}

DrawnCall Draw::magma_refined_solve() {
  const Index form = pick(5);
  precision_ = is_complex(precision_) && form < 2 ? Precision::z : Precision::d;
  const auto n = static_cast<int>(size());
  const auto nrhs = static_cast<int>(1 + pick(3));
  const Part part = form == 1 || form == 4 ? any_triangle() : Part::kAll;
  const bool transposes = part == Part::kAll && pick(2) == 0;
  const Dense a = part == Part::kAll ? general(n, n) : positive_definite(n);
  const Dense b = matrix({"rands"}, n, nrhs);
  const Operand A = hold(a, Place::kDevice, part);
  const Operand B = hold(b, Place::kDevice);
  const Operand X = hold(Dense(n, nrhs), Place::kDevice);
  const auto iterations = std::make_shared<int>();
  const auto run = [=, is_real = precision_ == Precision::d] {
    Pivots pivots(n);
    int info = 0;
    const auto general = [&](auto routine) {
      return routine(transposes ? MagmaTrans : MagmaNoTrans, n, nrhs, A->data(), A->ld(), pivots.data(),
                     nullptr, B->data(), B->ld(), X->data(), X->ld(), nullptr, nullptr, iterations.get(),
                     &info);
    };
    const auto definite = [&](auto routine, auto... work) {
      return routine(uplo_of(part), n, nrhs, A->data(), A->ld(), B->data(), B->ld(), X->data(), X->ld(),
                     work..., iterations.get(), &info);
    };
    if (form == 0) return is_real ? general(magma_dsgesv_gpu) : general(magma_zcgesv_gpu);
    if (form == 1)
      return is_real ? definite(magma_dsposv_gpu, nullptr, nullptr)
                     : definite(magma_zcposv_gpu, nullptr, nullptr);
    return form == 4 ? definite(magma_dshposv_gpu)
                     : general(form == 2 ? magma_dsgesv_iteref_gpu : magma_dhgesv_iteref_gpu);
  };
  return {text(" mixed ", std::array{"gesv", "posv", "sgesv_iteref", "hgesv_iteref", "shposv"}.at(form),
               " part=", static_cast<int>(part), " transposed=", transposes),
          run, [=, judge = judge()] {
            if (*iterations >= 0) A->require_unchanged();
            B->require_unchanged();
            judge.require_solution(transposes ? transpose(a) : a, b, X->read());
          }};
}

}  // namespace gabbro::testing::unit
