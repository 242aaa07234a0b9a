#include "mp/scalapack.hpp"

#include <dlfcn.h>

#include <cctype>
#include <cstring>
#include <tuple>
#include <vector>

#include "core/error.hpp"
#include "distributed/matrix.hpp"
#include "mp/blacs.hpp"
#include "mp/mpi_communicator.hpp"

namespace gabbro::distributed {
namespace {

/// Below these the CPUs finish before the matrices have reached the GPUs and come back.
constexpr Index kLeastOrder = 2048;
constexpr Index kLeastSolvedColumns = 64;

/// Why a call is forwarded; the ranks take the first that any of them has.
enum class Reason : std::uint8_t { kQuery, kInvalid, kLayout, kSmall, kNoGpu, kDeclined, kNone };
constexpr std::array kReasonNames{"query", "invalid", "layout", "small", "no-gpu", "declined"};

struct Descriptor {
  int type, context, rows, cols, row_block, col_block, first_row, first_col, ld;
};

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
      : symbol_(symbol), arguments_(arguments) {
    const auto option = [&](char role, std::string_view letters, int first) {
      const std::size_t place =
          has(role) ? letters.find(static_cast<char>(std::toupper(*get<unsigned char>(role)))) : 0;
      return place == std::string_view::npos ? 0 : first + static_cast<int>(place);
    };
    const auto size = [&](char role) { return has(role) ? *get<int>(role) : 0; };
    call_.side = option('s', "LR", MagmaLeft);
    call_.uplo = option('u', "UL", MagmaUpper);
    call_.trans = option('t', "NTC", MagmaNoTrans);
    call_.m = size('m');
    call_.n = size('n');
    call_.k = size('k');
    call_.A = submatrix('A', layouts_[0]);
    if (has('B')) call_.B = submatrix('B', layouts_[1]);
    call_.has_fallback = own_.exists();
  }

  void run() {
    int& info = *get<int>('i');
    const std::optional<BlacsContext> context = BlacsContext::of(descriptor('A').context);
    if (!context) return forward(Reason::kInvalid);
    is_first_rank_ = context->shape.rank() == 0;
    if (is_query() && !own_.exists()) return ask_for_workspace();

    std::array<Index, 3> least{static_cast<Index>(judge(context->shape)), steps(), ~steps()};
    take_least_in(context->comm, least);
    const Reason reason = least[1] == ~least[2] ? static_cast<Reason>(least[0]) : Reason::kInvalid;
    if (reason != Reason::kNone) return forward(reason);
    call_.grid = context->grid();
    if (call_.grid == nullptr) return forward(Reason::kNoGpu);

    if (has('w')) ask_for_workspace();
    if (has('w') && info != 0) return;
    untie(context->comm);
    const Outcome outcome = core().serve(call_);
    if (outcome.refused && own_.exists()) return forward(Reason::kDeclined);
    if (outcome.info >= 0) tie();
    info = static_cast<int>(outcome.info);
  }

 private:
  [[nodiscard]] bool has(char role) const { return symbol_.signature.find(role) != std::string_view::npos; }
  template <class T>
  [[nodiscard]] T* get(char role, std::size_t after = 0) const {
    return static_cast<T*>(arguments_.at(symbol_.signature.find(role) + after));
  }
  [[nodiscard]] const Descriptor& descriptor(char role) const { return *get<Descriptor>(role, 3); }
  [[nodiscard]] bool is_query() const { return has('w') && *get<int>('w') == -1; }
  [[nodiscard]] bool is(Routine routine) const { return symbol_.routine == routine; }

  Submatrix submatrix(char role, gabbro_mp_descriptor_t& layout) const {
    const Descriptor& given = descriptor(role);
    layout = {given.rows,      given.cols,      given.row_block, given.col_block,
              given.first_row, given.first_col, given.ld};
    return {get<void>(role), *get<int>(role, 1), *get<int>(role, 2), &layout};
  }

  /// The length of A's diagonal.
  [[nodiscard]] Index steps() const {
    return is(Routine::kUnmqr) ? call_.k : has('m') ? std::min(call_.m, call_.n) : call_.n;
  }

  /// The program's routine knows its own needs, and checks the arguments on the way.
  void ask_for_workspace() const {
    *get<int>('i') = 0;
    int query = -1;
    ScalapackArguments asking = arguments_;
    asking.at(symbol_.signature.find('w')) = &query;
    if (own_.exists()) return own_(asking);
    is_single() ? void(*get<float>('W') = 1) : void(*get<double>('W') = 1);
  }

  /// The core checks the rest, but the tied vectors are read before that.
  [[nodiscard]] Reason judge(const Grid& grid) const {
    if (is_query()) return Reason::kQuery;
    const Descriptor& A = descriptor('A');
    for (const Descriptor& one : {A, descriptor(has('B') ? 'B' : 'A')}) {
      if (one.type != 1 || one.context != A.context || one.first_row == -1 || one.first_col == -1)
        return Reason::kLayout;
    }
    const auto fits = [&](Index first, int size, int block, int owner, int owners) {
      return first >= 1 && first - 1 + steps() <= size && block >= 1 && owner >= 0 && owner < owners;
    };
    if (steps() < 0 || !fits(call_.A.row, A.rows, A.row_block, A.first_row, grid.rows) ||
        !fits(call_.A.col, A.cols, A.col_block, A.first_col, grid.cols))
      return Reason::kInvalid;
    if (!own_.exists()) return Reason::kNone;

    const std::optional<Index> chosen = least_order();
    const Index columns = is(Routine::kUnmqr) ? std::min(call_.m, call_.n) : call_.k;
    const bool only_solves = is(Routine::kGetrs) || is(Routine::kPotrs) || is(Routine::kUnmqr);
    const bool is_small =
        steps() < chosen.value_or(kLeastOrder) || (!chosen && only_solves && columns < kLeastSolvedColumns);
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
    own_(arguments_);
    try {
      if (is_first_rank_ && core().settings().log) {
        core().write_log(symbol_.name + (" size=" + std::to_string(has('m') ? call_.m : call_.n)) + 'x' +
                         std::to_string(call_.n) + " path=forwarded reason=" + why +
                         " info=" + std::to_string(*get<int>('i')));
      }
    } catch (const Error&) {
      core().report_exception(symbol_.name);
    }
  }

  [[nodiscard]] bool is_single() const { return call_.precision == 's' || call_.precision == 'c'; }
  [[nodiscard]] Index real_bytes() const { return is_single() ? 4 : 8; }
  [[nodiscard]] Index scalar_bytes() const {
    return real_bytes() * (call_.precision == 'c' || call_.precision == 'z' ? 2 : 1);
  }

  /// Calls visit(k, place, has_diagonal) for each of A's rows or columns k that this rank has. ScaLAPACK
  /// keeps their pivots and scalars at those places.
  void each_tied(Over over, const auto& visit) const {
    const Descriptor& A = descriptor('A');
    const Holding rows = Axis::dealt(*call_.grid, Over::kRows, A.rows, A.row_block, A.first_row).held;
    const Holding cols = Axis::dealt(*call_.grid, Over::kColumns, A.cols, A.col_block, A.first_col).held;
    for (Index k = 0; k < steps(); ++k) {
      const Index row = call_.A.row - 1 + k;
      const Index col = call_.A.col - 1 + k;
      if (over == Over::kRows ? rows.holds(row) : cols.holds(col))
        visit(k, over == Over::kRows ? rows.below(row) : cols.below(col), rows.holds(row) && cols.holds(col));
    }
  }

  /// Makes whole vectors, and fills those that are inputs.
  void untie(MPI_Comm comm) {
    const auto count = static_cast<std::size_t>(steps());
    pivots_.resize(has('p') ? count : 0);
    for (auto [role, whole] : {std::pair{'T', &tau_}, {'d', &d_}, {'e', &e_}})
      whole->resize(has(role) ? count * scalar_bytes() : 0);
    call_.ipiv = pivots_.data();
    call_.tau = tau_.data();
    call_.d = d_.data();
    call_.e = e_.data();

    const auto join = [&](std::span<std::byte> bytes) {
      check_mpi(
          MPI_Allreduce(MPI_IN_PLACE, bytes.data(), narrow(std::ssize(bytes)), MPI_BYTE, MPI_BOR, comm));
    };
    if (is(Routine::kGetrs)) {
      each_tied(Over::kRows, [&](Index k, Index place, bool has_diagonal) {
        if (has_diagonal) pivots_[k] = get<int>('p')[place] - (call_.A.row - 1);
      });
      join(std::as_writable_bytes(std::span(pivots_)));
    } else if (is(Routine::kUnmqr)) {
      each_tied(Over::kColumns, [&](Index k, Index place, bool has_diagonal) {
        if (has_diagonal)
          std::memcpy(&tau_[k * scalar_bytes()], get<std::byte>('T') + place * scalar_bytes(),
                      scalar_bytes());
      });
      join(tau_);
    }
  }

  /// Gives this rank its part of the vectors that are results.
  void tie() const {
    if (is(Routine::kGetrf) || is(Routine::kGesv)) {
      each_tied(Over::kRows, [&](Index k, Index place, bool) {
        get<int>('p')[place] = static_cast<int>(pivots_[k] + call_.A.row - 1);
      });
    }
    const auto store = [&](char role, const std::vector<std::byte>& whole, Index bytes, Range columns) {
      each_tied(Over::kColumns, [&](Index k, Index place, bool) {
        if (k >= columns.begin && k < columns.end)
          std::memcpy(get<std::byte>(role) + place * bytes, &whole[(k - columns.begin) * bytes], bytes);
      });
    };
    if (is(Routine::kGeqrf)) store('T', tau_, scalar_bytes(), {0, steps()});
    if (!is(Routine::kHetrd)) return;
    // Each goes with the column that holds its reflector.
    const Range reflected = call_.uplo == MagmaUpper ? Range{1, steps()} : Range{0, steps() - 1};
    store('d', d_, real_bytes(), {0, steps()});
    store('e', e_, real_bytes(), reflected);
    store('T', tau_, scalar_bytes(), reflected);
  }

  const ScalapackSymbol& symbol_;
  const ScalapackArguments& arguments_;
  OwnRoutine own_{symbol_};
  bool is_first_rank_ = false;
  std::array<gabbro_mp_descriptor_t, 2> layouts_{};
  Call call_{symbol_.name, symbol_.routine, symbol_.name[1]};
  std::vector<Index> pivots_;
  std::vector<std::byte> tau_;
  std::vector<std::byte> d_;
  std::vector<std::byte> e_;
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
