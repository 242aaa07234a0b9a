#include <random>
#include <sstream>

#include "testing/distributed/trial.hpp"
#include "testing/harness/arguments.hpp"

namespace gabbro::testing {

GridCase GridCase::drawn(std::uint64_t seed, gabbro_mp_grid_t grid, Index largest) {
  const gabbro_mp_grid_info_t shape = gabbro_mp_grid_info(grid);
  std::mt19937_64 random(seed);
  const auto below = [&](Index end) {
    return static_cast<Index>(random() % static_cast<std::uint64_t>(end));
  };
  const auto size = [&] { return below(below(5) == 0 ? 4 : largest + 1); };
  const auto placement = [&] {
    const auto block = [&] { return 1 + below(below(4) == 0 ? largest : largest / 6 + 1); };
    const bool is_plain = below(3) == 0;
    Placement place{block(),
                    block(),
                    static_cast<int>(below(shape.rows)),
                    static_cast<int>(below(shape.cols)),
                    below(9),
                    below(9),
                    below(3),
                    below(4) == 0 ? Memory::host : Memory::device};
    if (is_plain) place = {place.row_block, place.row_block};
    return place;
  };
  const std::vector<std::string> routines = split(kGridRoutines, ' ');
  GridCase which{routines[seed % routines.size()],
                 static_cast<Precision>("sdcz"[seed / routines.size() % 4]),
                 size(),
                 size(),
                 size(),
                 "LU"[below(2)],
                 "NTC"[below(3)],
                 "LR"[below(2)],
                 placement(),
                 placement(),
                 placement(),
                 seed};
  if (which.routine == "mixed") which.precision = is_complex(which.precision) ? Precision::z : Precision::d;
  if (which.routine == "unmqr") which.k = std::min(which.k, which.side == 'L' ? which.m : which.n);
  if (which.trans == 'T' && which.routine != "getrs") which.trans = 'C';
  return which;
}

std::string GridCase::describe() const {
  std::ostringstream text;
  text << static_cast<char>(precision) << routine << " m=" << m << " n=" << n << " k=" << k
       << " uplo=" << uplo << " trans=" << trans << " side=" << side << " seed=" << seed;
  for (const auto& [name, place] : {std::pair{'A', A}, {'B', B}}) {
    text << ' ' << name << ": blocks " << place.row_block << 'x' << place.col_block << " from rank ("
         << place.first_row << ',' << place.first_col << ") at (" << place.top << ',' << place.left << ')'
         << (place.memory == Memory::host ? " on the host" : "");
  }
  return text.str();
}

}  // namespace gabbro::testing
