#pragma once

#include <lakkos/privacy/analytic.hpp>
#include <lakkos/privacy/detail/loss_distribution.hpp>
#include <lakkos/privacy/detail/release_losses.hpp>
#include <lakkos/privacy/stage.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// Beyond these, one release takes too long to integrate, or rounding uses up too much of δ.
inline constexpr double max_composed_shift = 256;
inline constexpr double max_composed_steps = 1e12;

/// The share of δ that one composition may give up to each cut tail.
inline constexpr double tail_share = 1e-7;

inline constexpr int fine_resolution = 512;
inline constexpr int rough_resolution = 128;

/// The number of releases at each (shift, rate), with all the unsampled ones joined into one.
using Releases = std::map<std::pair<double, double>, double>;

inline Releases gather_releases(std::span<const Stage> stages) {
  // Raising a shift or a rate never lowers ε, and keeps the grid's step from underflowing.
  constexpr double least = 1e-30;
  Releases releases;
  double unsampled = 0;
  for (const Stage& stage : stages) {
    if (stage.sampling_rate == 1) {
      unsampled = joint_shift(unsampled, stage);
    } else if (stage.steps > 0) {
      releases[{std::max(1 / stage.noise_multiplier, least),
                std::max(stage.sampling_rate, least)}] += static_cast<double>(stage.steps);
    }
  }
  if (unsampled > 0) releases[{std::max(unsampled, least), 1}] = 1;
  return releases;
}

/// `count` releases like `one`, by repeated squaring.
inline LossDistribution repeat(LossDistribution one, std::int64_t count) {
  for (; count % 2 == 0; count /= 2) one = compose(one, one);
  LossDistribution all = one;
  for (count /= 2; count > 0; count /= 2) {
    one = compose(one, one);
    if (count % 2 == 1) all = compose(all, one);
  }
  return all;
}

/// Composes in a balanced tree, so that no stage is regridded more than log(stages) times.
inline LossDistribution compose_all(const Releases& releases, Change change, double allowance,
                                    int resolution) {
  std::vector<LossDistribution> pending;
  std::size_t done = 0;
  for (const auto& [kind, count] : releases) {
    LossDistribution next =
        repeat(release_losses(kind.first, kind.second, change, allowance, resolution),
               static_cast<std::int64_t>(count));
    ++done;
    for (std::size_t carry = done; !pending.empty() && (carry % 2 == 0 || done == releases.size());
         carry /= 2) {
      next = compose(pending.back(), next);
      pending.pop_back();
    }
    pending.push_back(std::move(next));
  }
  return std::move(pending.front());
}

/// An upper bound on ε from the privacy-loss distributions of both changes. It is infinite beyond
/// the limits above. Some stage must have a step.
inline double composed_epsilon(std::span<const Stage> stages, double delta,
                               int resolution = fine_resolution) {
  const Releases releases = gather_releases(stages);
  double steps = 0;
  for (const auto& [kind, count] : releases) {
    if (kind.first > max_composed_shift) return unbounded;
    steps += count;
  }
  if (steps > max_composed_steps) return unbounded;

  const double allowance = delta * certainty * tail_share / steps;
  const auto epsilon = [&](Change change, int points) {
    return epsilon_at(compose_all(releases, change, allowance, points), delta);
  };
  // An addition usually costs so much less that a rough bound on it settles the matter.
  const double removal = epsilon(Change::removal, resolution);
  if (epsilon(Change::addition, rough_resolution) <= removal) return removal;
  return std::max(removal, epsilon(Change::addition, resolution));
}

}  // namespace lakkos::privacy::detail
