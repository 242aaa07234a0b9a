#pragma once

// Batches of matrices that someone else owns. These are plain values, which kernels take as arguments.
// Their arrays may be device, managed or pinned memory, so only a queue's work may index them.

#include <type_traits>

#include "core/view.hpp"
#include "magma_types.h"

namespace gabbro {

/// A size: the same for all members of a batch, or given for each.
struct Extent {
  /// The size of all, or a bound on `each`. Varying leading dimensions and increments have no bound.
  int largest = 0;
  const magma_int_t* each = nullptr;

  [[nodiscard]] GABBRO_HOST_DEVICE bool is_uniform() const { return each == nullptr; }
  GABBRO_HOST_DEVICE int operator[](Index member) const {
    return is_uniform() ? largest : static_cast<int>(each[member]);
  }
};

/// Where the members start: at the entries of `pointers`, or without it `stride` elements apart from `base`.
template <class T>
struct Addresses {
  T* const* pointers = nullptr;
  T* base = nullptr;
  Index stride = 0;

  [[nodiscard]] GABBRO_HOST_DEVICE bool exist() const { return pointers != nullptr || base != nullptr; }
  GABBRO_HOST_DEVICE T* operator[](Index member) const {
    return pointers != nullptr ? pointers[member] : base + member * stride;
  }

  /// The same memory as another type of the same layout.
  template <class U>
  [[nodiscard]] Addresses<U> as() const {
    return {reinterpret_cast<U* const*>(const_cast<std::remove_const_t<T>* const*>(pointers)),
            reinterpret_cast<U*>(base), stride};
  }
};

/// LAPACK's row swaps for each member, counted from 1. If they do not exist, there is no pivoting.
using Pivots = Addresses<magma_int_t>;

/// `count` column-major matrices. Varying sizes may be zero, and the address of such a member null.
template <class T>
struct Batch {
  Addresses<T> data;
  Extent rows;
  Extent cols;
  Extent ld;
  int count = 0;

  [[nodiscard]] GABBRO_HOST_DEVICE bool is_uniform() const { return rows.is_uniform() && cols.is_uniform(); }
  [[nodiscard]] bool empty() const { return count == 0 || rows.largest == 0 || cols.largest == 0; }

  /// For the host back end's work.
  MatrixView<T> operator[](Index member) const {
    return {data[member], rows[member], cols[member], ld[member]};
  }

  template <class U>
  [[nodiscard]] Batch<U> as() const {
    return {data.template as<U>(), rows, cols, ld, count};
  }
  [[nodiscard]] Batch<const T> read_only() const { return as<const T>(); }
};

/// A read-only batch. It takes no part in template deduction.
template <class T>
using ConstBatch = Batch<const std::type_identity_t<T>>;

/// BLAS's description of a triangular solve. `triangle` is the stored one, before the transposition.
struct TriangularForm {
  Side side = Side::kLeft;
  Triangle triangle = Triangle::kLower;
  Transposition transposition = Transposition::kNone;
  Diagonal diagonal = Diagonal::kStored;
};

}  // namespace gabbro
