#pragma once

#include <algorithm>

#include "mp/scalapack.hpp"

namespace gabbro::distributed {

struct Descriptor {
  int type, context, rows, cols, row_block, col_block, first_row, first_col, ld;
};

/// A call's arguments, by their letters in its symbol's signature.
struct Roles {
  const ScalapackSymbol& symbol;
  const ScalapackArguments& arguments;

  [[nodiscard]] bool has(char role) const { return symbol.signature.contains(role); }
  template <class T>
  [[nodiscard]] T* get(char role, std::size_t after = 0) const {
    return static_cast<T*>(arguments.at(symbol.signature.find(role) + after));
  }
  [[nodiscard]] const Descriptor& descriptor(char role) const { return *get<Descriptor>(role, 3); }
  [[nodiscard]] bool is_query() const { return has('w') && *get<int>('w') == -1; }
  [[nodiscard]] bool is(Routine routine) const { return symbol.routine == routine; }

  /// 0 if the routine has none.
  [[nodiscard]] int size(char role) const { return has(role) ? *get<int>(role) : 0; }
  /// The length of A's diagonal.
  [[nodiscard]] Index steps() const {
    return is(Routine::kUnmqr) ? size('k') : has('m') ? std::min(size('m'), size('n')) : size('n');
  }

  [[nodiscard]] bool is_single() const { return symbol.name[1] == 's' || symbol.name[1] == 'c'; }
  [[nodiscard]] Index real_bytes() const { return is_single() ? 4 : 8; }
  [[nodiscard]] Index scalar_bytes() const {
    return real_bytes() * (symbol.name[1] == 'c' || symbol.name[1] == 'z' ? 2 : 1);
  }
};

}  // namespace gabbro::distributed
