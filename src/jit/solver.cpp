// The C interface: a description becomes source, which NVRTC compiles on demand.

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "gabbro/jit.h"
#include "signature.hpp"

struct gabbro_jit_solver {
  std::string symbol;
  std::string declaration;
  std::string source;
  std::size_t workspace_bytes = 0;
  int team_size = 1;
  int block_size = 0;
  int architecture = 0;
  std::mutex compiling;
  std::string lto_ir;
};

namespace gabbro::jit {
namespace {

constexpr int kWarp = 32;

/// include/gabbro/device/, each file after those that it includes.
constexpr std::array kHeaders{
#include "device_headers.inc"
};

thread_local std::string last_error;

/// Returns null if `body` throws.
template <class Body>
auto or_null(Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    last_error = error.what();
    return nullptr;
  }
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw std::runtime_error(nvrtcGetErrorString(result));
}

/// Returns the team's type.
Code choose_team(Description& fields, int order, gabbro_jit_solver& solver) {
  const std::string execution = fields.required_choice("execution", "thread warp block");
  solver.block_size = 4 * kWarp;
  if (execution == "thread") return "Thread";
  if (execution == "warp") {
    const Code lanes = fields.choice("threads", "32 16 8 4 2 1");
    solver.team_size = std::stoi(lanes);
    return "Lanes<" + lanes + '>';
  }
  const int suggested = order <= 32 ? kWarp : order <= 48 ? 2 * kWarp : order <= 64 ? 4 * kWarp : 8 * kWarp;
  solver.team_size = solver.block_size = fields.number("threads", kWarp, 1024, suggested);
  if (solver.team_size % kWarp != 0) Description::reject("threads", "a block must be made of whole warps");
  return solver.team_size == kWarp ? "Warp" : "Block";
}

int choose_architecture(Description& fields) {
  constexpr int kOldest = 80;
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(nvrtcGetSupportedArchs(known.data()));
  std::string choices;
  for (const int architecture : known) {
    if (architecture >= kOldest)
      choices.append(choices.empty() ? "" : " ").append(std::to_string(architecture));
  }
  return std::stoi(fields.choice("architecture", choices));
}

/// By default solvers that differ have different names, so that one kernel can call several.
std::string choose_symbol(Description& fields, const std::string& function, const Code& definition) {
  std::string symbol = fields.text("symbol").value_or("gabbro_" + function + '_' +
                                                      std::to_string(std::hash<Code>{}(definition)));
  const auto belongs = [](unsigned char letter) {
    return letter < 128 && (std::isalnum(letter) != 0 || letter == '_');
  };
  if (symbol.empty() || !std::ranges::all_of(symbol, belongs) || std::isdigit(symbol.front()) != 0)
    Description::reject("symbol", "'" + symbol + "' is not a C identifier");
  return symbol;
}

std::unique_ptr<gabbro_jit_solver> describe(const char* description) {
  auto solver = std::make_unique<gabbro_jit_solver>();
  Description fields(description == nullptr ? "" : description);
  const std::string function = fields.required_choice("function", function_names());
  Signature signature(fields);
  const Code statements = body_of(function, signature);
  const Code team = choose_team(fields, signature.largest_size(), *solver);
  const Code parameters = '(' + signature.parameters() + ')';
  const Code body = " {\n  using namespace gabbro::device;\n  const gabbro::device::" + team +
                    " team{};\n  " + statements + "\n}\n";
  solver->workspace_bytes = signature.workspace_bytes();
  solver->architecture = choose_architecture(fields);
  solver->symbol = choose_symbol(fields, function, parameters + body + std::to_string(solver->team_size));
  fields.require_no_others(function);

  const Code head = "extern \"C\" __device__ int " + solver->symbol + parameters;
  solver->declaration = head + ";\n";
  solver->source = "#ifndef GABBRO_JIT_HEADERS\n#define GABBRO_JIT_HEADERS\n";
  for (const char* const header : kHeaders) solver->source += header;
  solver->source += "#endif\n\n" + head + body;
  return solver;
}

std::string compile(const gabbro_jit_solver& solver) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, solver.source.c_str(), (solver.symbol + ".cu").c_str(), 0, nullptr,
                           nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);
  const auto output = [&](auto get_size, auto get) {
    std::size_t bytes = 0;
    check(get_size(program, &bytes));
    std::string text(bytes, '\0');
    check(get(program, text.data()));
    return text;
  };
  const std::string architecture = "-arch=compute_" + std::to_string(solver.architecture);
  const std::array options{"-std=c++17", "-dlto", "-rdc=true", architecture.c_str()};
  if (const nvrtcResult result = nvrtcCompileProgram(program, options.size(), options.data());
      result != NVRTC_SUCCESS)
    throw std::runtime_error(nvrtcGetErrorString(result) +
                             ('\n' + output(nvrtcGetProgramLogSize, nvrtcGetProgramLog)));
  return output(nvrtcGetLTOIRSize, nvrtcGetLTOIR);
}

}  // namespace
}  // namespace gabbro::jit

gabbro_jit_solver* gabbro_jit_create(const char* description) {
  return gabbro::jit::or_null([&] { return gabbro::jit::describe(description).release(); });
}
void gabbro_jit_destroy(gabbro_jit_solver* solver) { delete solver; }

const char* gabbro_jit_last_error() { return gabbro::jit::last_error.c_str(); }
const char* gabbro_jit_functions() { return gabbro::jit::function_names().c_str(); }

const char* gabbro_jit_symbol(const gabbro_jit_solver* solver) { return solver->symbol.c_str(); }
const char* gabbro_jit_declaration(const gabbro_jit_solver* solver) { return solver->declaration.c_str(); }
size_t gabbro_jit_workspace_bytes(const gabbro_jit_solver* solver) { return solver->workspace_bytes; }
int gabbro_jit_team_size(const gabbro_jit_solver* solver) { return solver->team_size; }
int gabbro_jit_block_size(const gabbro_jit_solver* solver) { return solver->block_size; }
const char* gabbro_jit_source(const gabbro_jit_solver* solver) { return solver->source.c_str(); }

const void* gabbro_jit_lto_ir(gabbro_jit_solver* solver, size_t* bytes) {
  *bytes = 0;
  return gabbro::jit::or_null([&] {
    const std::scoped_lock lock(solver->compiling);
    if (solver->lto_ir.empty()) solver->lto_ir = gabbro::jit::compile(*solver);
    *bytes = solver->lto_ir.size();
    return solver->lto_ir.data();
  });
}
