#pragma once

#include "distributed/tridiagonal_panels.hpp"
#include "magmablas/tridiagonal_form.hpp"

namespace gabbro::distributed {

/// LAPACK's reduction of a Hermitian matrix to tridiagonal form, on the critical queue. One rank gathers the
/// last columns, the tail, and reduces them in one launch.
template <Scalar T>
class GridTridiagonal {
 public:
  /// Takes the workspace.
  GridTridiagonal(Site site, Triangle triangle, const Matrix<T>& A)
      : site_(site), triangle_(triangle), A_(A) {
    if (gathers_ || tail_order_ < n_) panels_.emplace(site, triangle, A);
  }

  /// The three are on the host, and get n, n - 1 and n - 1 entries on every rank.
  void run(Real<T>* d, Real<T>* e, T* tau) {
    site_.grid.communicator->take_least({&tail_order_, 1});
    const bool is_lower = triangle_ == Triangle::kLower;
    const auto [first, last] = A_.cols.all().split_after(is_lower ? n_ - tail_order_ : tail_order_);
    if (tail_order_ < n_) panels_->run(is_lower ? first : last, d_, e_, tau_);
    reduce_tail(is_lower ? last : first);
    std::copy_n(d_.data(), n_, d);
    std::copy_n(e_.data(), n_ - 1, e);
    std::copy_n(tau_.data(), n_ - 1, tau);
  }

 private:
  static constexpr int kRoot = 0;

  /// Returns finished.
  void reduce_tail(Range tail) {
    const Matrix<T> dealt = A_(tail, tail);
    const Matrix<T> own = gathers_ ? laid_at(site_.grid, kRoot, tail_, tail.size(), tail.size()) : dealt;
    if (gathers_) panels_->move(dealt, own);
    reduce_to_tridiagonal<T>(
        queue_, {own.local, triangle_, d_.rows(tail).data(), e_.rows(tail).data(), tau_.rows(tail).data()},
        room_);
    if (gathers_) panels_->move(own, dealt);
    queue_.sync();
    const auto share = [&](auto results) {
      const std::span part(results.rows(tail).data(), static_cast<std::size_t>(tail.size()));
      if (gathers_) site_.grid.communicator->broadcast(std::as_writable_bytes(part), kRoot);
    };
    share(d_);
    share(e_);
    share(tau_);
  }

  Site site_;
  Triangle triangle_;
  Matrix<T> A_;
  Context& context_ = site_.context;
  Queue& queue_ = context_.critical();
  Index n_ = A_.rows.size;
  bool gathers_ = site_.grid.size() > 1;
  Index tail_order_ = largest_tridiagonal_form<T>(queue_, std::min(n_, tuning<T>().tridiagonal_tail));
  MatrixView<T> tail_ = gathers_ && site_.grid.rank() == kRoot
                            ? context_.matrix<T>(Memory::kDevice, tail_order_, tail_order_)
                            : MatrixView<T>();
  T* room_ = context_.array<T>(Memory::kDevice, tridiagonal_form_room(tail_order_));
  MatrixView<Real<T>> d_ = context_.matrix<Real<T>>(Memory::kPinned, n_, 1);
  MatrixView<Real<T>> e_ = context_.matrix<Real<T>>(Memory::kPinned, n_, 1);
  MatrixView<T> tau_ = context_.matrix<T>(Memory::kPinned, n_, 1);
  std::optional<TridiagonalPanels<T>> panels_;
};

}  // namespace gabbro::distributed
