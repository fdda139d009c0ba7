#pragma once

#include <lakkos/privacy/detail/clipping.hpp>
#include <lakkos/privacy/detail/keystream.hpp>
#include <lakkos/privacy/detail/portable.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The kernels between a rank's values and the words that it sends. Words are unsigned, so their
// sums wrap.
namespace lakkos::privacy::detail {

/// Moves pooled noise, if there is any, to `target`, and wipes it.
template <class Word>
struct MoveNoise {
  Word* pooled;
  Word* target;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE void operator()(Range range) const {
    if (pooled == nullptr) return;
    Word* __restrict__ const from = pooled;
    Word* __restrict__ const to = target;
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      to[i] = from[i];
      from[i] = 0;
    }
  }
};

/// Clips and truncates a piece of a unit, and adds it to its noise, in one pass. It returns the
/// integer squares of the unit so far.
template <class Word, class T>
struct Encode {
  const T* values;
  MoveNoise<Word> noise;
  Clipping clipping;
  const double* squares;         // of the whole unit
  const std::uint64_t* earlier;  // the integer squares of its earlier pieces, or null

  template <bool pooled, class Range>
  LAKKOS_DETAIL_PORTABLE static std::uint64_t add(Range range, const T* __restrict__ values,
                                                  T factor, Word* __restrict__ pool,
                                                  Word* __restrict__ wire) {
    std::uint64_t total = 0;
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      const std::int32_t steps = Clipping::on_grid(values[i], factor);
      total += Clipping::square(steps);
      if constexpr (pooled) {
        wire[i] = pool[i] + static_cast<Word>(steps);
        pool[i] = 0;
      } else {
        wire[i] += static_cast<Word>(steps);
      }
    }
    return total;
  }

  template <class Range>
  LAKKOS_DETAIL_PORTABLE std::uint64_t operator()(Range range) const {
    const std::uint64_t carried = range.first == 0 && earlier != nullptr ? *earlier : 0;
    const T factor = clipping.factor<T>(*squares);
    if (factor <= 0) {
      noise(range);
      return carried;
    }
    return carried + (noise.pooled != nullptr
                          ? add<true>(range, values, factor, noise.pooled, noise.target)
                          : add<false>(range, values, factor, noise.pooled, noise.target));
  }
};

/// Takes a piece back out if it has brought the unit's integer norm above the sensitivity. The
/// factor's margin should prevent that, but the guarantee does not depend on the margin.
template <class Word, class T>
struct Retract {
  Encode<Word, T> piece;
  const std::uint64_t* grid_squares;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE void operator()(Range range) const {
    if (piece.clipping.holds(*grid_squares)) return;
    const T factor = piece.clipping.template factor<T>(*piece.squares);
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      piece.noise.target[i] -= static_cast<Word>(Clipping::on_grid(piece.values[i], factor));
    }
  }
};

/// Adds sums that are already on the grid to their noise.
template <class Word>
struct AddSums {
  const std::uint64_t* sums;
  MoveNoise<Word> noise;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE void operator()(Range range) const {
    noise(range);
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      noise.target[i] += static_cast<Word>(sums[i]);
    }
  }
};

template <class Word>
struct AddMask {
  Word* wire;
  bool subtracts;

  LAKKOS_DETAIL_PORTABLE void operator()(const std::uint32_t* __restrict__ words, std::size_t first,
                                         std::size_t count) const {
    Word* __restrict__ const out = wire + first;
    const Word flip = subtracts ? ~Word{0} : 0;
    for (std::size_t i = 0; i < count; ++i) out[i] += (word_at<Word>(words, i) ^ flip) - flip;
  }
};

/// The words that lead each call's data. Summed, they say which ranks could not take part.
template <class Word>
struct Status {
  Word budget_spent = 0;
  Word invalid_argument = 0;
  Word other = 0;
  Word rank = 0;  // meaningful if just one refused

  [[nodiscard]] LAKKOS_DETAIL_PORTABLE Word refusals() const {
    return budget_spent + invalid_argument + other;
  }
  [[nodiscard]] LAKKOS_DETAIL_PORTABLE static Status read(const Word* words) {
    return {words[0], words[1], words[2], words[3]};
  }
};

template <class Word>
struct WriteStatus {
  Status<Word> status;
  Word* words;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE void operator()(Range /*one*/) const {
    words[0] = status.budget_spent;
    words[1] = status.invalid_argument;
    words[2] = status.other;
    words[3] = status.rank;
  }
};

/// Turns summed words into values, unless a rank refused.
template <class Word, class T>
struct Decode {
  const Word* status;
  const Word* wire;
  T step;
  T* values;

  template <class Range>
  LAKKOS_DETAIL_PORTABLE void operator()(Range range) const {
    if (Status<Word>::read(status).refusals() != 0) return;
    const Word* __restrict__ const from = wire;
    T* __restrict__ const to = values;
    const T unit = step;
    for (std::size_t i = range.first; i < range.last; i += range.stride) {
      to[i] = static_cast<T>(static_cast<std::make_signed_t<Word>>(from[i])) * unit;
    }
  }
};

}  // namespace lakkos::privacy::detail
