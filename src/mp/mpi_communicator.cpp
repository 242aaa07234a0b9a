#include "mp/mpi_communicator.hpp"

#include <array>
#include <string>
#include <vector>

#include "core/cyclic.hpp"
#include "core/error.hpp"

namespace gabbro::distributed {
namespace {

/// MPI counts in 32 bits.
std::vector<Range> parcels(std::size_t count) {
  return pieces({0, static_cast<Index>(count)}, Index{1} << 27);
}

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  MPI_Error_string(status, words.data(), &length);
  throw Error(MAGMA_ERR_UNKNOWN, std::string("MPI: ") + words.data());
}

void take_least_in(MPI_Comm comm, std::span<Index> values) {
  check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, values.data(), narrow(std::ssize(values)), MPI_INT64_T, MPI_MIN, comm));
}

SplitComm::SplitComm(MPI_Comm parent, int color, int key) {
  check_mpi(MPI_Comm_split(parent, color, key, &comm_));
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

SplitComm::SplitComm(MPI_Comm parent) {
  check_mpi(MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm_));
}

SplitComm::~SplitComm() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&comm_);
}

int SplitComm::rank() const {
  int own = 0;
  check_mpi(MPI_Comm_rank(comm_, &own));
  return own;
}

MpiCommunicator::MpiCommunicator(MPI_Comm comm, const Grid& grid)
    : all_(comm, 0, grid.rank()),
      over_rows_(comm, grid.col, grid.row),
      over_columns_(comm, grid.row, grid.col) {}

void MpiCommunicator::exchange(std::span<const Message> sends, std::span<const Message> receives,
                               void* /*stream*/) {
  std::vector<MPI_Request> requests;
  const auto post = [&](std::span<const Message> messages, auto begin) {
    for (const auto& [peer, data, bytes] : messages) {
      for (const Range parcel : parcels(bytes)) {
        check_mpi(begin(static_cast<std::byte*>(data) + parcel.begin, narrow(parcel.size()), MPI_BYTE, peer,
                        0, all_.get(), &requests.emplace_back()));
      }
    }
  };
  post(receives, MPI_Irecv);
  post(sends, MPI_Isend);
  check_mpi(MPI_Waitall(narrow(std::ssize(requests)), requests.data(), MPI_STATUSES_IGNORE));
}

void MpiCommunicator::add_up(Over ranks, void* numbers, std::size_t count, bool single, void* /*stream*/) {
  const SplitComm& among = ranks == Over::kRows ? over_rows_ : ranks == Over::kColumns ? over_columns_ : all_;
  for (const Range parcel : parcels(count)) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, static_cast<std::byte*>(numbers) + parcel.begin * (single ? 4 : 8),
                            narrow(parcel.size()), single ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, among.get()));
  }
}

void MpiCommunicator::broadcast(std::span<std::byte> data, int root) {
  check_mpi(MPI_Bcast(data.data(), narrow(std::ssize(data)), MPI_BYTE, root, all_.get()));
}

}  // namespace gabbro::distributed
