#pragma once

#include <lakkos/privacy/detail/loops.hpp>
#include <lakkos/privacy/detail/portable.hpp>
#include <lakkos/privacy/generator.hpp>

#include <sodium.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// How many values of `T` one block of a generator yields.
template <class T>
inline constexpr std::size_t per_block = 64 / sizeof(T);

template <class T>
constexpr std::size_t blocks_for(std::size_t count) {
  return (count + per_block<T> - 1) / per_block<T>;
}

/// A host's kernel gets its words in runs of this many values, which stay in cache.
inline constexpr std::size_t host_run = 2048;

/// The `i`th uniform `Word`, of 32 or 64 bits.
template <class Word>
LAKKOS_DETAIL_PORTABLE Word word_at(const std::uint32_t* words, std::size_t i) {
  if constexpr (sizeof(Word) == 4) {
    return words[i];
  } else {
    return words[2 * i] | Word{words[2 * i + 1]} << 32;
  }
}

struct Position {
  std::uint64_t stream;
  std::uint64_t block;
};

/// On a GPU, each thread makes a block in its registers and uses it up.
template <class Word, class Ref, class Use>
struct UseBlocks {
  Ref generator;
  Position start;
  std::size_t count;
  Use use;

  LAKKOS_DETAIL_PORTABLE void operator()(Comb blocks) const {
    constexpr std::size_t most = per_block<Word>;
    for (std::size_t block = blocks.first; block < blocks.last; block += blocks.stride) {
      std::uint32_t words[16];
      generator.block(start.stream, start.block + block, words);
      const std::size_t first = block * most;
      if (first + most <= count) {
        use(words, first, most);  // a constant, so that the loop unrolls
      } else {
        use(words, first, count - first);
      }
    }
  }
};

/// A generator that feeds a kernel.
template <Generator G>
class Keystream {
 public:
  explicit Keystream(G generator) { workers_.push_back(std::move(generator)); }

  /// Calls `use(words, first, n)` on runs that cover `count` values. Value `first + i` gets
  /// `word_at<Word>(words, i)`, which is the same on every backend. Each host thread has a copy
  /// of `use`.
  template <class Word, Backend B, class Use>
  void feed(const B& backend, const char* label, Position start, std::size_t count,
            const Use& use) {
    if constexpr (HostBackend<B>) {
      while (std::ssize(workers_) < backend.workers()) workers_.push_back(G(workers_.front()));
      backend.for_each(label, count, [&](Tile tile) { feed_tile<Word>(tile, start, use); });
    } else {
      static_assert(KernelGenerator<G>, "this generator runs on the host alone: use ChaCha20");
      const auto ref = workers_.front().ref();
      backend.for_each(label, blocks_for<Word>(count),
                       UseBlocks<Word, decltype(ref), Use>{ref, start, count, use});
    }
  }

 private:
  template <class Word, class Use>
  void feed_tile(Tile tile, Position start, Use use) {
    alignas(64) std::array<std::uint32_t, blocks_for<Word>(host_run) * 16> words;
    const auto needed = [&](std::size_t first) { return std::min(host_run, tile.last - first); };
    for (std::size_t first = tile.first; first < tile.last; first += host_run) {
      workers_[tile.worker].fill(start.stream, start.block + first / per_block<Word>,
                                 std::span(words).first(blocks_for<Word>(needed(first)) * 16));
      use(words.data(), first, needed(first));
    }
    sodium_memzero(words.data(), blocks_for<Word>(needed(tile.first)) * 64);
  }

  std::vector<G> workers_;
};

}  // namespace lakkos::privacy::detail
