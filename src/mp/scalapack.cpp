#include "mp/scalapack.hpp"

#include <dlfcn.h>

#include <cctype>
#include <format>
#include <tuple>

#include "core/error.hpp"
#include "mp/blacs.hpp"
#include "mp/mpi_communicator.hpp"
#include "mp/scalapack_roles.hpp"
#include "mp/scalapack_vectors.hpp"

namespace gabbro::distributed {
namespace {

/// Below these the CPUs finish before the matrices have reached the GPUs and come back.
constexpr Index kLeastOrder = 2048;
constexpr Index kLeastSolvedColumns = 64;

/// Why a call is forwarded; the ranks take the first that any of them has.
enum class Reason : std::uint8_t { kQuery, kInvalid, kLayout, kSmall, kNoGpu, kDeclined, kNone };
constexpr std::array kReasonNames{"query", "invalid", "layout", "small", "no-gpu", "declined"};

/// The routine that the program would have reached without this library.
class OwnRoutine {
 public:
  explicit OwnRoutine(const ScalapackSymbol& symbol)
      : count_(symbol.signature.size()), address_(dlsym(RTLD_NEXT, symbol.name)) {}
  [[nodiscard]] bool exists() const { return address_ != nullptr; }

  /// A callee ignores the arguments that it does not have.
  void operator()(ScalapackArguments arguments) const {
    arguments.at(count_) = arguments.at(count_ + 1) =
        reinterpret_cast<void*>(1);  // NOLINT(performance-no-int-to-ptr)
    std::apply([&](auto... each) { reinterpret_cast<void (*)(decltype(each)...)>(address_)(each...); },
               arguments);
  }

 private:
  std::size_t count_;
  void* address_;
};

/// One call, from ScaLAPACK's arguments to the core's and back.
class ScalapackCall {
 public:
  ScalapackCall(const ScalapackSymbol& symbol, const ScalapackArguments& arguments)
      : symbol_(symbol), given_{symbol, arguments} {
    const auto option = [&](char role, std::string_view letters, int first) {
      const std::size_t place =
          given_.has(role) ? letters.find(static_cast<char>(std::toupper(*given_.get<unsigned char>(role))))
                           : 0;
      return place == std::string_view::npos ? 0 : first + static_cast<int>(place);
    };
    call_.side = option('s', "LR", MagmaLeft);
    call_.uplo = option('u', "UL", MagmaUpper);
    call_.trans = option('t', "NTC", MagmaNoTrans);
    call_.m = given_.size('m');
    call_.n = given_.size('n');
    call_.k = given_.size('k');
    call_.A = submatrix('A', layouts_[0]);
    if (given_.has('B')) call_.B = submatrix('B', layouts_[1]);
    call_.has_fallback = own_.exists();
  }

  void run() {
    int& info = *given_.get<int>('i');
    const std::optional<BlacsContext> context = BlacsContext::of(given_.descriptor('A').context);
    if (!context) return forward(Reason::kInvalid);
    is_first_rank_ = context->shape.rank() == 0;
    if (given_.is_query() && !own_.exists()) return ask_for_workspace();

    std::array<Index, 3> least{static_cast<Index>(judge(context->shape)), given_.steps(), ~given_.steps()};
    take_least_in(context->comm, least);
    const Reason reason = least[1] == ~least[2] ? static_cast<Reason>(least[0]) : Reason::kInvalid;
    if (reason != Reason::kNone) return forward(reason);
    call_.grid = context->grid();
    if (call_.grid == nullptr) return forward(Reason::kNoGpu);

    if (given_.has('w')) ask_for_workspace();
    if (given_.has('w') && info != 0) return;
    TiedVectors vectors(given_, call_, context->comm);
    const Outcome outcome = core().serve(call_);
    if (outcome.refused && own_.exists()) return forward(Reason::kDeclined);
    if (outcome.info >= 0) vectors.tie();
    info = static_cast<int>(outcome.info);
  }

 private:
  Submatrix submatrix(char role, gabbro_mp_descriptor_t& layout) const {
    const Descriptor& given = given_.descriptor(role);
    layout = {given.rows,      given.cols,      given.row_block, given.col_block,
              given.first_row, given.first_col, given.ld};
    return {given_.get<void>(role), *given_.get<int>(role, 1), *given_.get<int>(role, 2), &layout};
  }

  /// The program's routine knows its own needs, and checks the arguments on the way.
  void ask_for_workspace() const {
    *given_.get<int>('i') = 0;
    int query = -1;
    ScalapackArguments asking = given_.arguments;
    asking.at(symbol_.signature.find('w')) = &query;
    if (own_.exists()) return own_(asking);
    given_.is_single() ? void(*given_.get<float>('W') = 1) : void(*given_.get<double>('W') = 1);
  }

  /// The core checks the rest, but the tied vectors are read before that.
  [[nodiscard]] Reason judge(const Grid& grid) const {
    if (given_.is_query()) return Reason::kQuery;
    const Descriptor& A = given_.descriptor('A');
    for (const Descriptor& one : {A, given_.descriptor(given_.has('B') ? 'B' : 'A')}) {
      if (one.type != 1 || one.context != A.context || one.first_row == -1 || one.first_col == -1)
        return Reason::kLayout;
    }
    const auto fits = [&](Index first, int size, int block, int owner, int owners) {
      return first >= 1 && first - 1 + given_.steps() <= size && block >= 1 && owner >= 0 && owner < owners;
    };
    if (given_.steps() < 0 || !fits(call_.A.row, A.rows, A.row_block, A.first_row, grid.rows) ||
        !fits(call_.A.col, A.cols, A.col_block, A.first_col, grid.cols))
      return Reason::kInvalid;
    if (!own_.exists()) return Reason::kNone;

    const std::optional<Index> chosen = least_order();
    const Index columns = given_.is(Routine::kUnmqr) ? std::min(call_.m, call_.n) : call_.k;
    const bool only_solves =
        given_.is(Routine::kGetrs) || given_.is(Routine::kPotrs) || given_.is(Routine::kUnmqr);
    const bool is_small = given_.steps() < chosen.value_or(kLeastOrder) ||
                          (!chosen && only_solves && columns < kLeastSolvedColumns);
    return is_small ? Reason::kSmall : Reason::kNone;
  }

  /// A bad setting is reported when the grid is made, where all ranks hear of it.
  static std::optional<Index> least_order() {
    try {
      return core().settings().min_size;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void forward(Reason reason) const {
    const std::string why = kReasonNames.at(static_cast<std::size_t>(reason));
    if (!own_.exists())
      throw Error(MAGMA_ERR_NOT_SUPPORTED,
                  "no other ScaLAPACK is loaded to take this call, for the reason \"" + why + '"');
    own_(given_.arguments);
    try {
      if (is_first_rank_ && core().settings().log) {
        core().write_log(std::format("{} size={}x{} path=forwarded reason={} info={}", symbol_.name,
                                     given_.has('m') ? call_.m : call_.n, call_.n, why,
                                     *given_.get<int>('i')));
      }
    } catch (const Error&) {
      core().report_exception(symbol_.name);
    }
  }

  const ScalapackSymbol& symbol_;
  Roles given_;
  OwnRoutine own_{symbol_};
  bool is_first_rank_ = false;
  std::array<gabbro_mp_descriptor_t, 2> layouts_{};
  Call call_{symbol_.name, symbol_.routine, symbol_.name[1]};
};

}  // namespace

void dispatch(const ScalapackSymbol& symbol, const ScalapackArguments& arguments) noexcept {
  try {
    ScalapackCall(symbol, arguments).run();
  } catch (...) {
    *static_cast<int*>(arguments[symbol.signature.size() - 1]) = core().report_exception(symbol.name);
  }
}

}  // namespace gabbro::distributed
