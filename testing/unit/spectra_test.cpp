// Eigenvalues and singular values: inside kernels with each kind of team, and through the batched routines.

#include <gabbro/gabbro.h>

#include <cmath>
#include <limits>

#include "each_precision.hpp"
#include "testing/device/spectral_cases.hpp"
#include "testing/harness/checks.hpp"
#include "testing/spectra/errors.hpp"

namespace gabbro::testing::unit {
namespace {

using in_kernel::SpectralKind;
using runtime_test::OnDevice;
using spectra::Job;
using spectra::Routine;
using Members = std::vector<Dense>;

Dense side_by_side(const Members& members) {
  const Index cols = members[0].cols();
  return tabulate(members[0].rows(), cols * std::ssize(members),
                  [&](Index i, Index j) { return members[j / cols](i, j % cols); });
}

/// One argument of a call, whose members lie side by side.
class Argument {
 public:
  Argument(Precision precision, const Members& members, Place place, Layout layout, Part part = Part::kAll)
      : cols_(members[0].cols()),
        matrix_(precision, side_by_side(members), place, layout,
                [part, cols = cols_](Index i, Index j) { return holds(part, i, j % cols); }),
        operand_{matrix_.data(), {}, matrix_.ld(), matrix_.ld() * cols_} {
    std::vector<char*> pointers(members.size(), operand_.base);
    for (Index k = 0; k < std::ssize(members); ++k)
      pointers[k] += k * operand_.stride * element_size(precision);
    operand_.pointers = {static_cast<void*>(pointers_.emplace(pointers).data())};
  }

  [[nodiscard]] const spectra::Operand& operand() const { return operand_; }
  void require_unchanged() const { matrix_.require_unchanged(); }
  void collect() { found_ = matrix_.read(); }
  [[nodiscard]] Dense found(Index member, Index rows, Index cols) const {
    return tabulate(rows, cols, [&](Index i, Index j) { return found_(i, member * cols_ + j); });
  }

 private:
  Index cols_;
  GuardedMatrix matrix_;
  spectra::Operand operand_;
  std::optional<OnDevice<char*>> pointers_;
  Dense found_;
};

/// A team, or without one the batched routines.
struct Solver {
  const SpectralKind* kind = nullptr;
  Place place = Place::kDevice;
};

struct Outcome : spectra::Decomposition {
  int info;
  Dense a, b;
};

Dense real_diagonal(const Dense& a, Index offset) {
  return tabulate(std::max<Index>(a.rows() - offset, 0), 1,
                  [&](Index i, Index) { return a(i, i + offset).real(); });
}

class Spectra : public EachPrecision {
 protected:
  Job job(Routine routine, Index m, Index n, char left = 'O', char right = 'N') {
    return {routine, GetParam(), static_cast<int>(m),      static_cast<int>(n),
            left,    right,      pick(2) == 0 ? 'L' : 'U', 1 + static_cast<int>(pick(3))};
  }

  /// What htev and bdsvd start from to multiply it: a reflector with exact entries.
  static Dense unitary(Index n) {
    return tabulate(
        n, n, [&](Index i, Index j) { return (i == j ? 1 : 0) - (n >= 4 && i < 4 && j < 4 ? 0.5 : 0); });
  }

  /// `adjust` may spoil the call, which must then give `status` and change nothing.
  std::vector<Outcome> run(const Job& job, const Solver& solver, const Members& a, const Members& b,
                           const std::function<void(spectra::Call&)>& adjust = {}, int status = 0) {
    const bool is_banded = job.routine == Routine::htev || job.routine == Routine::bdsvd;
    const Part triangle = job.is_svd() ? Part::kAll : job.uplo == 'L' ? Part::kLower : Part::kUpper;
    const bool keeps_a = solver.kind == nullptr && job.left != 'O' && job.right != 'O';
    const auto each = [&](const std::function<Dense(std::size_t)>& make) {
      Members members;
      for (std::size_t k = 0; k < a.size(); ++k) members.push_back(make(k));
      return members;
    };
    const auto unwritten = [&](Index rows, Index cols) { return Members(a.size(), filled(rows, cols, NAN)); };
    const auto vectors = [&](char letter, Index rows, Index cols) {
      return Argument(job.precision, letter == 'M' ? Members(a.size(), unitary(rows)) : unwritten(rows, cols),
                      solver.place, layout());
    };
    // What is not to be read is NaN.
    Argument A(job.precision, each([&](std::size_t k) {
                 return tabulate(job.m, job.n,
                                 [&](Index i, Index j) { return holds(triangle, i, j) ? a[k](i, j) : NAN; });
               }),
               solver.place, layout(), job.routine == Routine::hegst ? triangle : Part::kAll);
    Argument B(is_banded ? job.real_precision() : job.precision, each([&](std::size_t k) {
                 return is_banded ? real_diagonal(a[k], 1) : job.has_b() ? b[k] : Dense();
               }),
               solver.place, layout(), is_banded ? Part::kAll : triangle);
    Argument W(
        job.real_precision(),
        is_banded ? each([&](std::size_t k) { return real_diagonal(a[k], 0); }) : unwritten(job.values(), 1),
        solver.place, layout());
    Argument U = vectors(job.left, job.m, job.left == 'O' ? 0 : job.left_vectors());
    Argument VT = vectors(job.right, job.right == 'O' ? 0 : job.right_vectors(), job.n);
    GuardedMatrix work(job.precision, filled(in_kernel::workspace_of(job) * std::ssize(a), 1, NAN),
                       solver.place, layout());
    std::vector<int> info(a.size(), job.values() == 0 ? 0 : -1);
    const OnDevice<int> device_info(info);

    spectra::Call call{job,
                       A.operand(),
                       B.operand(),
                       U.operand(),
                       VT.operand(),
                       W.operand(),
                       solver.place == Place::kHost ? info.data() : device_info.data(),
                       static_cast<int>(a.size()),
                       pick(2) == 0};
    if (adjust) adjust(call);
    if (solver.kind != nullptr) solver.kind->run(call, work.data());
    if (solver.kind == nullptr) require_info(spectra::invoke(call), status);
    if (solver.place == Place::kDevice) info = device_info.values();
    static_cast<void>(work.read());
    if (keeps_a) A.require_unchanged();
    for (Argument* argument : {&A, &B, &W, &U, &VT})
      status == 0 ? argument->collect() : argument->require_unchanged();

    std::vector<Outcome> outcomes(status == 0 ? a.size() : 0);
    for (Index k = 0; k < std::ssize(outcomes); ++k) {
      Outcome& outcome = outcomes[k];
      for (const Value value : W.found(k, job.values(), 1)) outcome.values.push_back(value.real());
      outcome.left = (job.left == 'O' ? A : U).found(k, job.m, job.left_vectors());
      outcome.right = (job.right == 'O' ? A : VT).found(k, job.right_vectors(), job.n);
      outcome.info = info[k];
      outcome.a = A.found(k, job.m, job.n);
      if (job.has_b()) outcome.b = B.found(k, job.n, job.n);
    }
    return outcomes;
  }

  void require_right(const Job& job, const Dense& a, const Dense& b, Outcome outcome,
                     std::size_t member) const {
    require_info(outcome.info, 0);
    if (job.left == 'M') outcome.left = unitary(job.n) * outcome.left;
    if (job.right == 'M') outcome.right = outcome.right * unitary(job.n);
    const double error = spectra::error_of(job, a, b, {outcome.values, outcome.left, outcome.right});
    require_that(within_tolerance(error, GetParam()), "member ", member, " has an error of ",
                 error / unit_roundoff(GetParam()), " epsilon");
    if (job.routine != Routine::hegv) return;
    const Part triangle = job.uplo == 'L' ? Part::kLower : Part::kUpper;
    require_factors(b, cholesky_factors(outcome.b, triangle), GetParam(), triangle);
  }

  void attempt_job(const Job& job, const Solver& solver, const std::function<void()>& body) {
    attempt(text(solver.kind == nullptr ? "batched" : solver.kind->name, ", routine ",
                 static_cast<int>(job.routine), ' ', job.left, job.right, job.uplo, job.type, ' ',
                 Shape{job.m, job.n}),
            body);
  }

  void check(const Job& job, const Solver& solver, const Members& a) {
    attempt_job(job, solver, [&] {
      const Members b(a.size(), job.has_b() ? positive_definite(job.n) : Dense());
      const std::vector<Outcome> outcomes = run(job, solver, a, b);
      for (std::size_t k = 0; k < a.size(); ++k) require_right(job, a[k], b[k], outcomes[k], k);
    });
  }

  /// A Hermitian matrix unless the job is an SVD, and banded if its routine's is.
  Dense matrix_for(const Job& job, const std::string& name, double cond = 0) {
    return suited(job, generate({.name = name, .cond = cond, .hermitian = !job.is_svd()}, job.m, job.n));
  }
  Dense suited(const Job& job, const Dense& a) const {
    const Dense rounded = with_scalar(GetParam(), [&]<class T>(T) { return widened(narrowed<T>(a)); });
    return tabulate(job.m, job.n, [&](Index i, Index j) -> Value {
      if (job.routine == Routine::htev)
        return std::abs(i - j) > 1 ? 0 : rounded(std::min(i, j), std::max(i, j)).real();
      if (job.routine == Routine::bdsvd) return j == i || j == i + 1 ? rounded(i, j).real() : 0;
      return job.is_svd() || i > j ? rounded(i, j) : i == j ? rounded(i, i).real() : std::conj(rounded(j, i));
    });
  }

  /// Repeated, clustered and graded spectra, low rank, zeros, and the ends of the range.
  Members hard_matrices(const Job& job) {
    const std::string type = job.is_svd() ? "svd_" : "heev_";
    const double epsilon = unit_roundoff(GetParam());
    const double largest =
        is_single(GetParam()) ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    Members members;
    for (const char* name : {"rands", "zero", "ones", "identity", "rands_small", "rands_ufl"})
      members.push_back(matrix_for(job, name));
    for (const char* spectrum : {"cluster0", "cluster1", "geo"})
      members.push_back(matrix_for(job, type + spectrum, 1 / epsilon));
    members.push_back(matrix_for(job, type + "arith", 1 + 20 * epsilon));
    const Dense noise = random(job.m, job.n);
    const auto add = [&](const std::function<Value(Index, Index)>& entry) {
      members.push_back(suited(job, tabulate(job.m, job.n, entry)));
    };
    add([&](Index i, Index j) { return noise(i, j) * (largest / 2 / (job.m + job.n)); });
    add([&](Index i, Index j) { return noise(i, j) * std::pow(0.03, i + j); });
    add([&](Index i, Index j) { return noise(i, j) * std::pow(0.03, job.m + job.n - 2 - i - j); });
    add([&](Index i, Index j) { return i == j ? 1 : noise(i, j) * (8 * epsilon); });
    add([&](Index i, Index j) { return i == j && i % 3 != 1 ? 0 : noise(i, j); });
    add([&](Index i, Index j) { return i == j && i <= 6 ? std::pow(1e-3, i) : 0; });
    // Wilkinson's matrix, whose eigenvalues come in close pairs.
    add([&](Index i, Index j) {
      return i == j ? std::abs(i - (job.n - 1) / 2.0) : std::abs(i - j) == 1 ? 1 : 0;
    });
    // A generalised problem's spectrum could leave the range.
    if (job.has_b()) members.erase(members.begin() + 10), members.erase(members.begin() + 5);
    return members;
  }

  void for_each_team(const std::function<void(const Solver&)>& body) {
    const auto visit = [&](const std::vector<SpectralKind>& kinds, Place place) {
      for (const SpectralKind& kind : kinds) {
        if (kind.precision == GetParam()) body({&kind, place});
      }
    };
    visit(in_kernel::cpu_spectral_kinds(), Place::kHost);
#ifdef MAGMA_HAVE_CUDA
    if (runtime_test::on_cuda()) visit(in_kernel::gpu_spectral_kinds(), Place::kDevice);
#endif
  }
  void for_each_solver(const std::function<void(const Solver&)>& body) {
    for_each_team(body);
    body({});
  }
};

class KernelSpectra : public Spectra {};
GABBRO_IN_EACH_PRECISION(KernelSpectra);

TEST_P(KernelSpectra, TridiagonalAndBidiagonal) {
  for_each_team([&](const Solver& solver) {
    for (const Index n : {0, 1, 2, 3, 12, 33}) {
      for (const Job& each :
           {job(Routine::htev, n, n, "NAM"[pick(3)]), job(Routine::htev, n, n, 'A'),
            job(Routine::bdsvd, n, n, 'A', 'A'), job(Routine::bdsvd, n, n, "NM"[n % 2], "NMA"[pick(3)])})
        check(each, solver, hard_matrices(each));
    }
  });
}

TEST_P(KernelSpectra, Eigenproblems) {
  for_each_solver([&](const Solver& solver) {
    for (const Index n : {0, 1, 2, 3, 6, 11, 18}) {
      const Job each = job(Routine::heev, n, n, n == 6 ? 'N' : 'O');
      check(each, solver, hard_matrices(each));
    }
  });
}

TEST_P(KernelSpectra, GeneralisedEigenproblems) {
  for_each_solver([&](const Solver& solver) {
    for (int variant = 0; variant < 7; ++variant) {
      const Index n = 1 + (variant + 3) % 7;
      Job each = job(Routine::hegv, n, n, variant == 6 ? 'N' : 'O');
      each.type = 1 + variant % 3;
      each.uplo = "LU"[variant % 2];
      check(each, solver, hard_matrices(each));
    }
  });
}

TEST_P(KernelSpectra, StandardFormsAreLapacks) {
  for_each_team([&](const Solver& solver) {
    for (int variant = 0; variant < 6; ++variant) {
      const Job each{Routine::hegst, GetParam(), 9, 9, 'N', 'N', "LU"[variant % 2], 1 + variant % 3};
      attempt_job(each, solver, [&] {
        const Part triangle = each.uplo == 'L' ? Part::kLower : Part::kUpper;
        const Dense a = matrix_for(each, "rands");
        const Dense b = positive_definite(each.n);
        const Dense expected = spectra::standard_form(each.type, a, b);
        const Dense found = run(each, solver, {a}, {lapack_cholesky(GetParam(), b, triangle).packed})[0].a;
        require_close("A", found, only(triangle, expected), filled(each.n, each.n, frobenius_norm(expected)),
                      each.n, GetParam());
      });
    }
  });
}

TEST_P(KernelSpectra, SingularValues) {
  for_each_solver([&](const Solver& solver) {
    for (const Shape shape :
         {Shape{0, 0}, {1, 1}, {2, 2}, {3, 3}, {1, 5}, {5, 1}, {16, 4}, {7, 19}, {18, 18}}) {
      const Job each = job(Routine::gesvd, shape.rows, shape.cols, 'A', 'A');
      check(each, solver, hard_matrices(each));
    }
  });
}

TEST_P(KernelSpectra, EachChoiceOfSingularVectors) {
  for_each_solver([&](const Solver& solver) {
    for (const Shape shape : {Shape{7, 4}, {3, 6}, {5, 5}}) {
      for (int choice = 0; choice < 15; ++choice) {
        const Job each = job(Routine::gesvd, shape.rows, shape.cols, "NSAO"[choice / 4], "NSAO"[choice % 4]);
        check(each, solver, {matrix_for(each, "rands"), matrix_for(each, "ones")});
      }
    }
  });
}

TEST_P(KernelSpectra, AnEntryThatIsNotFiniteFailsItsMemberAlone) {
  for_each_solver([&](const Solver& solver) {
    for (const Job& each : {job(Routine::heev, 1, 1), job(Routine::heev, 3, 3), job(Routine::hegv, 3, 3),
                            job(Routine::gesvd, 1, 2, 'A', 'A'), job(Routine::gesvd, 4, 3, 'N', 'N')}) {
      attempt_job(each, solver, [&] {
        Members a{matrix_for(each, "rands")};
        for (Index k = 0; k < a[0].size(); ++k) {
          for (const double bad : {NAN, INFINITY}) {
            // Among zeros, no reflector mixes it with the rest.
            a.push_back(matrix_for(each, pick(2) == 0 ? "rands" : "zero"));
            a.back().data()[k] = bad;
            if (!each.is_svd()) a.back()(k / each.m, k % each.m) = bad;
          }
        }
        const Members b(a.size(), positive_definite(each.n));
        const std::vector<Outcome> outcomes = run(each, solver, a, b);
        require_right(each, a[0], b[0], outcomes[0], 0);
        for (std::size_t k = 1; k < a.size(); ++k) {
          require_info(outcomes[k].info, each.values());
          for (const double value : outcomes[k].values)
            require_that(std::isnan(value), "member ", k, " has the value ", value);
        }
      });
    }
  });
}

TEST_P(KernelSpectra, AnIndefiniteBIsReported) {
  for_each_solver([&](const Solver& solver) {
    const Job each = job(Routine::hegv, 5, 5);
    attempt_job(each, solver, [&] {
      const Members a(4, matrix_for(each, "rands"));
      Members b(4, positive_definite(5));
      b[0](2, 2) = -1;
      b[2] = Dense(5, 5);
      b[3](4, 4) = NAN;
      const std::vector<Outcome> outcomes = run(each, solver, a, b);
      require_right(each, a[1], b[1], outcomes[1], 1);
      require_equal(Pivots{outcomes[0].info, outcomes[2].info, outcomes[3].info}, {5 + 3, 5 + 1, 5 + 5});
    });
  });
}

TEST_P(KernelSpectra, MembersThatTakeSeveralWarps) {
  for (const Job& each :
       {job(Routine::heev, 62, 62), job(Routine::hegv, 45, 45), job(Routine::gesvd, 46, 44, 'A', 'S'),
        job(Routine::gesvd, 6, 680, 'S', 'S'), job(Routine::gesvd, 250, 13, 'S', 'S')})
    check(each, {}, {matrix_for(each, "rands"), matrix_for(each, "ones")});
}

TEST_P(KernelSpectra, SlenderMembers) {
  for (const Shape shape : {Shape{64, 1}, {70, 5}, {3, 65}, {256, 16}, {13, 145}}) {
    for (const char* jobs : {"SS", "NN", "SN", "NS", "OS", "SO"}) {
      const Job each = job(Routine::gesvd, shape.rows, shape.cols, jobs[0], jobs[1]);
      check(each, {}, jobs[0] == jobs[1] ? hard_matrices(each) : Members{matrix_for(each, "rands")});
    }
    const Job each = job(Routine::gesvd, shape.rows, shape.cols, 'S', 'S');
    attempt_job(each, {}, [&] {
      Members a;
      for (const Index place : {Index{0}, shape.rows * shape.cols / 2, shape.rows * shape.cols - 1}) {
        for (const double bad : {NAN, INFINITY}) {
          for (const char* kind : {"rands", "zero"})
            a.emplace_back(matrix_for(each, kind)).data()[place] = bad;
        }
      }
      for (const Outcome& outcome : run(each, {}, a, Members(a.size(), identity(each.n))))
        require_info(outcome.info, each.values());
    });
  }
}

class BatchedSpectra : public Spectra {};
GABBRO_IN_EACH_PRECISION(BatchedSpectra);

TEST_P(BatchedSpectra, TheLargestSizes) {
  constexpr int kEntries = GABBRO_GESVD_BATCHED_MAX_ENTRIES;
  const auto side = static_cast<Index>(std::sqrt(kEntries));
  const Job square = job(Routine::gesvd, side, side, 'A', 'A');
  for (const Job& each :
       {job(Routine::heev, GABBRO_HEEV_BATCHED_MAX_N, GABBRO_HEEV_BATCHED_MAX_N),
        job(Routine::hegv, GABBRO_HEGV_BATCHED_MAX_N, GABBRO_HEGV_BATCHED_MAX_N), square,
        job(Routine::gesvd, kEntries, 1, 'S', 'A'), job(Routine::gesvd, 8, kEntries / 8, 'S', 'O')}) {
    const std::string type = each.is_svd() ? "svd_" : "heev_";
    check(each, {},
          {matrix_for(each, "rands"), matrix_for(each, "ones"), matrix_for(each, type + "geo", 1e20)});
  }
}

TEST_P(BatchedSpectra, TheCheckSeesWrongAnswers) {
  const double slip = 1e4 * unit_roundoff(GetParam());
  for (const Job& each :
       {job(Routine::heev, 5, 5), job(Routine::hegv, 5, 5), job(Routine::gesvd, 6, 4, 'A', 'S'),
        job(Routine::gesvd, 4, 6, 'N', 'S'), job(Routine::gesvd, 4, 4, 'N', 'N')}) {
    const Dense a = matrix_for(each, "rands");
    const Dense b = positive_definite(each.n);
    const Outcome right = run(each, {}, {a}, {b})[0];
    const auto passes = [&](const std::function<void(spectra::Decomposition&)>& spoil) {
      spectra::Decomposition found{right.values, right.left, right.right};
      spoil(found);
      return within_tolerance(spectra::error_of(each, a, b, found), GetParam());
    };
    EXPECT_TRUE(passes([](auto&) {}));
    EXPECT_FALSE(passes([&](auto& found) { found.values[0] *= 1 + slip; }));
    EXPECT_FALSE(passes([](auto& found) { found.values[1] = NAN; }));
    for (const auto side : {&spectra::Decomposition::left, &spectra::Decomposition::right}) {
      if ((right.*side).size() == 0) continue;
      EXPECT_FALSE(passes([&](auto& found) { (found.*side).end()[-1] += slip; }));
      EXPECT_FALSE(passes([&](auto& found) { (found.*side)(0, 0) = NAN; }));
      // These vectors are still orthonormal.
      EXPECT_FALSE(passes([&](auto& found) { found.*side = with_rows_swapped(found.*side, Pivots{2}); }));
    }
  }
}

TEST_P(BatchedSpectra, RefusalsChangeNothing) {
  using Call = spectra::Call;
  const auto refuse = [&](const Job& each, int status, const std::function<void(Call&)>& spoil) {
    attempt_job(each, {}, [&] {
      run(each, {}, Members(2, matrix_for(each, "rands")), Members(2, positive_definite(each.n)), spoil,
          status);
    });
  };
  for (const Routine routine : {Routine::heev, Routine::hegv}) {
    const Job each = job(routine, 3, 3);
    const int shift = routine == Routine::hegv ? 1 : 0;
    refuse(each, -1 - shift, [](Call& call) { call.left = 'A'; });
    refuse(each, -2 - shift, [](Call& call) { call.uplo = 'F'; });
    refuse(each, -3 - shift, [](Call& call) { call.n = -1; });
    refuse(each, -5 - shift, [](Call& call) { call.a.ld = 2; });
    refuse(each, -8 - 3 * shift, [](Call& call) { call.count = -1; });
    refuse(each, MAGMA_ERR_ILLEGAL_VALUE, [](Call& call) { call.strided = true, call.a.stride = 2; });
    refuse(each, MAGMA_ERR_ILLEGAL_VALUE, [](Call& call) { call.strided = true, call.w.stride = 2; });
    refuse(each, MAGMA_ERR_NOT_SUPPORTED, [&](Call& call) {
      call.n = call.a.ld = call.b.ld =
          1 + (shift == 0 ? GABBRO_HEEV_BATCHED_MAX_N : GABBRO_HEGV_BATCHED_MAX_N);
    });
    EXPECT_TRUE(std::string(gabbro_last_error()).contains("is more than the limit of"));
  }
  refuse(job(Routine::hegv, 3, 3), -1, [](Call& call) { call.type = 4; });
  refuse(job(Routine::hegv, 3, 3), -8, [](Call& call) { call.b.ld = 2; });

  const Job svd = job(Routine::gesvd, 4, 3, 'A', 'A');
  refuse(svd, -1, [](Call& call) { call.left = 'M'; });
  refuse(svd, -2, [](Call& call) { call.left = call.right = 'O'; });
  refuse(svd, -3, [](Call& call) { call.m = -1; });
  refuse(svd, -4, [](Call& call) { call.n = -1; });
  refuse(svd, -6, [](Call& call) { call.a.ld = 3; });
  refuse(svd, -9, [](Call& call) { call.u.ld = 3; });
  refuse(svd, -11, [](Call& call) { call.vt.ld = 2; });
  refuse(svd, -13, [](Call& call) { call.count = -1; });
  refuse(svd, MAGMA_ERR_ILLEGAL_VALUE, [](Call& call) { call.strided = true, call.vt.stride = 0; });
  // Only U is too large, only VT, and only A.
  refuse(svd, MAGMA_ERR_NOT_SUPPORTED, [](Call& call) { call.m = call.a.ld = call.u.ld = 500; });
  refuse(svd, MAGMA_ERR_NOT_SUPPORTED, [](Call& call) { call.n = call.vt.ld = 500; });
  refuse(svd, MAGMA_ERR_NOT_SUPPORTED,
         [](Call& call) { call.left = call.right = 'N', call.m = call.n = call.a.ld = 1 << 16; });
}

}  // namespace
}  // namespace gabbro::testing::unit
