#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/detail/bits.hpp>
#include <lakkos/lattice/detail/job.hpp>
#include <lakkos/lattice/detail/transform.hpp>
#include <lakkos/lattice/tiling.hpp>

#include <Kokkos_Core.hpp>
#include <bit>
#include <cstddef>
#include <type_traits>

namespace lakkos::lattice::detail {

/// One bit of a transform along the last index of a View with any strides. Earlier indices vary
/// fastest, which suits `LayoutLeft`.
template <class Op, class T, std::size_t rank>
struct StridedButterfly {
  T* data;
  Kokkos::Array<Index, rank> extents;
  Kokkos::Array<Index, rank> strides;
  int bit;

  KOKKOS_FUNCTION void operator()(Index pair) const {
    T* clear = data;
    for (std::size_t d = 0; d + 1 < rank; pair /= extents[d++]) {
      clear += pair % extents[d] * strides[d];
    }
    clear += open_gap(pair, bit, 1) * strides[rank - 1];
    Op::apply(*clear, clear[strides[rank - 1] << bit]);
  }
};

/// Whether values can be kept in raw scratch and vector registers.
template <class T>
inline constexpr bool is_plain_number = std::is_arithmetic_v<T>;

template <class T>
inline constexpr bool is_plain_number<Kokkos::complex<T>> = true;

template <ExecutionSpace Exec>
void require_valid(const Tiling& tiling) {
  using lakkos::detail::require;
  constexpr int most = Backend<Exec>::scratch_level == 0 ? 32 << 10 : 16 << 20;
  require(tiling.pass_bits >= 1 && tiling.strip_bits >= 0,
          "a tiling needs pass_bits of at least 1 and strip_bits of at least 0, not ",
          tiling.pass_bits, " and ", tiling.strip_bits);
  for (const int bytes : {tiling.tile_bytes, tiling.block_bytes}) {
    require(bytes >= 1 && bytes <= most, "tiles and blocks on ", Exec::name(), " take 1 to ", most,
            " bytes, not ", bytes);
  }
}

template <class Op, ExecutionSpace Exec, AnyView Values>
void transform_view(const char* label, const Exec& exec, const Values& values,
                    const Tiling& tiling) {
  static_assert(lakkos::detail::can_access<Exec, typename Values::memory_space>,
                "lakkos: the execution space cannot access this View's memory space");
  using T = typename Values::value_type;
  constexpr std::size_t rank = Values::rank();
  const std::size_t length = values.extent(rank - 1);
  lakkos::detail::require(std::has_single_bit(length), label,
                          " needs a last extent that is a power of two, not ", length);
  require_valid<Exec>(tiling);
  const int bits = bits_within(length);
  const auto size = static_cast<Index>(values.size());
  if (size == 0) return;

  if constexpr (is_plain_number<T>) {
    if (values.stride(rank - 1) == 1 && values.span_is_contiguous()) {
      const Stack<const T> tables{values.data(), size >> bits, bits};
      return run(label, exec, 1, transform_job<Op>(tables, values.data(), tiling, 1));
    }
  }
  StridedButterfly<Op, T, rank> butterfly{values.data(), {}, {}, bits};
  for (std::size_t d = 0; d < rank; ++d) {
    butterfly.extents[d] = static_cast<Index>(values.extent(d));
    butterfly.strides[d] = static_cast<Index>(values.stride(d));
  }
  while (--butterfly.bit >= 0) for_range(label, exec, size / 2, butterfly);
}

}  // namespace lakkos::lattice::detail
