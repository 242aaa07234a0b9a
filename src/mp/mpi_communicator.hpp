#pragma once

#include <mpi.h>

#include "distributed/grid.hpp"

namespace gabbro::distributed {

/// Throws an Error with MPI's own words for a failure.
void check_mpi(int status);

void take_least_in(MPI_Comm comm, std::span<Index> values);

/// A part of a communicator, whose failures return instead of ending the program.
class SplitComm {
 public:
  SplitComm(MPI_Comm parent, int color, int key);
  /// The ranks on this machine.
  explicit SplitComm(MPI_Comm parent);
  SplitComm(const SplitComm&) = delete;
  SplitComm& operator=(const SplitComm&) = delete;
  ~SplitComm();

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  [[nodiscard]] int rank() const;

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// Everything through host memory, so it serves any MPI and ranks that share a GPU.
class MpiCommunicator : public Communicator {
 public:
  /// Every rank of `comm` makes one, for its place in the grid.
  MpiCommunicator(MPI_Comm comm, const Grid& grid);

  [[nodiscard]] bool uses_streams() const override { return false; }
  void exchange(std::span<const Message> sends, std::span<const Message> receives, void* stream) override;
  void add_up(Over ranks, void* numbers, std::size_t count, bool single, void* stream) override;
  void broadcast(std::span<std::byte> data, int root) override;
  void take_least(std::span<Index> values) override { take_least_in(all_.get(), values); }

 private:
  SplitComm all_;
  SplitComm over_rows_;
  SplitComm over_columns_;
};

}  // namespace gabbro::distributed
