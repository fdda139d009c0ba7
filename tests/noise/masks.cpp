#include <lakkos/privacy/detail/engine.hpp>
#include <lakkos/privacy/detail/handshake.hpp>

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/seeded.hpp"
#include "support/statistics.hpp"

namespace lakkos::privacy::detail {
namespace {

bool connected_without(unsigned removed, int ranks, int colluders) {
  std::vector<int> queue{std::countr_one(removed)};
  unsigned reached = removed | 1U << queue[0];
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const int partner : mask_partners(queue[i], ranks, colluders)) {
      if ((reached >> partner & 1) == 0) queue.push_back(partner);
      reached |= 1U << partner;
    }
  }
  return std::popcount(reached) == ranks;
}

TEST_CASE("the masks' graph stays connected without any set of colluders") {
  for (int ranks = 1; ranks <= 11; ++ranks) {
    bool connected = true;
    for (unsigned removed = 0; removed + 1 < 1U << ranks; ++removed) {
      connected = connected && connected_without(removed, ranks, std::popcount(removed));
    }
    CHECK(connected);
  }
  CHECK(mask_partners(0, 8192, 1) == std::vector{1, 8191});
}

/// Every rank's side of an exchange, whose offers pass through `wire`.
std::vector<Handshake> shake(const std::vector<Threat>& threats,
                             const std::function<void(std::vector<PublicKey>&)>& wire = {}) {
  std::vector<Handshake> sides;
  std::vector<PublicKey> offers;
  for (const Threat& threat : threats) {
    sides.emplace_back(threat, std::ssize(offers), std::ssize(threats));
    offers.push_back(sides.back().offer());
  }
  if (wire) wire(offers);
  for (Handshake& side : sides) side.accept(offers);
  return sides;
}

bool proofs_cancel(const std::vector<Handshake>& sides) {
  std::uint64_t sum = 0;
  for (const Handshake& side : sides) sum += side.proof();
  return sum == 0;
}

TEST_CASE("an altered or unusable key is found") {
  const std::vector<Threat> threats(5, Threat::masked(2));
  CHECK(proofs_cancel(shake(threats)));
  CHECK(
      !proofs_cancel(shake(threats, [](auto& offers) { offers[3] = public_key(Key::random()); })));
  CHECK_THROWS_WITH(shake(threats, [](auto& offers) { offers[3] = {}; }),
                    Catch::Matchers::ContainsSubstring("rank 3 is not a usable"));
}

TEST_CASE("with identities, an impostor does not get the masks") {
  const Key keys[] = {Key::random(), Key::random(), Key::random()};
  const auto as = [&](int secret, int first, int second) {
    return Threat::masked(
        0, Identities{keys[secret], {public_key(keys[first]), public_key(keys[second])}});
  };
  CHECK(proofs_cancel(shake({as(0, 0, 1), as(1, 0, 1)})));
  CHECK(!proofs_cancel(shake({as(0, 0, 1), as(2, 0, 2)})));
  CHECK(!proofs_cancel(shake({as(0, 0, 1), Threat::masked(0)})));
  CHECK_THROWS_WITH(shake({as(0, 0, 1), as(2, 0, 1)}), "the secret key is not that of identity 1");
  CHECK_THROWS_WITH(shake({as(0, 0, 1)}), "there are 2 identities for 1 ranks");
}

TEST_CASE("every partial sum on the wire is uniform, and new in each call") {
  constexpr int ranks = 5;
  constexpr std::size_t size = 8000;
  const Threat threat = Threat::masked(1);
  const Calibration grid = calibrate(size, ranks, Unit::rank, threat, {1, 0.01});
  const std::vector<float> values(size, 0.01F);

  // For each rank, its two calls end to end.
  std::vector<std::vector<std::uint32_t>> sent;
  for (const Handshake& side : shake(std::vector(ranks, threat))) {
    Engine<std::int32_t, test::Seeded<>> engine(
        Loops{}, {size, size, 1, grid, {}, side.mask_keys(0, size, grid)});
    auto& words = sent.emplace_back();
    for (int call = 0; call < 2; ++call) {
      engine.begin(Loops{}, values.data());
      for (const Piece piece : {Piece{0, size / 2}, Piece{size / 2, size / 2}}) {
        const auto part = engine.encode(Loops{}, values.data(), piece).last(piece.count);
        words.insert(words.end(), part.begin(), part.end());
      }
    }
  }

  for (unsigned subset = 1; subset < 1U << ranks; ++subset) {
    std::vector<std::uint32_t> sum(2 * size);
    for (int rank = 0; rank < ranks; ++rank) {
      if ((subset >> rank & 1) != 0)
        std::ranges::transform(sum, sent[rank], sum.begin(), std::plus{});
    }
    for (const std::size_t lag : {size / 2, size}) {
      std::vector<double> counts(64);
      for (std::size_t i = 0; i < size; ++i) ++counts[(sum[i] - sum[i + lag]) >> 26];
      const double score = test::fit_score(counts, std::vector<double>(64, size / 64.0));
      CAPTURE(subset, lag);
      CHECK((std::popcount(subset) == ranks ? score > 100 : score < 6.5));
    }
  }
}

}  // namespace
}  // namespace lakkos::privacy::detail
