// The table of the functions that can be generated. Their parameters come in the order of the headers' own.

#include <algorithm>
#include <array>
#include <cctype>
#include <format>

#include "gabbro/device/eigen.h"
#include "gabbro/device/svd.h"
#include "signature.hpp"

namespace gabbro::jit {
namespace {

constexpr auto kReadOnly = Signature::Access::kReadOnly;
constexpr auto kWritten = Signature::Access::kWritten;

/// Braces are evaluated from left to right, which orders the parameters.
Code call(const char* function, std::initializer_list<Code> arguments) {
  Code text = Code(function) + "(team";
  for (const Code& argument : arguments) text.append(", ").append(argument);
  return text + ')';
}
Code with_info(const char* function, std::initializer_list<Code> arguments) {
  return "return " + call(function, arguments) + ';';
}
Code without_info(const char* function, std::initializer_list<Code> arguments) {
  return call(function, arguments) + "; return 0;";
}

Code enumerator(const char* type, std::string word) {
  word.front() = static_cast<char>(std::toupper(word.front()));
  return type + ("::k" + word);
}

struct Shape {
  int m;
  int n;
};

Shape shape(Signature& s) {
  const int n = s.size("n");
  return {s.size("m", n), n};
}

/// LU in registers is unrolled whole, which for a wider matrix takes more than a few seconds to compile.
Code lu_matrix(Signature& s, int m, int n) {
  constexpr int kWidestUnrolled = 48;
  const Code A = s.matrix("a", m, n);
  return n <= kWidestUnrolled ? A : std::format("{}.block(0, 0, {}, {})", A, m, n);
}

Code pivots(Signature& s, Signature::Access access) {
  return s.fields.choice("pivoting", "partial none") == "none" ? "kNoPivoting" : s.integers("pivots", access);
}

Code sides(Signature& s, int rows) { return s.matrix("b", rows, s.size("nrhs", 1)); }
std::string trans(Signature& s) { return s.fields.choice("trans", "none transpose adjoint"); }
bool is_left(Signature& s) { return s.fields.choice("side", "left right") == "left"; }

Code turned(const std::string& how, const Code& view) {
  return how == "none" ? view : (how == "adjoint" ? "adjoint(" : "transposed(") + view + ')';
}

Code triangular_solve(Signature& s) {
  const auto [m, n] = shape(s);
  const bool left = is_left(s);
  const std::string side = left ? "none" : "transpose";
  const Code A = turned(trans(s), s.triangle("a", left ? m : n, kReadOnly, true));
  return without_info("trsm", {turned(side, A), turned(side, s.matrix("b", m, n))});
}

Code factor_orthogonally(Signature& s, const char* function, const char* vector) {
  const auto [m, n] = shape(s);
  return without_info(function, {s.matrix("a", m, n), s.entries(vector)});
}

Code multiply_by_q(Signature& s, bool is_lq) {
  const auto [m, n] = shape(s);
  const bool left = is_left(s);
  const int order = left ? m : n;
  const int k = s.size("k", order, order);
  // C * op(Q) is the transpose or the adjoint of a product from the left.
  const std::string op = trans(s);
  const std::string turn = left ? "none" : op == "none" ? "transpose" : op;
  return without_info(is_lq ? "unmlq" : "unmqr",
                      {s.matrix("a", is_lq ? k : order, is_lq ? order : k, kReadOnly),
                       s.entries("tau", kReadOnly), turned(turn, s.matrix("c", m, n)),
                       enumerator("Op", left           ? op
                                        : op == "none" ? "transpose"
                                                       : "none")});
}

Code generate_q(Signature& s, bool is_lq) {
  const auto [m, n] = shape(s);
  if (is_lq ? m > n : m < n)
    Description::reject("m", is_lq ? "it must not exceed n" : "it must be at least n");
  const int k = s.size("k", std::min(m, n), std::min(m, n));
  return without_info(is_lq ? "unglq" : "ungqr",
                      {s.matrix("a", m, n), s.entries("tau", kReadOnly), std::to_string(k)});
}

Code itype(Signature& s) { return std::to_string(s.fields.number("itype", 1, 3, 1)); }
Code eigenvector_job(Signature& s) { return enumerator("Vectors", s.fields.choice("job", "none overwrite")); }

/// The workspace that `of_type` gives for an entry of the solver's type.
Code workspace(Signature& s, auto of_type) {
  return s.workspace(s.is_complex() ? of_type(device::Complex<double>{}) : of_type(double{}));
}
Code heev_workspace(Signature& s, int n) {
  return workspace(s, [=]<class T>(T) { return device::heev_workspace<T>(n); });
}

/// The place of vectors, of which there may be none.
Code vectors(Signature& s, bool exist, const char* name, int rows, int cols) {
  if (exist) return s.matrix(name, rows, cols);
  return std::format("column_major(static_cast<{}*>(nullptr), {}, {})", s.entry_type(), rows, cols);
}

Code htev(Signature& s) {
  const int n = s.size("n");
  const std::string job = s.fields.choice("job", "none all multiply");
  return with_info(
      "htev", {enumerator("Vectors", job), s.reals("d"), s.reals("e"), vectors(s, job != "none", "v", n, n),
               s.real_workspace(device::htev_workspace(n))});
}

Code bdsvd(Signature& s) {
  const int n = s.size("n");
  const std::string left = s.fields.choice("jobu", "none all multiply");
  const std::string right = s.fields.choice("jobvt", "none all multiply");
  return with_info("bdsvd",
                   {enumerator("Vectors", left), enumerator("Vectors", right), s.reals("d"), s.reals("e"),
                    vectors(s, left != "none", "u", n, n), vectors(s, right != "none", "vt", n, n),
                    s.real_workspace(device::bdsvd_workspace(n))});
}

Code gesvd(Signature& s) {
  const Shape a = shape(s);
  const int k = std::min(a.m, a.n);
  const std::string left = s.fields.choice("jobu", "none some all overwrite");
  const std::string right =
      s.fields.choice("jobvt", left == "overwrite" ? "none some all" : "none some all overwrite");
  const auto has_place = [](const std::string& job) { return job == "some" || job == "all"; };
  return with_info("gesvd",
                   {enumerator("Vectors", left), enumerator("Vectors", right), s.matrix("a", a.m, a.n),
                    s.reals("values"), vectors(s, has_place(left), "u", a.m, left == "all" ? a.m : k),
                    vectors(s, has_place(right), "vt", right == "all" ? a.n : k, a.n),
                    workspace(s, [=]<class T>(T) { return device::gesvd_workspace<T>(a.m, a.n); })});
}

struct Function {
  const char* name;
  Code (*body)(Signature&);
};

// clang-format off
constexpr std::array kFunctions = std::to_array<Function>({
  {"copy", [](Signature& s) {
    const auto [m, n] = shape(s);
    return without_info("copy", {s.matrix("a", m, n, kReadOnly), s.matrix("b", m, n)}); }},
  {"laswp", [](Signature& s) {
    const Code undo = s.fields.choice("undo", "false true");
    return without_info("laswp", {s.integers("pivots", kReadOnly), sides(s, s.size("n")), undo}); }},
  {"trsm", triangular_solve},
  {"getrf", [](Signature& s) {
    const auto [m, n] = shape(s);
    return with_info("getrf", {lu_matrix(s, m, n), pivots(s, kWritten)}); }},
  {"getrs", [](Signature& s) {
    const int n = s.size("n");
    return without_info("getrs", {s.matrix("a", n, n, kReadOnly), pivots(s, kReadOnly), sides(s, n),
                                  enumerator("Op", trans(s))}); }},
  {"gesv", [](Signature& s) {
    const int n = s.size("n");
    return with_info("gesv", {lu_matrix(s, n, n), pivots(s, kWritten), sides(s, n)}); }},
  {"potrf", [](Signature& s) { return with_info("potrf", {s.triangle("a", s.size("n"))}); }},
  {"potrs", [](Signature& s) {
    const int n = s.size("n");
    return without_info("potrs", {s.triangle("a", n, kReadOnly), sides(s, n)}); }},
  {"posv", [](Signature& s) {
    const int n = s.size("n");
    return with_info("posv", {s.triangle("a", n), sides(s, n)}); }},
  {"gtsv", [](Signature& s) {
    return with_info("gtsv", {s.entries("dl"), s.entries("d"), s.entries("du"), sides(s, s.size("n"))}); }},
  {"larfg", [](Signature& s) {
    const Code make = call("larfg", {s.matrix("v", s.size("n"), 1)});
    return "const auto scalar = " + make + "; if (team.rank() == 0) column(" + s.entries("tau") +
           ", 1).set(0, 0, scalar); team.sync(); return 0;"; }},
  {"larf", [](Signature& s) {
    const auto [m, n] = shape(s);
    const Code adjoined = s.fields.choice("trans", "none adjoint") == "none" ? "false" : "true";
    return "team.sync(); " + without_info("larf", {s.matrix("v", m, 1, kReadOnly),
        "conj_if(" + adjoined + ", column(" + s.entries("tau", kReadOnly) + ", 1).get(0, 0))", s.matrix("c", m, n)}); }},
  {"geqrf", [](Signature& s) { return factor_orthogonally(s, "geqrf", "tau"); }},
  {"gelqf", [](Signature& s) { return factor_orthogonally(s, "gelqf", "tau"); }},
  {"unmqr", [](Signature& s) { return multiply_by_q(s, false); }},
  {"unmlq", [](Signature& s) { return multiply_by_q(s, true); }},
  {"ungqr", [](Signature& s) { return generate_q(s, false); }},
  {"unglq", [](Signature& s) { return generate_q(s, true); }},
  {"gels", [](Signature& s) {
    const auto [m, n] = shape(s);
    return with_info("gels", {turned(trans(s), s.matrix("a", m, n)), s.entries("tau"), sides(s, std::max(m, n))}); }},
  {"modified_lu", [](Signature& s) { return factor_orthogonally(s, "modified_lu", "signs"); }},
  {"htev", htev},
  {"heev", [](Signature& s) {
    const int n = s.size("n");
    return with_info("heev", {eigenvector_job(s), s.triangle("a", n), s.reals("values"), heev_workspace(s, n)}); }},
  {"hegst", [](Signature& s) {
    const int n = s.size("n");
    return without_info("hegst", {itype(s), s.triangle("a", n), s.triangle("b", n, kReadOnly),
                                  s.workspace(device::hegst_workspace(n))}); }},
  {"hegv", [](Signature& s) {
    const int n = s.size("n");
    return with_info("hegv", {itype(s), eigenvector_job(s), s.triangle("a", n), s.triangle("b", n),
                              s.reals("values"), heev_workspace(s, n)}); }},
  {"bdsvd", bdsvd},
  {"gesvd", gesvd}});
// clang-format on

}  // namespace

const std::string& function_names() {
  static const std::string names = [] {
    std::string all;
    for (const Function& function : kFunctions) all.append(all.empty() ? "" : " ").append(function.name);
    return all;
  }();
  return names;
}

Code body_of(const std::string& function, Signature& signature) {
  return std::ranges::find(kFunctions, function, &Function::name)->body(signature);
}

}  // namespace gabbro::jit
