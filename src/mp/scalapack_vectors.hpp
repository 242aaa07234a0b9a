#pragma once

#include <mpi.h>

#include <vector>

#include "distributed/matrix.hpp"
#include "mp/scalapack_roles.hpp"

namespace gabbro::distributed {

/// ScaLAPACK ties its pivots and scalars to A's rows or columns; the core takes them whole on every rank.
class TiedVectors {
 public:
  /// Points `call` at whole vectors, and fills those that are inputs. Every rank of `comm` calls it.
  TiedVectors(const Roles& given, Call& call, MPI_Comm comm);

  /// Gives this rank its part of the vectors that are results.
  void tie() const;

 private:
  void each_tied(Over over, const auto& visit) const;

  const Roles& given_;
  const Call& call_;
  std::vector<Index> pivots_;
  std::vector<std::byte> tau_;
  std::vector<std::byte> d_;
  std::vector<std::byte> e_;
};

}  // namespace gabbro::distributed
