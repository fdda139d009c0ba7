#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace lakkos::bench {

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The seconds that one contender took in each round.
struct Times {
  std::vector<double> seconds;

  [[nodiscard]] double milliseconds() const { return 1e3 * median(seconds); }

  /// The median of the rounds' ratios, so that a slow spell of the machine cancels out.
  [[nodiscard]] double over(const Times& other) const {
    std::vector<double> ratios = seconds;
    for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= other.seconds[i];
    return median(ratios);
  }
};

struct Contender {
  std::function<void()> run;
  int calls = 1;        ///< in each round, whose time is their median
  bool warm_up = true;  ///< whether an untimed call comes first
};

/// Times the contenders in turn, `rounds` times over.
inline std::vector<Times> interleave(int rounds, const std::vector<Contender>& contenders) {
  for (const Contender& contender : contenders) {
    if (contender.warm_up) contender.run();
  }
  std::vector<Times> times(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      std::vector<double> calls(contenders[i].calls);
      for (double& seconds : calls) {
        Kokkos::fence("lakkos::bench::start");
        const Kokkos::Timer timer;
        contenders[i].run();
        Kokkos::fence("lakkos::bench::stop");
        seconds = timer.seconds();
      }
      times[i].seconds.push_back(median(std::move(calls)));
    }
  }
  return times;
}

}  // namespace lakkos::bench
