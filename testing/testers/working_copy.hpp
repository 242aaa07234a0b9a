/// The arrays that a routine under test overwrites.
#pragma once

#include "testing/harness/measure.hpp"
#include "testing/testers/input.hpp"

namespace gabbro::testing {

class WorkingCopy {
 public:
  WorkingCopy(Device& device, const TesterOptions& options, Memory memory)
      : device_(device),
        options_(options),
        memory_(memory),
        a_room_(memory, paging()),
        b_room_(memory, paging()) {}

  /// `problem` on a copy of `input`, with the check that the options ask for. It is valid until the next
  /// call.
  Trial make_trial(const Input& input, Problem problem);

  /// A copy of `a` that takes the place of the trial's matrix.
  View hold(const View& a);

 private:
  Paging paging() const { return options_.pageable ? Paging::pageable : Paging::pinned; }
  View allocate(Buffer& room, const View& like) const;
  Check make_check(const Input& input, const Problem& problem);

  Device& device_;
  const TesterOptions& options_;
  Memory memory_;
  Buffer a_room_;
  Buffer b_room_;
  std::vector<int> pivots_;
};

}  // namespace gabbro::testing
