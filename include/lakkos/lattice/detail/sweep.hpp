#pragma once

#include <lakkos/lattice/detail/bits.hpp>

#include <Kokkos_Core.hpp>
#include <cstring>
#include <utility>

// A transform applies a butterfly to each pair of values whose indices differ in one bit, for each
// bit in turn. Bits always go from the highest to the lowest, so no tiling changes the rounding.
namespace lakkos::lattice::detail {

struct SubsetZeta {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& clear, T& set) {
    set += clear;
  }
};

struct SupersetZeta {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& clear, T& set) {
    clear += set;
  }
};

struct SubsetMoebius {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& clear, T& set) {
    set -= clear;
  }
};

struct SupersetMoebius {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& clear, T& set) {
    clear -= set;
  }
};

/// Sums over the states that are disjoint from the index: the subset zeta transform, reversed.
/// It turns weights into the weight of "all of this pool are negative", indexed by the pool.
struct DisjointZeta {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& clear, T& set) {
    const T both = clear + set;
    set = clear;
    clear = both;
  }
};

/// Three bits at a time keep eight values in registers, for a third of the loads and stores.
inline constexpr int max_radix_bits = 3;

/// How many of the bits below `high` the next sweep takes. The odd ones go first.
KOKKOS_FORCEINLINE_FUNCTION constexpr int radix_below(int high) {
  return (high - 1) % max_radix_bits + 1;
}

/// Transforms the values `in[i * in_step]` into `out[i * out_step]`, which may be the same.
template <class Op, class T, int... i>
KOKKOS_FORCEINLINE_FUNCTION void butterflies(const T* in, Index in_step, T* out, Index out_step,
                                             std::integer_sequence<int, i...> /*indices*/) {
  constexpr int count = sizeof...(i);
  Kokkos::Array<T, count> v{in[i * in_step]...};
  ((count > 4 && (i & 4) != 0 ? Op::apply(v[i & ~4], v[i]) : void()), ...);
  ((count > 2 && (i & 2) != 0 ? Op::apply(v[i & ~2], v[i]) : void()), ...);
  ((count > 1 && (i & 1) != 0 ? Op::apply(v[i & ~1], v[i]) : void()), ...);
  ((out[i * out_step] = v[i]), ...);
}

template <class Op, class T>
KOKKOS_FORCEINLINE_FUNCTION void last_butterflies(T* values) {
  butterflies<Op>(values, 1, values, 1, std::make_integer_sequence<int, 8>{});
}

#if defined(__has_builtin) && !defined(__CUDACC__) && !defined(__HIPCC__) && \
    !defined(SYCL_LANGUAGE_VERSION)
#if __has_builtin(__builtin_shufflevector)
/// The lowest bit pairs values within a vector register. Left to find the shuffles themselves,
/// compilers take over twice as long, which is a tenth of a whole transform.
template <class Op>
KOKKOS_FORCEINLINE_FUNCTION void last_butterflies(double* values) {
  using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;
  Pair v[4];
  for (Index i = 0; i < 4; ++i) v[i] = Pair{values[2 * i], values[2 * i + 1]};
  Op::apply(v[0], v[2]);
  Op::apply(v[1], v[3]);
  for (int i = 0; i < 4; i += 2) {
    Op::apply(v[i], v[i + 1]);
    Pair clear = __builtin_shufflevector(v[i], v[i + 1], 0, 2);
    Pair set = __builtin_shufflevector(v[i], v[i + 1], 1, 3);
    Op::apply(clear, set);
    v[i] = __builtin_shufflevector(clear, set, 0, 2);
    v[i + 1] = __builtin_shufflevector(clear, set, 1, 3);
  }
  for (Index i = 0; i < 4; ++i) std::memcpy(values + 2 * i, &v[i], sizeof(Pair));
}
#endif
#endif

/// Rows of contiguous values, `stride` apart.
template <class T>
struct Rows {
  T* data;
  Index stride;
};

/// Which bits of a tile's row number a sweep transforms.
struct Sweep {
  int row_bits;
  int column_bits;
  int low_bit;
  int radix_bits;
};

template <class Op, int radix_bits, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION void sweep_by(const Team& team, Rows<const T> in, Rows<T> out,
                                          Sweep shape) {
  team.for_each(1 << (shape.row_bits - radix_bits), shape.column_bits, [=](int group) {
    const int row = open_gap(group, shape.low_bit, radix_bits);
    const T* from = in.data + row * in.stride;
    T* to = out.data + row * out.stride;
    return [=](int c) {
      butterflies<Op>(from + c, in.stride << shape.low_bit, to + c, out.stride << shape.low_bit,
                      std::make_integer_sequence<int, 1 << radix_bits>{});
    };
  });
}

template <class Op, class Team, class T>
KOKKOS_FUNCTION void sweep(const Team& team, Rows<const T> in, Rows<T> out, Sweep shape) {
  switch (shape.radix_bits) {
    case 1:
      return sweep_by<Op, 1>(team, in, out, shape);
    case 2:
      return sweep_by<Op, 2>(team, in, out, shape);
    default:
      return sweep_by<Op, 3>(team, in, out, shape);
  }
}

/// Transforms the three bits from `low` up, in place among 2^`bits` contiguous values.
template <class Op, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION void sweep_in_place(const Team& team, T* values, int bits, int low) {
  const Index stride = two_to(low);
  team.for_each(1 << (bits - low - max_radix_bits), low, [=](int group) {
    T* first = values + (Index{group} << (low + max_radix_bits));
    return [=](int c) {
      butterflies<Op>(first + c, stride, first + c, stride, std::make_integer_sequence<int, 8>{});
    };
  });
}

/// A contiguous block that is transformed depth first, so that its last sweeps run in the nearest
/// cache.
struct Descent {
  int block_bits;
  int strip_bits;

  [[nodiscard]] KOKKOS_FUNCTION int block_size() const { return 1 << block_bits; }
  [[nodiscard]] KOKKOS_FUNCTION int strip_size() const { return 1 << strip_bits; }

  /// Finishes the strip at offset `at` of `work`, from the block `source`. Strips go in order. One
  /// may be skipped, if all whose offsets hold its bits are too.
  template <class Op, class Team, class T>
  KOKKOS_FUNCTION void finish(const Team& team, const T* source, T* work, int at) const {
    if (block_bits == 0) team.once([=] { *work = *source; });
    for (int high = block_bits; high > 0; high -= radix_below(high)) {
      const int span = greater(high, strip_bits);
      if ((at & ((1 << span) - 1)) != 0) continue;
      const int low = high - radix_below(high);
      T* values = work + at;
      if (high == block_bits) {
        sweep<Op>(team, Rows<const T>{source, two_to(low)}, Rows<T>{work, two_to(low)},
                  Sweep{high - low, low, 0, high - low});
      } else if (low == 0) {
        team.for_each(1 << (span - max_radix_bits),
                      [=](int i) { last_butterflies<Op>(values + 8 * Index{i}); });
      } else if (low == max_radix_bits) {
        sweep_in_place<Op>(team, values, span,
                           max_radix_bits);  // short loops need a constant shape
      } else {
        sweep_in_place<Op>(team, values, span, low);
      }
    }
  }
};

}  // namespace lakkos::lattice::detail
