#pragma once

#include <optional>
#include <string_view>

namespace gabbro {

/// The option of a kind, such as "trans", that one of LAPACK's letters stands for, in either case.
std::optional<int> find_option(std::string_view kind, char letter);

}  // namespace gabbro
