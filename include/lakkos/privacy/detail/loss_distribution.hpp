#pragma once

#include <lakkos/privacy/detail/gaussian.hpp>
#include <lakkos/privacy/detail/loss_band.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// The most bands of a distribution, which bounds time and memory.
inline constexpr int max_bands = 32;

/// A privacy-loss distribution that is no more private than the one it stands for.
///
/// Its grid is spaced like floating-point numbers about the mean: each band has twice the step of
/// the one before, and reaches `resolution` steps to either side. So a narrow bulk and a long tail
/// both fit in a few thousand points, however many releases have been composed.
struct LossDistribution {
  int resolution = 0;
  std::vector<LossBand> bands{};
  /// The mass of the tails that were cut off, which counts as an infinite loss.
  double cut = 0;
  /// The mass that may be cut from each tail at each composition.
  double allowance = 0;
  /// Rounding has left no mass too small by more than a factor e^slack.
  double slack = 0;
};

inline double mean_loss(const LossDistribution& losses) {
  double sum = 0;
  double total = 0;
  for (const LossBand& band : losses.bands) {
    band.for_each([&](double loss, double mass) {
      sum += loss * mass;
      total += mass;
    });
  }
  return sum / total;
}

/// Puts each mass in the finest band that reaches it, then drops the tails and spent bands.
inline void regrid(LossDistribution& losses) {
  std::vector<LossBand>& bands = losses.bands;
  const double centre = mean_loss(losses);
  const auto radius = [&](std::size_t k) { return losses.resolution * bands[k].step(); };

  for (std::size_t k = 0; k < bands.size(); ++k) {
    LossBand far = bands[k].take_far(centre, radius(k));
    far.trim(0);
    if (far.empty()) continue;
    if (k + 1 == bands.size()) bands.emplace_back(2 * far.step());
    bands[k + 1].add(far.coarsened());
  }
  for (std::size_t k = bands.size() - 1; k > 0; --k) {
    bands[k].move_near(centre, radius(k - 1), bands[k - 1]);
  }

  double total = 0;
  for (LossBand& band : bands) {
    losses.cut += band.trim(losses.allowance / max_bands);
    total += band.total();
  }
  while (bands.back().empty()) bands.pop_back();

  // The last test keeps indices small enough to be exact in a double.
  while (bands.front().total() < total / 2 || bands.size() > max_bands ||
         std::abs(centre) > 0x1p48 * bands.front().step()) {
    if (bands.size() == 1) bands.emplace_back(2 * bands.front().step());
    bands[1].add(bands.front().coarsened());
    bands.erase(bands.begin());
  }
}

/// The band of `losses` with this step, which may be empty.
inline LossBand band_at(const LossDistribution& losses, double step) {
  const auto found = std::ranges::find(losses.bands, step, &LossBand::step);
  return found == losses.bands.end() ? LossBand(step) : *found;
}

/// The losses of two runs of releases, one after the other. Each pair of bands meets at the coarser
/// one's step.
inline LossDistribution compose(const LossDistribution& a, const LossDistribution& b) {
  // A mass is a sum of at most 4 · resolution products, and passes a few roundings for each band.
  const double rounding = (4.0 * a.resolution + 32 * max_bands) * roundoff;
  LossDistribution sum{.resolution = a.resolution,
                       .cut = a.cut + b.cut,
                       .allowance = a.allowance + b.allowance,
                       .slack = a.slack + b.slack + rounding};

  const double coarsest = std::max(a.bands.back().step(), b.bands.back().step());
  LossBand finer_a(std::min(a.bands.front().step(), b.bands.front().step()));
  LossBand finer_b = finer_a;
  while (finer_a.step() <= coarsest) {
    const LossBand own_a = band_at(a, finer_a.step());
    const LossBand own_b = band_at(b, finer_a.step());
    LossBand& band = sum.bands.emplace_back(finer_a.step());
    finer_b.add(own_b);
    if (&a == &b) {
      finer_a.add(finer_b);
      band.add_product(own_a, finer_a);
      finer_a = finer_b;
    } else {
      band.add_product(own_a, finer_b);
      band.add_product(own_b, finer_a);
      finer_a.add(own_a);
    }
    band.scale(1 / certainty);
    finer_a = finer_a.coarsened();
    finer_b = finer_b.coarsened();
  }
  regrid(sum);
  return sum;
}

/// The least ε ≥ 0 at which δ(ε) = E[max(0, 1 − e^(ε − loss))] is at most `delta`, rounded up.
inline double epsilon_at(const LossDistribution& losses, double delta) {
  std::vector<std::pair<double, double>> points{{0, 0}};
  for (const LossBand& band : losses.bands) {
    band.for_each([&](double loss, double mass) {
      if (loss > 0) points.emplace_back(loss, mass);
    });
  }
  std::ranges::sort(points, std::greater{});

  const double slack = losses.slack + 8 * roundoff * static_cast<double>(points.size() + 1);
  const double target = delta * certainty * std::exp(-slack);
  if (!(losses.cut < target)) return unbounded;

  // Downwards from the top, `spent` is δ(epsilon) and `slope` is −δ′ just below it.
  double epsilon = points.front().first;
  double spent = losses.cut;
  double slope = 0;
  for (const auto& [loss, mass] : points) {
    const double more = -slope * std::expm1(loss - epsilon);
    if (spent + more > target) {
      const double root = epsilon + std::log1p(-std::min((target - spent) / slope, 1.0));
      return std::max(root, loss) + 4 * roundoff * epsilon;
    }
    spent += more;
    slope = slope * std::exp(loss - epsilon) + mass;
    epsilon = loss;
  }
  return 0;
}

}  // namespace lakkos::privacy::detail
