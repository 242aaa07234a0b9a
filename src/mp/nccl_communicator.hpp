#pragma once

#include <memory>

#include "mp/mpi_communicator.hpp"

namespace gabbro::distributed {

/// Whether no two ranks of `comm` have the same GPU current. All of them call it.
bool gpus_are_distinct(MPI_Comm comm);

/// Matrices go between the current GPUs on the queues' streams, and the rest through MPI. Every rank of
/// `comm` calls it.
std::unique_ptr<Communicator> make_nccl_communicator(MPI_Comm comm, const Grid& grid);

}  // namespace gabbro::distributed
