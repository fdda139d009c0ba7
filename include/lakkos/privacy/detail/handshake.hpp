#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/generator.hpp>
#include <lakkos/privacy/mechanism.hpp>
#include <lakkos/privacy/threat.hpp>

#include <sodium.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace lakkos::privacy::detail {

/// The ranks with which `rank` shares a mask: its nearest on a circle. That is a Harary graph,
/// which stays connected without any `colluders` ranks.
inline std::vector<int> mask_partners(int rank, int ranks, int colluders) {
  std::vector<int> partners;
  for (int distance = 1; distance <= colluders / 2 + 1 && 2 * distance <= ranks; ++distance) {
    partners.push_back((rank + distance) % ranks);
    if (2 * distance < ranks) partners.push_back((rank - distance + ranks) % ranks);
  }
  return partners;
}

/// BLAKE2b, under a key, of values that have a fixed size and no padding.
template <class... Parts>
Key derive(const Key& key, std::string_view purpose, const Parts&... parts) {
  crypto_generichash_state state;
  Key derived;
  const auto add = [&](const void* bytes, std::size_t count) {
    crypto_generichash_update(&state, static_cast<const unsigned char*>(bytes), count);
  };
  crypto_generichash_init(&state, key.bytes.data(), key.bytes.size(), derived.bytes.size());
  add(purpose.data(), purpose.size());
  (add(&parts, sizeof parts), ...);
  crypto_generichash_final(&state, derived.bytes.data(), derived.bytes.size());
  sodium_memzero(&state, sizeof state);
  return derived;
}

/// One of a pair of ranks adds the keystream, and the other subtracts it.
struct MaskKey {
  Key key;
  bool subtracts;
};

/// One rank's side of the masked model's key exchange. The ranks gather their `offer`s, `accept`
/// them, and check that their `proof`s sum to zero.
class Handshake {
 public:
  Handshake(const Threat& threat, int rank, int ranks)
      : rank_(rank),
        partners_(mask_partners(rank, ranks, threat.colluders())),
        identities_(threat.identities()) {
    using lakkos::detail::require;
    if (!identities_) return;
    require(std::ssize(identities_->ranks) == ranks, "there are ", identities_->ranks.size(),
            " identities for ", ranks, " ranks");
    require(identities_->ranks[rank] == public_key(identities_->secret),
            "the secret key is not that of identity ", rank);
  }

  [[nodiscard]] PublicKey offer() const { return public_key(ephemeral_); }

  void accept(std::span<const PublicKey> offers) {
    for (const int partner : partners_) {
      const Key lasting =
          identities_ ? shared(identities_->secret, identities_->ranks[partner], partner) : Key{};
      const int low = std::min(rank_, partner);
      const int high = std::max(rank_, partner);
      const PublicKey mine = offer();  // not what came back from the wire
      const bool subtracts = rank_ == high;
      secrets_.push_back(
          {derive(shared(ephemeral_, offers[partner], partner), "lakkos pair 1", lasting.bytes, low,
                  high, subtracts ? offers[partner] : mine, subtracts ? mine : offers[partner]),
           subtracts});
    }
    ephemeral_ = {};
  }

  [[nodiscard]] std::uint64_t proof() const {
    std::uint64_t sum = 0;
    for (const MaskKey& secret : secrets_) {
      std::uint64_t word = 0;
      std::memcpy(&word, derive(secret.key, "lakkos proof 1").bytes.data(), sizeof word);
      sum += secret.subtracts ? 0 - word : word;
    }
    return sum;
  }

  /// The keys of one engine, whose `serial` number is never used again. They cancel only against
  /// those of a partner that adds the same noise to as many values.
  [[nodiscard]] std::vector<MaskKey> mask_keys(std::uint64_t serial, std::uint64_t size,
                                               const Calibration& grid) const {
    std::vector<MaskKey> keys = secrets_;
    for (MaskKey& mask : keys) {
      mask.key = derive(mask.key, "lakkos mask 1", serial, size, grid.sensitivity, grid.share_scale,
                        grid.bits);
    }
    return keys;
  }

 private:
  static Key shared(const Key& mine, const PublicKey& theirs, int partner) {
    Key secret;
    lakkos::detail::require(
        crypto_scalarmult(secret.bytes.data(), mine.bytes.data(), theirs.data()) == 0,
        "the public key of rank ", partner, " is not a usable X25519 key");
    return secret;
  }

  int rank_;
  std::vector<int> partners_;
  std::optional<Identities> identities_;
  Key ephemeral_ = Key::random();
  std::vector<MaskKey> secrets_;
};

}  // namespace lakkos::privacy::detail
