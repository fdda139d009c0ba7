#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/detail/grid.hpp>
#include <lakkos/lattice/detail/logarithm.hpp>
#include <lakkos/lattice/detail/storage.hpp>
#include <lakkos/screening/assay.hpp>
#include <lakkos/screening/detail/allowed.hpp>

#include <Kokkos_Core.hpp>
#include <span>

namespace lakkos::screening::detail {

/// Checks an assay that knows its number of attributes, such as a `Multiplex`.
template <AssayModel Model>
void require_attributes(const Model& assay, [[maybe_unused]] int attributes) {
  if constexpr (requires { assay.attributes(); }) {
    require(assay.attributes() == attributes, "the assay tests ", assay.attributes(),
            " attributes, but the subjects have ", attributes);
  }
}

inline void require_outcomes(std::span<const Outcome> outcomes, int attributes) {
  require(std::ssize(outcomes) == attributes, "a test needs an outcome for each of ", attributes,
          " attributes, but has ", outcomes.size());
  for (const Outcome outcome : outcomes) {
    require(outcome <= Outcome::positive, "an outcome is neither negative nor positive");
  }
}

template <AssayModel Model>
double positive_probability(const Model& assay, int attribute, int pool_size, int positives) {
  double probability = 0;
  if constexpr (SingleAssay<Model>) {
    probability = assay(pool_size, positives);
  } else {
    probability = assay(attribute, pool_size, positives);
  }
  require(lakkos::detail::is_probability(probability), "the assay gives ", probability, " for ",
          positives, " positives in a pool of ", pool_size, " (attribute ", attribute,
          "), not a probability from 0 to 1");
  return probability;
}

/// Checks that `assay` says something about each attribute, in some pool of up to `max_size`.
template <AssayModel Model>
void require_informative(const Model& assay, int attributes, int max_size) {
  require_attributes(assay, attributes);
  for (int k = 0; k < attributes; ++k) {
    bool informative = false;
    for (int n = 1; n <= max_size; ++n) {
      const double none = positive_probability(assay, k, n, 0);
      for (int r = 1; r <= n; ++r) {
        informative |= Kokkos::fabs(positive_probability(assay, k, n, r) - none) > 1e-12;
      }
    }
    require(informative, "the assay says nothing about attribute ", k,
            ": its outcome does not depend on whether a pool holds a positive");
  }
}

/// An assay as tables by attribute, pool size and positives, so that kernels never call it.
struct Response {
  Grid<const double> positive;  // the probability of a positive outcome
  Grid<const double> noise;     // the entropy of the outcome
  bool varies_with_size;
  bool varies_with_count;  // among pools that hold a positive
};

/// Tabulates `assay` for pools of up to `max_size`, into the workspace. Fences.
template <ExecutionSpace Exec, class Scalar, class Space, AssayModel Model>
Response tabulate(const Exec& exec, const Storage<Scalar, Space>& storage, const Model& assay,
                  int max_size) {
  const int attributes = storage.shape.attributes;
  require_attributes(assay, attributes);
  const Index side = greater(max_size, 1) + 1;
  const Index size = attributes * side * side;
  auto& values = storage.workspace.staged;
  values.assign(2 * size, 0.0);
  const Grid<double> table{values.data(), {side * side, side, 1}};

  Response response{};
  for (int k = 0; k < attributes; ++k) {
    for (int n = 1; n < side; ++n) {
      for (int r = 0; r <= n; ++r) {
        const double p = table(k, n, r) = positive_probability(assay, k, n, r);
        table(attributes + k, n, r) = binary_entropy(p);
        response.varies_with_size |= r <= 1 && p != table(k, 1, r);
        response.varies_with_count |= r > 1 && p != table(k, n, 1);
      }
    }
  }
  const double* uploaded = storage.workspace.arguments.upload(exec, values);
  response.positive = {uploaded, table.strides};
  response.noise = {uploaded + size, table.strides};
  return response;
}

/// The likelihood of each lattice's outcomes.
struct OutcomeLikelihood {
  Grid<const double> positive;
  Allowed allowed;
  Grid<const Mask> pools;
  Grid<const Outcome> outcomes;

  KOKKOS_FUNCTION double operator()(Index lattice, int attribute, int positives) const {
    const Mask pool = pools(lattice);
    const Outcome outcome = outcomes(lattice, attribute);
    if (!allowed(pool) || outcome > Outcome::positive) return -1;  // which is reported as invalid
    const double p = positive(attribute, count_bits(pool), positives);
    return outcome == Outcome::positive ? p : 1 - p;
  }
};

}  // namespace lakkos::screening::detail
