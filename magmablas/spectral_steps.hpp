#pragma once

// What a team does with one member, on either back end: it loads the member into a room of its own, calls the
// in-kernel solver, and stores the results. A team that only keeps step with others stores nothing.

#include <bit>

#include "gabbro/device/eigen.h"
#include "gabbro/device/svd.h"
#include "magmablas/batched_spectra.hpp"

namespace gabbro {

/// Where the parts of a room start. The first is the matrix.
struct RoomLayout {
  int ld, second_matrix, work, values, end;

  template <class T>
  static RoomLayout of(int ld, int cols, int second_entries, int work_entries, int value_count) {
    const int first_entries = ld * cols;
    const int work = first_entries + second_entries;
    const int values = work + work_entries;
    return {ld, first_entries, work, values, values + device::entries_for_reals<T>(value_count)};
  }
};

/// An odd leading dimension spreads both a row and a column over the banks.
GABBRO_INLINE int room_ld(int rows) { return rows | 1; }

template <class T>
GABBRO_INLINE device::Matrix<T> in_room(T* place, int rows, int cols) {
  return device::column_major(place, rows, cols, room_ld(rows));
}

template <class T>
GABBRO_INLINE device::Matrix<T> in_batch(const Batch<T>& batch, int member) {
  return device::column_major(batch.count == 0 ? nullptr : batch.data[member], batch.rows.largest,
                              batch.cols.largest, batch.ld.largest);
}

template <class Team, class Problems, class R>
GABBRO_INLINE void store_values(Team team, const Problems& problems, int member, const R* values, int count,
                                int info) {
  R* const stored = problems.values[member];
  GABBRO_KEEP_ROLLED
  for (int k = team.rank(); k < count; k += team.size()) stored[k] = values[k];
  if (team.rank() == 0) problems.info[member] = info;
}

template <class T>
RoomLayout room_layout(const EigenBatch<T>& problems, int /*threads*/ = 1) {
  const int n = problems.A.rows.largest;
  const int square = room_ld(n) * n;
  return RoomLayout::of<T>(room_ld(n), n, problems.type == 0 ? 0 : square, device::heev_workspace<T>(n), n);
}

template <class Team, class T>
GABBRO_INLINE void solve_member(Team team, const EigenBatch<T>& problems, int member, bool stores, T* room,
                                RoomLayout layout) {
  using Half = device::Triangular<device::Matrix<T>>;
  const int n = problems.A.rows.largest;
  const Half A{in_room(room, n, n), problems.is_lower};
  const Half B{in_room(room + layout.second_matrix, n, n), problems.is_lower};
  auto* const values = reinterpret_cast<device::RealPart<T>*>(room + layout.values);
  const auto job = problems.has_vectors ? device::Vectors::kOverwrite : device::Vectors::kNone;

  copy(team, Half{in_batch(problems.A, member), A.is_lower}, A.matrix);
  if (problems.type != 0) copy(team, Half{in_batch(problems.B, member), B.is_lower}, B.matrix);
  const int info =
      device::detail::solve_eigenproblem(team, problems.type, job, A, B, values, room + layout.work);
  if (problems.has_vectors) copy(team, in_room(room, n, stores ? n : 0), in_batch(problems.A, member));
  if (problems.type != 0)
    copy(team, Half{B.matrix.block(0, 0, n, stores ? n : 0), B.is_lower}, in_batch(problems.B, member));
  if (stores) store_values(team, problems, member, values, n, info);
}

/// The room has a wide problem's transpose, which is tall. Its left vectors take the matrix's place, and so
/// do the right ones if they are alone.
struct TallForm {
  bool is_transposed;
  int rows, cols;
  int left_vectors, right_vectors;

  template <class T>
  GABBRO_INLINE static TallForm of(const SvdBatch<T>& problems) {
    const int m = problems.A.rows.largest;
    const int n = problems.A.cols.largest;
    const int left = problems.U.cols.largest;
    const int right = problems.VT.rows.largest;
    return m < n ? TallForm{true, n, m, right, left} : TallForm{false, m, n, left, right};
  }
};

template <class T>
RoomLayout room_layout(const SvdBatch<T>& problems, int /*threads*/ = 1) {
  const auto [is_transposed, m, n, left, right] = TallForm::of(problems);
  return RoomLayout::of<T>(room_ld(m), device::larger(n, left), left == 0 ? 0 : room_ld(n) * right,
                           device::gesvd_workspace<T>(m, n), n);
}

template <class Team, class T>
GABBRO_INLINE void solve_member(Team team, const SvdBatch<T>& problems, int member, bool stores, T* room,
                                RoomLayout layout) {
  using device::detail::either;
  const auto [is_transposed, m, n, left, right] = TallForm::of(problems);
  const auto A = in_room(room, m, n);
  const auto U = in_room(room, m, left);
  const auto VT =
      either(left == 0, A.block(0, 0, right, n), transposed(in_room(room + layout.second_matrix, n, right)));
  auto* const values = reinterpret_cast<device::RealPart<T>*>(room + layout.values);

  copy(team, in_batch(problems.A, member), either(is_transposed, transposed(A), A));
  const int info = device::detail::decompose_tall(team, A, values, U, VT, room + layout.work);
  GABBRO_KEEP_ROLLED
  for (int side = 0; side < 2; ++side) {
    const auto found = either(is_transposed, transposed(either(side == 0, VT, U)), either(side == 0, U, VT));
    const auto place = side == 0 ? in_batch(problems.U, member) : in_batch(problems.VT, member);
    copy(team, found.block(0, 0, found.rows, stores ? found.cols : 0), place);
  }
  if (stores) store_values(team, problems, member, values, n, info);
}

/// Members so far from square that it pays to factor them first and decompose R (Chan, 1982). The sweeps then
/// rotate only n rows.
template <class T>
struct SlenderSvdBatch : SvdBatch<T> {
  /// Up to so many rows, a second warp slows the sweeps by more than it gains in the factorisation.
  static constexpr int kRowsOfOneWarp = sizeof(T) == sizeof(float) ? 256 : 0;

  static bool suits(const SvdBatch<T>& problems) {
    const TallForm form = TallForm::of(problems);
    return form.rows >= std::max(64, 6 * form.cols) && form.left_vectors <= form.cols;
  }
};

/// For a team of so many threads.
template <class T>
RoomLayout room_layout(const SlenderSvdBatch<T>& problems, int threads = 1) {
  const auto [is_transposed, m, n, left, right] = TallForm::of(problems);
  // Several neighbouring lanes share each column, so the columns start that many banks apart.
  constexpr int kBanks = 128 / sizeof(T);
  const int sharing = threads / static_cast<int>(std::bit_ceil(static_cast<unsigned>(n)));
  const bool is_shared = threads >= device::kWarpSize && sharing > 1 && sharing < kBanks;
  return RoomLayout::of<T>(is_shared ? round_up(m - sharing, kBanks) + sharing : room_ld(m), n,
                           room_ld(n) * (n + right), device::gesvd_workspace<T>(n, n), std::max(n, threads));
}

/// Moves the R of a slender A = Q * R to its own place, and leaves the first `vectors` columns of Q in A.
template <class Team, class View, class T>
GABBRO_INLINE void split_into_q_and_r(Team team, View A, device::Matrix<T> R, int vectors, T* tau) {
  device::geqrf(team, A, tau);
  device::for_each_entry(team, R.rows, R.cols,
                         [&](int i, int j) { R.set(i, j, i <= j ? A.get(i, j) : device::Number<T>{}); });
  device::ungqr(team, A.block(0, 0, A.rows, vectors), tau, vectors);
}

/// The same, in a warp's registers where they pay.
template <class Team, class T>
GABBRO_INLINE void factor_slender(Team team, device::Matrix<T> A, device::Matrix<T> R, int vectors, T* tau) {
#ifdef __CUDA_ARCH__
  constexpr int kRows = SlenderSvdBatch<T>::kRowsOfOneWarp;
  if constexpr (kRows > 0) {
    if (team.size() == device::kWarpSize && A.rows > kRows / 2 && A.rows <= kRows) {
      return split_into_q_and_r(device::Warp{}, A.block(0, 0, device::AtMost<kRows>{A.rows}, A.cols), R,
                                vectors, tau);
    }
  }
#endif
  split_into_q_and_r(team, A, R, vectors, tau);
}

template <class Team, class T>
GABBRO_INLINE void solve_member(Team team, const SlenderSvdBatch<T>& problems, int member, bool stores,
                                T* room, RoomLayout layout) {
  using device::detail::either;
  using Value = device::Number<T>;
  const TallForm form = TallForm::of(problems);
  const int n = form.cols;
  const auto A = device::column_major(room, form.rows, n, layout.ld);
  const auto R = in_room(room + layout.second_matrix, n, n);
  const auto VT = transposed(in_room(room + layout.second_matrix + room_ld(n) * n, n, form.right_vectors));
  auto* const values = reinterpret_cast<device::RealPart<T>*>(room + layout.values);
  T* const work = room + layout.work;

  copy(team, in_batch(problems.A, member), either(form.is_transposed, transposed(A), A));
  const auto scale = device::detail::scale_to_unit(team, A, values);
  factor_slender(team, A, R, form.left_vectors, work);
  const int info =
      device::detail::decompose_tall(team, R, values, R.block(0, 0, n, form.left_vectors), VT, work);
  device::detail::scale_back(team, scale, values, n);

  const auto U_place = in_batch(problems.U, member);
  const auto VT_place = in_batch(problems.VT, member);
  const auto left_place = either(form.is_transposed, transposed(VT_place), U_place);
  // Four columns of Q * U at a time, so that each load of Q serves them all.
  constexpr int kTogether = 4;
  GABBRO_KEEP_ROLLED
  for (int i = team.rank(); i < (stores ? form.rows : 0); i += team.size()) {
    GABBRO_KEEP_ROLLED
    for (int first = 0; first < form.left_vectors; first += kTogether) {
      Value sums[kTogether] = {};
      for (int k = 0; k < n; ++k) {
        const Value entry = A.get(i, k);
        GABBRO_UNROLL
        for (int c = 0; c < kTogether; ++c)
          sums[c] = device::multiply_add(entry, R.get(k, device::smaller(first + c, n - 1)), sums[c]);
      }
      GABBRO_UNROLL
      for (int c = 0; c < kTogether; ++c) {
        if (first + c < n) left_place.set(i, first + c, sums[c]);
      }
    }
  }
  copy(team, VT.block(0, 0, VT.rows, stores ? n : 0),
       either(form.is_transposed, transposed(U_place), VT_place));
  if (stores) store_values(team, problems, member, values, n, info);
}

}  // namespace gabbro
