#include "mp/scalapack_vectors.hpp"

#include <cstring>

#include "core/error.hpp"
#include "mp/mpi_communicator.hpp"

namespace gabbro::distributed {

/// Calls visit(k, place, has_diagonal) for each of A's rows or columns k that this rank has. ScaLAPACK
/// keeps their pivots and scalars at those places.
void TiedVectors::each_tied(Over over, const auto& visit) const {
  const Descriptor& A = given_.descriptor('A');
  const Holding rows = Axis::dealt(*call_.grid, Over::kRows, A.rows, A.row_block, A.first_row).held;
  const Holding cols = Axis::dealt(*call_.grid, Over::kColumns, A.cols, A.col_block, A.first_col).held;
  for (Index k = 0, steps = given_.steps(); k < steps; ++k) {
    const Index row = call_.A.row - 1 + k;
    const Index col = call_.A.col - 1 + k;
    if (over == Over::kRows ? rows.holds(row) : cols.holds(col))
      visit(k, over == Over::kRows ? rows.below(row) : cols.below(col), rows.holds(row) && cols.holds(col));
  }
}

TiedVectors::TiedVectors(const Roles& given, Call& call, MPI_Comm comm) : given_(given), call_(call) {
  const auto count = static_cast<std::size_t>(given_.steps());
  pivots_.resize(given_.has('p') ? count : 0);
  for (auto [role, whole] : {std::pair{'T', &tau_}, {'d', &d_}, {'e', &e_}})
    whole->resize(given_.has(role) ? count * given_.scalar_bytes() : 0);
  call.ipiv = pivots_.data();
  call.tau = tau_.data();
  call.d = d_.data();
  call.e = e_.data();

  const auto join = [&](std::span<std::byte> bytes) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, bytes.data(), narrow(std::ssize(bytes)), MPI_BYTE, MPI_BOR, comm));
  };
  if (given_.is(Routine::kGetrs)) {
    each_tied(Over::kRows, [&](Index k, Index place, bool has_diagonal) {
      if (has_diagonal) pivots_[k] = given_.get<int>('p')[place] - (call_.A.row - 1);
    });
    join(std::as_writable_bytes(std::span(pivots_)));
  } else if (given_.is(Routine::kUnmqr)) {
    const Index bytes = given_.scalar_bytes();
    each_tied(Over::kColumns, [&](Index k, Index place, bool has_diagonal) {
      if (has_diagonal) std::memcpy(&tau_[k * bytes], given_.get<std::byte>('T') + place * bytes, bytes);
    });
    join(tau_);
  }
}

void TiedVectors::tie() const {
  const Index steps = given_.steps();
  if (given_.is(Routine::kGetrf) || given_.is(Routine::kGesv)) {
    each_tied(Over::kRows, [&](Index k, Index place, bool) {
      given_.get<int>('p')[place] = static_cast<int>(pivots_[k] + call_.A.row - 1);
    });
  }
  const auto store = [&](char role, const std::vector<std::byte>& whole, Index bytes, Range columns) {
    each_tied(Over::kColumns, [&](Index k, Index place, bool) {
      if (k >= columns.begin && k < columns.end)
        std::memcpy(given_.get<std::byte>(role) + place * bytes, &whole[(k - columns.begin) * bytes], bytes);
    });
  };
  if (given_.is(Routine::kGeqrf)) store('T', tau_, given_.scalar_bytes(), {0, steps});
  if (!given_.is(Routine::kHetrd)) return;
  // Each goes with the column that holds its reflector.
  const Range reflected = call_.uplo == MagmaUpper ? Range{1, steps} : Range{0, steps - 1};
  store('d', d_, given_.real_bytes(), {0, steps});
  store('e', e_, given_.real_bytes(), reflected);
  store('T', tau_, given_.scalar_bytes(), reflected);
}

}  // namespace gabbro::distributed
