#pragma once

#include <lakkos/lattice/detail/bits.hpp>

#include <Kokkos_Core.hpp>
#include <limits>

#if defined(KOKKOS_ENABLE_CUDA) && defined(__CUDACC__)
#include <cub/block/block_reduce.cuh>
#endif

// The loop that follows carries no dependence, which the compiler cannot see through pointers.
// Clang checks that at run time. Its own pragma would warn, in users' builds, of every loop that it
// then leaves scalar.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define LAKKOS_DETAIL_INDEPENDENT _Pragma("GCC ivdep")
#else
#define LAKKOS_DETAIL_INDEPENDENT
#endif

// Every kernel is written once, against the loops of a team. `Solo` runs them as vector loops on
// one host thread, and `Crew` across the threads of a GPU block. Each loop ends with a barrier.
// Code between loops runs on every thread, so it writes to memory only through `once`.
namespace lakkos::lattice::detail {

template <class T>
inline constexpr T largest = std::numeric_limits<T>::max();

/// With `trusted`, it promises the compiler that iterations share no memory. That is false of a
/// body with a local array, which all vector lanes would then share.
template <bool trusted = true>
class Solo {
 public:
  static constexpr bool shares_scratch = false;

  KOKKOS_FUNCTION explicit Solo(void* scratch) : scratch_(scratch) {}

  template <class Member>
  KOKKOS_FUNCTION Solo(const Member& /*member*/, void* scratch) : scratch_(scratch) {}

  /// The team for loops that call a user's code, or that hold an array.
  [[nodiscard]] KOKKOS_FUNCTION Solo<false> cautious() const { return Solo<false>(scratch_); }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T* scratch() const {
    return static_cast<T*>(scratch_);
  }

  KOKKOS_FUNCTION void barrier() const {}

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(Body body) const {
    body();
  }

  /// Calls `body(i)` for each i below `count`, in any order.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int count, Body body) const {
    if constexpr (trusted) {  // NOLINT(bugprone-branch-clone): the pragma differs
      LAKKOS_DETAIL_INDEPENDENT
      for (int i = 0; i < count; ++i) body(i);
    } else {
      for (int i = 0; i < count; ++i) body(i);
    }
  }

  /// Calls `row(r)(c)` for each row, and each of 2^`column_bits` columns, in any order.
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int rows, int column_bits, Row row) const {
    for (int r = 0; r < rows; ++r) for_each(1 << column_bits, row(r));
  }

  /// The same, but one thread takes a whole column, from the first row to the last.
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void down_columns(int rows, int column_bits, Row row) const {
    for_each(rows, column_bits, row);
  }

  /// The least `value(i)`, or `largest<T>`. A NaN is passed over.
  template <class T, class Value>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T minimum(int count, Value value) const {
    // Compilers will not reorder a floating-point reduction, so the lanes are spelled out.
    constexpr int lanes = 32;
    T least = largest<T>;
    const int whole = count - count % lanes;
    if (whole > 0) {
      Kokkos::Array<T, lanes> lane;
      for (int c = 0; c < lanes; ++c) lane[c] = least;
      for (int i = 0; i < whole; i += lanes) {
        for_each(lanes, [&](int c) { lane[c] = lesser<T>(lane[c], value(i + c)); });
      }
      for (int c = 0; c < lanes / 4; ++c) {
        least =
            lesser(least, lesser(lesser(lane[c], lane[c + 8]), lesser(lane[c + 16], lane[c + 24])));
      }
    }
    for (int i = whole; i < count; ++i) least = lesser<T>(least, value(i));
    return least;
  }

 private:
  void* scratch_;
};

template <class Member, int size>
class Crew {
 public:
  static constexpr bool shares_scratch = true;

  KOKKOS_FUNCTION Crew(const Member& member, void* scratch) : member_(member), scratch_(scratch) {}

  [[nodiscard]] KOKKOS_FUNCTION Crew cautious() const { return *this; }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T* scratch() const {
    return static_cast<T*>(scratch_);
  }

  KOKKOS_FUNCTION void barrier() const { member_.team_barrier(); }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(Body body) const {
    barrier();
    if (member_.team_rank() == 0) body();
    barrier();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int count, Body body) const {
    for (int i = member_.team_rank(); i < count; i += size) body(i);
    barrier();
  }

  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int rows, int column_bits, Row row) const {
    const int last_column = (1 << column_bits) - 1;
    for_each(rows << column_bits, [&](int i) { row(i >> column_bits)(i & last_column); });
  }

  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void down_columns(int rows, int column_bits, Row row) const {
    for_each(1 << column_bits, [&](int c) {
      for (int r = 0; r < rows; ++r) row(r)(c);
    });
  }

  template <class T, class Value>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T minimum(int count, Value value) const {
    T least = largest<T>;
    for (int i = member_.team_rank(); i < count; i += size) least = lesser<T>(least, value(i));
#if defined(KOKKOS_ENABLE_CUDA) && defined(__CUDA_ARCH__)
    // Kokkos lays a team's threads along the block's y axis.
    using Reduce = cub::BlockReduce<T, 1, cub::BLOCK_REDUCE_WARP_REDUCTIONS, size>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ T result;
    least = Reduce(storage).Reduce(least, [](T a, T b) { return lesser(a, b); });
    if (member_.team_rank() == 0) result = least;
    barrier();
    least = result;
#else
    member_.team_reduce(Kokkos::Min<T>(least));
#endif
    barrier();
    return least;
  }

 private:
  const Member& member_;
  void* scratch_;
};

}  // namespace lakkos::lattice::detail
