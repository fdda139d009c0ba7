#pragma once

// The private training loop. Start from this file.

#include <lakkos/collective/mpi.hpp>
#include <lakkos/privacy.hpp>

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "settings.hpp"
#include "softmax.hpp"

namespace private_training {

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Comm = lakkos::collective::Mpi;

/// Trains `model` on this rank's rows and those of the others, and leaves every rank with the same
/// weights. `records` is the number of rows of all ranks, or a bound on it, and must be public.
inline privacy::Calibration train(const Exec& exec, const Comm& comm, const Softmax<Space>& model,
                                  std::int64_t records, const privacy::Threat& threat,
                                  const privacy::Budget& budget, const Settings& settings) {
  const auto weights = model.weights;
  const Kokkos::View<float*, Space> sum("sum of gradients", weights.size());
  const Kokkos::RangePolicy<Exec> my_rows(exec, 0, model.rows());
  const Kokkos::RangePolicy<Exec> all_weights(exec, 0, weights.size());

  // The noise and the sampling rate come from the budget.
  privacy::Reducer<Comm, Space> reducer(exec, comm, weights.size(), privacy::Unit::record, threat,
                                        budget, {.clip = settings.clip, .max_records = records});

  // The size of a sample is secret, so the mean is over the size that is expected.
  const double batch = settings.sampling_rate * static_cast<double>(records);
  const auto rate = static_cast<float>(settings.learning_rate / batch);

  for (int step = 0; step < settings.steps; ++step) {
    privacy::parallel_reduce("gradients", my_rows, model, reducer, sum);
    Kokkos::parallel_for(
        "descend", all_weights, KOKKOS_LAMBDA(std::int64_t j) { weights(j) -= rate * sum(j); });
  }
  return reducer.calibration();
}

}  // namespace private_training
