#pragma once

#include <lakkos/privacy.hpp>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "privacy/race.hpp"
#include "support/report.hpp"
#include "support/timing.hpp"

namespace lakkos::bench {

/// The rows of a table, as records or added up plainly.
struct TableRows {
  Kokkos::View<const float**> rows;

  KOKKOS_FUNCTION void operator()(std::int64_t i, privacy::Record record) const {
    for (std::size_t j = 0; j < record.size(); ++j) record[j] = rows(i, j);
  }
};

struct ColumnSums {
  using value_type = double[];

  Kokkos::View<const float**> rows;
  std::size_t value_count;

  KOKKOS_FUNCTION void operator()(std::int64_t i, value_type sums) const {
    for (std::size_t j = 0; j < value_count; ++j) sums[j] += rows(i, j);
  }
};

inline void race_records(std::size_t width, int rounds, Report& report) {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::RangePolicy range(exec, 0, (std::int64_t{1} << 22) / width);
  const Kokkos::View<float**> rows("rows", range.end(), width);
  Kokkos::deep_copy(rows, 0.5F / std::sqrt(static_cast<float>(width)));
  const Kokkos::View<double*, Kokkos::HostSpace> plain("plain", width);
  const Kokkos::View<double*> total("total", width);

  Budgets budgets;
  privacy::Reducer reducer(exec, collective::Alone{}, width, privacy::Unit::record,
                           privacy::Threat::local(), budgets.make({"", width, 1, 10}), {.clip = 1});
  const auto times = interleave(
      rounds,
      {{[&] {
          Kokkos::parallel_reduce("plain", range, ColumnSums{rows, width}, plain);
        },
        5},
       {[&] { privacy::parallel_reduce("private", range, TableRows{rows}, reducer, total); }, 5}});

  const double noisy = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, total)(0);
  require_agreement(
      std::abs(noisy - plain(0)) < 6 * reducer.calibration().sum_deviation + 1e-5 * plain(0),
      "the reducer");
  const std::string name = "records of " + std::to_string(width);
  report.add(name + ": ns a record",
             1e6 * times[1].milliseconds() / static_cast<double>(range.end()));
  report.add(name + ": over parallel_reduce", times[1].over(times[0]));
}

/// On one rank, with records that cost nothing to compute.
inline void race_records(int rounds, Report& report) {
  report.heading("The reducer against Kokkos::parallel_reduce, on one rank");
  for (const std::size_t width : {1, 16, 1024}) race_records(width, rounds, report);
}

}  // namespace lakkos::bench
