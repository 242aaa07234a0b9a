#pragma once

// What the families of drawn calls share: their random choices, their operands and their checks.

#include <climits>
#include <memory>

#include "batched_fixture.hpp"
#include "drawn_call.hpp"
#include "qr_checks.hpp"
#include "testing/spectra/errors.hpp"

namespace gabbro::testing::unit {

inline magma_uplo_t uplo_of(Part part) {
  return part == Part::kAll ? MagmaFull : part == Part::kLower ? MagmaLower : MagmaUpper;
}

/// Checks one matrix's results, whichever routine gave them. No drawn spectrum spans more than 100.
struct Judge {
  Precision precision;

  /// Within so many roundoffs of the expected matrix's norm.
  void require_near(const Dense& actual, const Dense& expected, Index roundoffs) const;
  void require_solution(const Dense& a, const Dense& b, const Dense& x) const;
  void require_inverse(const Dense& a, const Dense& found, Part part = Part::kAll) const;
  /// The error grows with the number of `terms` that are rounded one after another.
  void require_qr(const Dense& a, const Dense& q, const Dense& r, Index terms) const;
  void require_qr(const Dense& a, const Reflectors& found, Index terms) const;
  /// `b` and `x` have max(m, n) rows.
  void require_least_squares(const Dense& a, bool adjoined, const Dense& b, const Dense& x) const;
  /// The eigenvalues or singular values are a column.
  void require_spectrum(const spectra::Job& job, const Dense& a, const Dense& b, const Dense& values,
                        const Dense& left, const Dense& right) const;
};

class Draw {
 public:
  Draw(std::uint64_t seed, Index largest)
      : random_(seed), largest_(largest), entries_{(2 * random_() + 1) >> 16 | 1} {}

  DrawnCall call();

 private:
  using Operand = std::shared_ptr<GuardedMatrix>;
  using Members = std::vector<Dense>;
  struct Stack;

  DrawnCall route();
  DrawnCall qr();
  DrawnCall product_with_q();
  DrawnCall explicit_q();
  DrawnCall least_squares();
  DrawnCall inverse();
  DrawnCall triangle_function();
  DrawnCall refined_solve();
  DrawnCall magma_refined_solve();
  DrawnCall batched_square();
  DrawnCall batched_qr();
  DrawnCall batched_solve();
  DrawnCall batched_spectrum();
  DrawnCall stack_solve();
  DrawnCall stack_decomposition();

  Index pick(Index count) { return static_cast<Index>(random_() % static_cast<std::uint64_t>(count)); }
  Index size(Index most = INT_MAX) { return 1 + pick(std::min(pick(6) == 0 ? 4 : most, largest_)); }
  Place any_place() { return pick(2) == 0 ? Place::kHost : Place::kDevice; }
  Part any_triangle() { return pick(2) == 0 ? Part::kLower : Part::kUpper; }
  Part any_part() { return pick(3) == 0 ? Part::kAll : any_triangle(); }

  Dense matrix(std::initializer_list<const char*> kinds, Index rows, Index cols, bool hermitian = false);
  Dense general(Index rows, Index cols);
  Dense any_rank(Index rows, Index cols);
  Dense well_conditioned(Index rows, Index cols);
  Dense dominant(Index rows, Index cols);
  Dense positive_definite(Index order);
  Reflectors reflectors(Index rows, Index cols);
  spectra::Job spectral_job(spectra::Routine routine);
  Dense matrix_for(const spectra::Job& job);

  /// A failed call must leave these as they were.
  Operand hold(const Dense& values, Place place, Part part = Part::kAll);
  std::shared_ptr<GuardedBatch> hold(const Members& members, Precision precision, Part part = Part::kAll);
  std::shared_ptr<Stack> stack(const Members& members);

  /// For `count` packed results, which a failed call may spoil.
  Operand room(Precision precision, Index rows, Index cols, Index count);

  [[nodiscard]] Judge judge() const { return {precision_}; }
  [[nodiscard]] magma_trans_t transposition(bool adjoined) const {
    return !adjoined ? MagmaNoTrans : is_complex(precision_) ? MagmaConjTrans : MagmaTrans;
  }

  std::mt19937_64 random_;
  Index largest_;
  Seed entries_;
  Precision precision_ = static_cast<Precision>("sdcz"[pick(4)]);
  Layout layout_ = static_cast<Layout>(pick(3));
  std::string notes_;
  std::vector<std::function<void()>> unchanged_;
};

}  // namespace gabbro::testing::unit
