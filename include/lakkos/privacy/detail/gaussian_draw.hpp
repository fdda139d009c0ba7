#pragma once

#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/detail/fixed_point.hpp>
#include <lakkos/privacy/detail/gaussian_table.hpp>
#include <lakkos/privacy/detail/keystream.hpp>
#include <lakkos/privacy/detail/portable.hpp>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lakkos::privacy::detail {

/// As many more random words as rejection turns out to need, made so many blocks at a time.
template <int blocks>
class SpareWords {
 public:
  LAKKOS_DETAIL_PORTABLE SpareWords(const ChaCha20::Ref& generator, std::uint64_t stream)
      : generator_(generator), stream_(stream) {}

  LAKKOS_DETAIL_PORTABLE std::uint32_t next() {
    const std::uint64_t block = used_ / 16;
    if (used_ % 16 == 0 && block % blocks == 0) refill(block);
    return words_[block % blocks][used_++ % 16];
  }

 private:
  __attribute__((noinline)) LAKKOS_DETAIL_PORTABLE void refill(std::uint64_t first) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
    if constexpr (blocks > 1) {
      const Key key{std::bit_cast<decltype(Key::bytes)>(generator_)};
      ChaCha20(key).fill(stream_, first, {&words_[0][0], sizeof words_ / sizeof words_[0][0]});
      return;
    }
#endif
    for (int i = 0; i < blocks; ++i) generator_.block(stream_, first + i, words_[i]);
  }

  const ChaCha20::Ref& generator_;
  std::uint64_t stream_;
  std::uint64_t used_ = 0;
  std::uint32_t words_[blocks][16];
};

/// A point in a cap, at the height `base + thickness * u`. Of the uniform u, only the leading bits
/// have been drawn.
struct CapPoint {
  static constexpr int known_bits = 32 - GaussianTable::zone_bits;

  double x;
  double base;
  double thickness;
  double u;
};

template <class Words>
__attribute__((noinline, cold)) LAKKOS_DETAIL_PORTABLE bool exactly_under_curve(
    const GaussianTable& table, const CapPoint& point, Words& spare) {
  Fixed u = Fixed::of(point.u);
  u.limb[Fixed::fraction_limbs - 1] |= spare.next() >> CapPoint::known_bits;
  for (int limb = Fixed::fraction_limbs - 2; limb >= 0; --limb) u.limb[limb] = spare.next();
  const Fixed x = Fixed::of(point.x < 0 ? -point.x : point.x);
  const Fixed exponent = Fixed::of(table.rate) * x * x;
  return exponent < Fixed::of(128) && Fixed::of(point.base) + Fixed::of(point.thickness) * u <
                                          Fixed::of(table.peak) * exp_of_minus(exponent);
}

/// Doubles decide, unless their errors or the rest of u could change the answer.
template <class Words>
LAKKOS_DETAIL_PORTABLE bool under_curve(const GaussianTable& table, const CapPoint& point,
                                        Words& spare) {
  const double curve = table.peak * ::exp(-table.rate * point.x * point.x);
  const double gap = curve - (point.base + point.thickness * point.u);
  const double margin = curve * 0x1p-36 + point.thickness * (2.0 / (1 << CapPoint::known_bits));
  return ::fabs(gap) > margin ? gap > 0 : exactly_under_curve(table, point, spare);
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

  LAKKOS_DETAIL_PORTABLE static std::size_t column_of(Word word) {
    return word >> (8 * sizeof(Word) - Table::column_bits);
  }

  /// A uniform point of the rectangle that the word picks in its column. Caps come out as the
  /// buckets just below the lowest rectangle.
  LAKKOS_DETAIL_PORTABLE static Int propose(std::uint32_t column, int shift, Word word) {
    const auto pick = static_cast<std::uint32_t>(word >> (8 * sizeof(Word) - 32));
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
      const std::uint32_t bits = spare.next();
      const int bucket = Table::first_bucket + (cap << Table::zone_bits) +
                         static_cast<int>(bits >> CapPoint::known_bits);
      const Int x = Int{bucket} << shift | (proposal & ((Int{1} << shift) - 1));
      const bool on_rectangle = bucket >= -Table::reach && bucket < Table::reach;
      const CapPoint point{
          static_cast<double>(x), on_rectangle ? table.areas[Table::centre + bucket] : 0.0,
          table.areas[cap] / double{1 << Table::zone_bits}, (bits << Table::zone_bits) * 0x1p-32};
      if (under_curve(table, point, spare)) return x;
      const std::uint32_t again[2] = {spare.next(), sizeof(Word) == 8 ? spare.next() : 0};
      const auto word = word_at<Word>(again, 0);
      proposal = propose(table.columns[column_of(word)], shift, word);
    }
  }

  LAKKOS_DETAIL_PORTABLE void operator()(const std::uint32_t* words, std::size_t first,
                                         std::size_t count) const {
    const int shift = table->shift;
    SpareWords<1> spare(spare_generator, first_draw + first);
    for (std::size_t i = 0; i < count; ++i) {
      const auto word = word_at<Word>(words, i);
      const Int value = propose(table->columns[column_of(word)], shift, word);
      values[first + i] = value < lowest(shift) ? settle(*table, value, spare) : value;
    }
  }

  LAKKOS_DETAIL_PORTABLE static Int lowest(int shift) { return -(Int{Table::reach} << shift); }
};

}  // namespace lakkos::privacy::detail
