#include "signature.hpp"

#include <algorithm>
#include <climits>

namespace gabbro::jit {

Signature::Signature(Description& description)
    : fields(description), precision_(fields.required_choice("type", "s d c z").front()) {}

int Signature::size(const std::string& field, std::optional<int> by_default, int most) {
  const int value = fields.number(field, 1, most, by_default);
  largest_size_ = std::max(largest_size_, value);
  return value;
}

Code Signature::add(const Code& type, const std::string& name, Access access) {
  parameters_ += (parameters_.empty() ? "" : ", ") + Code(access == Access::kReadOnly ? "const " : "") +
                 type + ' ' + name;
  return name;
}

Code Signature::matrix(const std::string& name, int rows, int cols, Access access) {
  const bool by_rows = fields.choice("layout_" + name, "column row") == "row";
  const int least = by_rows ? cols : rows;
  const std::string field = "ld" + name;
  entries(name, access);
  const Code ld = fields.text(field) == "runtime"
                      ? add("int", field)
                      : std::to_string(fields.number(field, least, INT_MAX, least));
  const auto fixed = [](int size) { return ", Fixed<" + std::to_string(size) + ">{}"; };
  // Only the declaration is const, so that all of a call's views have one type.
  return (by_rows ? "row_major(" : "column_major(") + ("const_cast<" + entry_type()) + "*>(" + name + ')' +
         fixed(rows) + fixed(cols) + ", " + ld + ')';
}

Code Signature::triangle(const std::string& name, int order, Access access, bool may_be_unit) {
  const bool is_unit = may_be_unit && fields.choice("diag", "stored unit") == "unit";
  return (is_unit ? "unit_" : "") + fields.choice("uplo", "lower upper") + '(' +
         matrix(name, order, order, access) + ')';
}

Code Signature::entries(const std::string& name, Access access) {
  return add(entry_type() + '*', name, access);
}

Code Signature::reals(const std::string& name) { return add(real_type() + '*', name); }

Code Signature::integers(const std::string& name, Access access) { return add("int*", name, access); }

Code Signature::workspace(int entries) {
  workspace_bytes_ = std::size_t{is_single() ? 4U : 8U} * (is_complex() ? 2 : 1) * entries;
  return this->entries("work");
}

Code Signature::real_workspace(int reals) {
  workspace_bytes_ = std::size_t{is_single() ? 4U : 8U} * reals;
  return this->reals("work");
}

}  // namespace gabbro::jit
