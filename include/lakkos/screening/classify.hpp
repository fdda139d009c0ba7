#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/containers.hpp>
#include <lakkos/screening/assay.hpp>
#include <lakkos/screening/detail/wave.hpp>
#include <lakkos/screening/procedure.hpp>
#include <lakkos/screening/rules.hpp>

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace lakkos::screening {

namespace detail {

inline void require_valid(const Procedure& procedure) {
  const auto [negative, positive] = procedure.thresholds;
  require(0 <= negative && negative < positive && positive <= 1,
          "thresholds need 0 <= negative < positive <= 1, not ", negative, " and ", positive);
  require(procedure.lattice_size >= 1, "lattice_size is ", procedure.lattice_size,
          ", not 1 or more");
  require_pool_size(procedure.max_pool_size);
  require(procedure.max_stages >= 0, "max_stages is ", procedure.max_stages, ", not 0 or more");
}

/// Everyone undecided, at their risks.
inline Classification before_testing(const Numbers& risks) {
  require_risks(risks);
  const Index attributes = risks.extents[2];
  Classification result;
  for (Index subject = 0; subject < risks.extents[1]; ++subject) {
    const auto first = risks.values.begin() + subject * attributes;
    result.probabilities.emplace_back(first, first + attributes);
    result.calls.emplace_back(attributes, Call::undecided);
  }
  return result;
}

/// The subjects in the order that they fill lattices.
inline std::vector<std::size_t> line_up(const std::vector<std::vector<double>>& risks,
                                        bool by_risk) {
  std::vector<std::size_t> order(risks.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (!by_risk) return order;
  std::vector<double> total(risks.size());
  for (const std::size_t i : order) {
    total[i] = std::accumulate(risks[i].begin(), risks[i].end(), 0.0);
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(total[i], i); });
  return order;
}

/// The most weights that are held at once. It is the same everywhere, so the order of tests is.
inline constexpr double weights_per_wave = 0x1p26;

}  // namespace detail

/// Screens a cohort with independent `risks`, by subject (and attribute, if there are several).
///
/// It fills a batch of factored lattices, and in each stage has `laboratory` test the pool that
/// `rule` chooses in each, until everyone is called or the stages run out. A large cohort goes in
/// waves, to bound the memory. Fences and allocates.
template <Real Scalar = double, ExecutionSpace Exec, lattice::Probabilities<1, 2> Risks,
          AssayModel Model, Laboratory Lab, SelectionRule Rule>
Classification classify(const Exec& exec, const Risks& risks, const Model& assay, Lab&& laboratory,
                        const Procedure& procedure, const Rule& rule) {
  const Kokkos::Profiling::ScopedRegion region("lakkos::screening::classify");
  detail::require_valid(procedure);
  Classification result = detail::before_testing(detail::read_numbers(exec, risks, 1));
  const std::vector<std::size_t> order =
      detail::line_up(result.probabilities, procedure.sort_by_risk);
  if (order.empty()) return result;

  const std::size_t size = std::min<std::size_t>(procedure.lattice_size, order.size());
  const auto tables = static_cast<double>(std::max<std::size_t>(1, result.calls.front().size()));
  const double lattices = detail::weights_per_wave / (tables * std::exp2(size));
  const std::size_t per_wave = size * static_cast<std::size_t>(std::max(1.0, lattices));
  for (std::size_t first = 0; first < order.size(); first += per_wave) {
    const auto subjects = std::span(order).subspan(first, std::min(per_wave, order.size() - first));
    detail::Wave<Scalar, Exec> wave(exec, subjects, size, procedure, result);
    for (int stage = 0; stage < procedure.max_stages; ++stage) {
      const std::size_t tests = wave.advance(assay, rule, laboratory, stage);
      if (tests == 0) break;
      result.tests += tests;
      result.stages = std::max(result.stages, stage + 1);
      if (procedure.on_progress) procedure.on_progress(first + wave.finished_subjects());
    }
    if (procedure.on_progress) procedure.on_progress(first + subjects.size());
  }
  std::sort(result.contradicted.begin(), result.contradicted.end());
  return result;
}

/// The same, choosing pools by greatest expected information.
template <Real Scalar = double, ExecutionSpace Exec, lattice::Probabilities<1, 2> Risks,
          AssayModel Model, Laboratory Lab>
Classification classify(const Exec& exec, const Risks& risks, const Model& assay, Lab&& laboratory,
                        const Procedure& procedure = {}) {
  return classify<Scalar>(exec, risks, assay, laboratory, procedure, Information{assay});
}

}  // namespace lakkos::screening
