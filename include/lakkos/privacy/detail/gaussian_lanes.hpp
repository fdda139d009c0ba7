#pragma once

#include <lakkos/privacy/detail/gaussian_draw.hpp>
#include <lakkos/privacy/detail/keystream.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace lakkos::privacy::detail {

/// The same 32-bit draws for a host's run, three times as fast. It proposes them all without a
/// branch, and mends the caps afterwards. The vectors are spelt out, as compilers make a poor job
/// of the look-ups.
struct GaussianLanes : GaussianDraws<std::int32_t> {
  __attribute__((noinline)) void operator()(const std::uint32_t* words, std::size_t first,
                                            std::size_t count) const {
    using Lanes = std::uint32_t __attribute__((vector_size(16)));
    using Signed = std::int32_t __attribute__((vector_size(16)));
    constexpr int bits = Table::threshold_bits;
    constexpr std::uint32_t low = (1U << bits) - 1;
    const std::uint32_t* const columns = table->columns;
    const int shift = table->shift;
    const std::uint32_t offset = (1U << shift) - 1;
    std::int32_t* const out = values + first;

    std::size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      Lanes word;
      std::memcpy(&word, words + i, sizeof word);
      const Lanes column{columns[words[i] >> bits], columns[words[i + 1] >> bits],
                         columns[words[i + 2] >> bits], columns[words[i + 3] >> bits]};
      const auto own = reinterpret_cast<Lanes>(reinterpret_cast<Signed>(word & low) <
                                               reinterpret_cast<Signed>(column & low));
      const Lanes shape = ((word & own) | (column & ~own)) >> bits;
      const Lanes value = (shape - Table::centre) << shift | (word & offset);
      std::memcpy(out + i, &value, sizeof value);
    }
    for (; i < count; ++i) out[i] = propose(columns[column_of(words[i])], shift, words[i]);
    mend(first, count);
  }

  void mend(std::size_t first, std::size_t count) const {
    std::int32_t* const out = values + first;
    const std::int32_t least = lowest(table->shift);
    std::array<char, host_run> in_cap;
    for (std::size_t i = 0; i < count; ++i) in_cap[i] = out[i] < least ? 1 : 0;

    SpareWords spare(spare_generator, first_draw + first);
    const std::string_view flags(in_cap.data(), count);
    for (std::size_t i = flags.find(1); i != std::string_view::npos; i = flags.find(1, i + 1)) {
      out[i] = settle(*table, out[i], spare);
    }
  }
};

}  // namespace lakkos::privacy::detail
