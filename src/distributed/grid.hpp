#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/scalar.hpp"

namespace gabbro::distributed {

/// A dimension of the grid; both; or neither. The ranks *over* kRows differ only in their row.
enum class Over : std::uint8_t { kNeither, kRows, kColumns, kBoth };

/// How the ranks of a grid reach each other. They are numbered by rows, and make their calls in one order.
class Communicator {
 public:
  struct Message {
    int peer;
    void* data;
    std::size_t bytes;
  };

  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  /// If so, `exchange` and `add_up` queue their work on a CUDA stream, for data in device memory. Otherwise
  /// they take host memory, and return finished.
  [[nodiscard]] virtual bool uses_streams() const = 0;
  [[nodiscard]] const char* transport() const { return uses_streams() ? "NCCL" : "MPI"; }
  virtual void exchange(std::span<const Message> sends, std::span<const Message> receives, void* stream) = 0;
  /// Gives each of some ranks the same sums of their floats or doubles.
  virtual void add_up(Over ranks, void* numbers, std::size_t count, bool single, void* stream) = 0;

  /// These two are for host memory and the whole grid, and return finished.
  virtual void broadcast(std::span<std::byte> data, int root) = 0;
  virtual void take_least(std::span<Index> values) = 0;
};

/// One rank's view of the grid.
struct Grid {
  int rows = 1;
  int cols = 1;
  int row = 0;
  int col = 0;
  /// How the caller numbers the ranks.
  bool by_rows = true;
  int device = 0;
  Communicator* communicator = nullptr;
  /// What this rank has sent. A sum counts as a ring's: all but one rank's share of the data, twice.
  Index sent_bytes = 0;
  Index sent_messages = 0;

  [[nodiscard]] int size(Over over = Over::kBoth) const {
    return (over == Over::kRows || over == Over::kBoth ? rows : 1) *
           (over == Over::kColumns || over == Over::kBoth ? cols : 1);
  }
  [[nodiscard]] int rank() const { return row * cols + col; }
  /// LAPACK's info, from every rank's own: the first failure that any has seen, or 0.
  [[nodiscard]] Index first_failure(Index info) const {
    Index least = info == 0 ? INT64_MAX : info;
    communicator->take_least({&least, 1});
    return least == INT64_MAX ? 0 : least;
  }
  /// For one dimension or neither.
  [[nodiscard]] int coordinate(int of_rank, Over over) const {
    return over == Over::kRows ? of_rank / cols : over == Over::kColumns ? of_rank % cols : 0;
  }
};

}  // namespace gabbro::distributed
