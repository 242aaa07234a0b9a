#pragma once

#include "scalar.h"

namespace gabbro::device::detail {

/// Calls use(k, load(k)) for each k in turn. A compiler cannot move a load ahead of a store that might alias
/// it, so this does, to have four in flight.
template <class Load, class Use>
GABBRO_INLINE void load_ahead(int begin, int end, Load load, Use use) {
  int k = begin;
  GABBRO_KEEP_ROLLED
  for (; k + 4 <= end; k += 4) {
    const decltype(load(k)) loaded[] = {load(k), load(k + 1), load(k + 2), load(k + 3)};
    GABBRO_UNROLL
    for (int step = 0; step < 4; ++step) use(k + step, loaded[step]);
  }
  GABBRO_KEEP_ROLLED
  for (; k < end; ++k) use(k, load(k));
}

}  // namespace gabbro::device::detail
