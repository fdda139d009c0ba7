#pragma once

#include <lakkos/collective/agree.hpp>
#include <lakkos/collective/communicator.hpp>
#include <lakkos/collective/operations.hpp>
#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/detail/engine.hpp>
#include <lakkos/privacy/detail/handshake.hpp>
#include <lakkos/privacy/detail/kokkos_backend.hpp>
#include <lakkos/privacy/mechanism.hpp>
#include <lakkos/privacy/plan_options.hpp>
#include <lakkos/privacy/threat.hpp>
#include <lakkos/privacy/unit.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// What the ranks settle once, so that a call needs no message but its data.
namespace lakkos::privacy::detail {

struct Proposal {
  std::size_t size;
  Unit unit;
  const Threat& threat;
  const Budget& budget;
  Mechanism mechanism;
  PlanOptions options;
};

struct Settlement {
  EngineSetup engine{};
  std::size_t blocking_chunk = 0;  ///< a call that only starts sends all at once
  double sampling_rate = 1;
  std::optional<Meter> meter{};
  std::int64_t calls_left = 0;  ///< on the poorest rank
};

inline Mechanism with_defaults(const Proposal& proposal) {
  Mechanism mechanism = proposal.mechanism;
  if (mechanism.noise_multiplier == 0) {
    mechanism.noise_multiplier = proposal.budget.noise_multiplier();
  }
  if (mechanism.sampling_rate == 0) mechanism.sampling_rate = proposal.budget.terms().sampling_rate;
  lakkos::detail::require(proposal.unit == Unit::record || mechanism.sampling_rate == 1,
                          "the sampling rate is ", mechanism.sampling_rate,
                          ", but only a reducer whose unit is the record "
                          "takes a sample, and nothing else earns its amplification");
  return mechanism;
}

inline Settlement settle_locally(const Proposal& proposal, int ranks, collective::Same& same) {
  using lakkos::detail::require;
  const Mechanism mechanism = with_defaults(proposal);
  const auto& identities = proposal.threat.identities();
  same("the size", proposal.size);
  same("the privacy unit", proposal.unit);
  same("the threat model", proposal.threat.model());
  same("the number of colluders", proposal.threat.colluders());
  same("the identities", identities ? identities->ranks : std::vector<PublicKey>{});
  same("the clip", mechanism.clip);
  same("the noise multiplier", mechanism.noise_multiplier);
  same("the sampling rate", mechanism.sampling_rate);
  same("max_records", mechanism.max_records);
  require(proposal.size <= std::size_t{1} << 40, "the size is ", proposal.size, ", above 2^40");
  const int pooled = proposal.options.pooled_calls;
  require(pooled >= 0 && pooled <= 1 << 20, "pooled_calls is ", pooled, ", not 0 to 2^20");
  require(pooled > 0 || !proposal.options.background, "a background refill needs pooled_calls");

  Settlement settled;
  settled.engine = {
      .size = proposal.size,
      .chunk = proposal.size,
      .clip = mechanism.clip,
      .calibration = calibrate(proposal.size, ranks, proposal.unit, proposal.threat, mechanism),
      .pool = {.capacity = proposal.size * pooled, .background = proposal.options.background}};
  const Calibration& grid = settled.engine.calibration;
  same("how they round the calibration", grid.sensitivity, grid.share_scale, grid.bits);
  settled.sampling_rate = mechanism.sampling_rate;
  settled.meter.emplace(proposal.budget,
                        Release{mechanism.noise_multiplier, mechanism.sampling_rate, proposal.unit,
                                static_cast<double>(proposal.size) * ranks});
  settled.calls_left = settled.meter->calls_left();
  return settled;
}

inline std::size_t whole_blocks(std::size_t values) {
  return blocks_for<std::uint32_t>(values) * 16;
}

/// The values in a piece of a blocking call, as this rank would have it.
template <ExecutionSpace Exec>
std::size_t wished_chunk(const Exec& exec, const Proposal& proposal, int bits) {
  std::size_t bytes = proposal.options.chunk_bytes;
  if (bytes == 0) bytes = runs_tiles<Exec> ? std::size_t{1 << 20} * exec.concurrency() : SIZE_MAX;
  return whole_blocks(std::clamp<std::size_t>(bytes / (bits / 8), 1, proposal.size + 1));
}

template <ExecutionSpace Exec, collective::Communicator Comm>
std::vector<MaskKey> exchange_keys(const Exec& exec, const Comm& comm, const Threat& threat,
                                   const EngineSetup& engine) {
  std::optional<Handshake> handshake;
  std::vector<PublicKey> offers;
  agree(exec, comm,
        [&] { offers = {handshake.emplace(threat, comm.rank(), comm.size()).offer()}; });
  offers = all_gather(exec, comm, offers);
  agree(exec, comm, [&] { handshake->accept(offers); });
  std::vector<std::uint64_t> proof{handshake->proof()};
  all_reduce(exec, comm, proof);
  lakkos::detail::require(proof[0] == 0, "the ranks' masks do not cancel: keys were altered");
  return handshake->mask_keys(0, engine.size, engine.calibration);
}

/// Collective. Every rank returns, or every rank throws.
template <ExecutionSpace Exec, collective::Communicator Comm>
Settlement settle(const Exec& exec, const Comm& comm, const Proposal& proposal,
                  std::string_view generator) {
  const bool masked = proposal.threat.model() == Threat::Model::masked;
  Settlement settled;
  agree(exec, comm, [&](collective::Same& same) {
    settled = settle_locally(proposal, comm.size(), same);
    same("the generator, which makes the masks", masked ? generator : "");
  });

  const std::size_t chunk = wished_chunk(exec, proposal, settled.engine.calibration.bits);
  std::vector<std::int64_t> least{settled.calls_left, -static_cast<std::int64_t>(chunk)};
  all_reduce(exec, comm, least, collective::Reduction::min);
  // Whatever the wire made of those, masks need pieces that begin on a block.
  settled.calls_left = std::clamp<std::int64_t>(least[0], 0, settled.calls_left);
  const std::size_t greatest = 0 - static_cast<std::size_t>(least[1]);
  settled.blocking_chunk = std::max(chunk, whole_blocks(std::min(greatest, proposal.size)));
  if (masked) settled.engine.masks = exchange_keys(exec, comm, proposal.threat, settled.engine);
  return settled;
}

}  // namespace lakkos::privacy::detail
