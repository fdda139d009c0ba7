#pragma once

#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/detail/fixed_point.hpp>
#include <lakkos/privacy/detail/gaussian_table.hpp>
#include <lakkos/privacy/detail/keystream.hpp>
#include <lakkos/privacy/detail/portable.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lakkos::privacy::detail {

/// As many more random words as rejection turns out to need, made only when asked for.
class SpareWords {
 public:
  LAKKOS_DETAIL_PORTABLE SpareWords(const ChaCha20::Ref& generator, std::uint64_t stream)
      : generator_(generator), stream_(stream) {}

  LAKKOS_DETAIL_PORTABLE std::uint64_t next() {
    if (used_ % 8 == 0) generator_.block(stream_, used_ / 8, words_);
    return word_at<std::uint64_t>(words_, used_++ % 8);
  }

 private:
  const ChaCha20::Ref& generator_;
  std::uint64_t stream_;
  std::uint64_t used_ = 0;
  std::uint32_t words_[16];
};

/// A point in a cap. Its height is `base + thickness * u`, where `u` begins with `leading_bits`.
struct CapPoint {
  double x;
  double base;
  double thickness;
  std::uint64_t leading_bits;
};

template <class Words>
__attribute__((noinline)) LAKKOS_DETAIL_PORTABLE bool exactly_under_curve(
    const GaussianTable& table, const CapPoint& point, Words& spare) {
  Fixed u;
  for (int limb = Fixed::fraction_limbs - 1; limb > 0; limb -= 2) {
    const std::uint64_t bits =
        limb == Fixed::fraction_limbs - 1 ? point.leading_bits : spare.next();
    u.limb[limb] = static_cast<std::uint32_t>(bits >> 32);
    u.limb[limb - 1] = static_cast<std::uint32_t>(bits);
  }
  const Fixed x = Fixed::of(point.x < 0 ? -point.x : point.x);
  const Fixed exponent = Fixed::of(table.rate) * x * x;
  return exponent < Fixed::of(128) && Fixed::of(point.base) + Fixed::of(point.thickness) * u <
                                          Fixed::of(table.peak) * exp_of_minus(exponent);
}

/// Doubles decide unless the point is within a margin, far above their errors, of the curve.
template <class Words>
LAKKOS_DETAIL_PORTABLE bool under_curve(const GaussianTable& table, const CapPoint& point,
                                        Words& spare) {
  const double curve = table.peak * ::exp(-table.rate * point.x * point.x);
  const double u = static_cast<double>(static_cast<std::int64_t>(point.leading_bits >> 11));
  const double gap = curve - (point.base + point.thickness * u * 0x1p-53);
  const double margin = (curve + point.base + point.thickness) * 0x1p-36;
  if (gap > margin || gap < -margin) return gap > 0;
  return exactly_under_curve(table, point, spare);
}

/// Draws from a table: a word for each value, and spare ones for the few that land in a cap.
template <class Int>
struct GaussianDraws {
  using Word = std::make_unsigned_t<Int>;
  using Table = GaussianTable;

  const Table* table;
  ChaCha20::Ref spare_generator;
  std::uint64_t first_draw;  // over the generator's life; it names each run's spare stream
  Int* values;

  /// A uniform point of the rectangle that the word picks. Caps come out as the buckets just
  /// below the lowest rectangle.
  LAKKOS_DETAIL_PORTABLE static Int propose(const std::uint32_t* columns, int shift, Word word) {
    const auto pick = static_cast<std::uint32_t>(word >> (8 * sizeof(Word) - 32));
    const std::uint32_t column = columns[pick >> Table::threshold_bits];
    // Compilers would make a branch of ?:, and it would be mispredicted half the time.
    constexpr std::uint32_t low = (1 << Table::threshold_bits) - 1;
    const auto own =
        static_cast<std::uint32_t>(static_cast<std::int32_t>((pick & low) - (column & low)) >> 31);
    const Word shape = (column ^ ((column ^ pick) & own)) >> Table::threshold_bits;
    return static_cast<Int>((shape - Table::centre) << shift | (word & ((Word{1} << shift) - 1)));
  }

  /// Turns a proposal into a draw. After a rejection it starts again from the top.
  template <class Words>
  __attribute__((noinline)) LAKKOS_DETAIL_PORTABLE static Int settle(const Table& table,
                                                                     Int proposal, Words& spare) {
    const int shift = table.shift;
    while (true) {
      const auto cap = static_cast<int>(proposal >> shift) + Table::centre;
      if (cap >= Table::caps) return proposal;
      const std::int64_t zone = Table::first_bucket + (cap << Table::zone_bits);
      const std::int64_t x = (zone << shift) + static_cast<std::int64_t>(
                                                   spare.next() >> (64 - Table::zone_bits - shift));
      const std::int64_t bucket = x >> shift;
      const bool on_rectangle = bucket >= -Table::reach && bucket < Table::reach;
      const CapPoint point{static_cast<double>(x),
                           on_rectangle ? table.areas[Table::centre + bucket] : 0.0,
                           table.areas[cap] / double{1 << Table::zone_bits}, spare.next()};
      if (under_curve(table, point, spare)) return static_cast<Int>(x);
      proposal = propose(table.columns, shift, static_cast<Word>(spare.next()));
    }
  }

  LAKKOS_DETAIL_PORTABLE void operator()(const std::uint32_t* __restrict__ words, std::size_t first,
                                         std::size_t count) const {
    const std::uint32_t* __restrict__ const columns = table->columns;
    const int shift = table->shift;
    const Int lowest = -(Int{Table::reach} << shift);
    Int* __restrict__ const out = values + first;
    SpareWords spare(spare_generator, first_draw + first);

    // Caps are rare, so groups are proposed without a branch and mended afterwards.
    constexpr std::size_t group = 32;
    const auto draw = [&](std::size_t from, std::size_t n) {
      Int least = 0;
      for (std::size_t i = 0; i < n; ++i) {
        const Int value = propose(columns, shift, word_at<Word>(words, from + i));
        out[from + i] = value;
        least = value < least ? value : least;
      }
      if (least >= lowest) return;
      for (std::size_t i = from; i < from + n; ++i) {
        if (out[i] < lowest) out[i] = settle(*table, out[i], spare);
      }
    };
    std::size_t done = 0;
    for (; done + group <= count; done += group) draw(done, group);
    draw(done, count - done);
  }
};

}  // namespace lakkos::privacy::detail
