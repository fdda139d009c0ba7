#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/detail/handshake.hpp>
#include <lakkos/privacy/detail/mpi_link.hpp>
#include <lakkos/privacy/detail/mpi_sum.hpp>
#include <lakkos/privacy/mechanism.hpp>
#include <lakkos/privacy/threat.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// What the ranks of one communicator have agreed, from which each builds a sum of any size alone.
class MpiPlan {
 public:
  /// Collective. If it throws, it does so on every rank.
  template <Generator G>
  [[nodiscard]] static std::shared_ptr<const MpiPlan> agree(const MpiLink& link,
                                                            const Threat& threat, Budget budget,
                                                            const Mechanism& mechanism) {
    std::shared_ptr<MpiPlan> plan;
    link.together([&] {
      plan = std::make_shared<MpiPlan>(
          MpiPlan(link, threat, std::move(budget), mechanism, &make_mpi_sum<G>));
    });
    link.require_same(plan->lines(G::name));
    if (plan->handshake_) plan->exchange_keys(link);
    return plan;
  }

  /// Its masks cancel against those of the same `lineage` and `serial`, which no other sum has.
  [[nodiscard]] std::shared_ptr<MpiSum> make(std::size_t size, const Key& lineage,
                                             std::uint64_t serial) const {
    EngineSetup setup{.size = size,
                      .chunk = std::min(size, MpiSum::piece_size),
                      .clip = mechanism_.clip,
                      .calibration = calibrate(size, ranks_, Unit::rank, threat_, mechanism_)};
    if (handshake_) setup.masks = handshake_->mask_keys(serial, size, setup.calibration);
    for (MaskKey& mask : setup.masks) mask.key = derive(mask.key, "lakkos mpi 1", lineage.bytes);
    return make_(setup, meter(size));
  }

 private:
  using Factory = std::shared_ptr<MpiSum> (*)(const EngineSetup&, Meter);

  MpiPlan(const MpiLink& link, Threat threat, Budget budget, const Mechanism& mechanism,
          Factory make)
      : ranks_(link.size()),
        threat_(std::move(threat)),
        budget_(std::move(budget)),
        mechanism_(mechanism),
        make_(make) {
    lakkos::detail::require(mechanism.sampling_rate == 0 || mechanism.sampling_rate == 1,
                            "the sampling rate is ", mechanism.sampling_rate,
                            ", but a sum of ranks samples nothing");
    if (mechanism.noise_multiplier == 0) mechanism_.noise_multiplier = budget_.noise_multiplier();
    static_cast<void>(calibrate(1, ranks_, Unit::rank, threat_, mechanism_));
    static_cast<void>(meter(1));
    if (threat_.model() == Threat::Model::masked) handshake_.emplace(threat_, link.rank(), ranks_);
  }

  [[nodiscard]] Meter meter(std::size_t size) const {
    return {budget_,
            {.noise_multiplier = mechanism_.noise_multiplier,
             .sampling_rate = 1,
             .unit = Unit::rank,
             .draws = static_cast<double>(size) * ranks_}};
  }

  /// In the fewest digits that tell it from every other.
  static std::string exactly(double value) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }

  [[nodiscard]] std::string lines(std::string_view generator) const {
    constexpr std::array<const char*, 3> models{"local", "shares", "masked"};
    return lakkos::detail::message(
        "the threat ", models.at(static_cast<std::size_t>(threat_.model())), "\n",
        threat_.colluders(), " colluders\n", threat_.identities() ? "" : "no ", "identities\n",
        "the clip ", exactly(mechanism_.clip), "\nthe noise multiplier ",
        exactly(mechanism_.noise_multiplier), "\nthe generator ", generator, "\n");
  }

  void exchange_keys(const MpiLink& link) {
    std::vector<PublicKey> offers;
    link.together([&] {
      offers.resize(static_cast<std::size_t>(ranks_));
      offers[static_cast<std::size_t>(link.rank())] = handshake_->offer();
    });
    link.gather(std::as_writable_bytes(std::span(offers)));
    link.together([&] { handshake_->accept(offers); });
    std::uint64_t proof = handshake_->proof();
    link.reduce(&proof, 1, MPI_UINT64_T, MPI_SUM);
    if (proof != 0) {
      throw CryptoError("the ranks' keys differ: so do their identities, or the wire altered them");
    }
  }

  int ranks_;
  Threat threat_;
  Budget budget_;
  Mechanism mechanism_;
  Factory make_;
  std::optional<Handshake> handshake_;
};

}  // namespace lakkos::privacy::detail
