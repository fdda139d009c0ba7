#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/lattice/containers.hpp>
#include <lakkos/lattice/detail/resize.hpp>
#include <lakkos/lattice/detail/risks.hpp>

#include <initializer_list>

// These allocate the new tables beside the old, fence, and invalidate refs. If one throws, the
// container is as it was.
namespace lakkos::lattice {

/// Adds a subject, independent of the others, as the last. `risks` has one for each attribute, and
/// for a batch is indexed by lattice first. The attribute index may be left out when there is one.
template <
    ExecutionSpace Exec, AnyLattice Belief,
    Probabilities<int{Belief::batched}, 1 + Belief::batched> Risks = std::initializer_list<double>>
void add_subject(const Exec& exec, Belief& belief, const Risks& risks) {
  auto& storage = detail::Access::storage(exec, belief);
  detail::Numbers numbers = detail::read_numbers(exec, risks, Belief::batched ? 0 : 1);
  const auto [lattices, attributes, unused] = numbers.extents;
  detail::require(lattices == storage.lattices, "the new subject needs risks for ",
                  storage.lattices, " lattices, not ", lattices);
  detail::require(lattices == 0 || attributes == belief.attributes(),
                  "the new subject needs risks for ", belief.attributes(), " attributes, not ",
                  attributes);
  for (const double risk : numbers.values) {
    detail::require(lakkos::detail::is_probability(risk), "a risk of the new subject is ", risk,
                    ", not a probability from 0 to 1");
  }
  numbers.extents = {lattices, 1, attributes};
  const double* uploaded = storage.workspace.arguments.upload(exec, numbers.values);
  detail::resize(
      "lakkos::lattice::add_subject", exec, storage, belief.subjects() + 1,
      detail::Extended<typename Belief::scalar_type>{storage.tables(), numbers.grid(uploaded)});
}

/// Removes a subject by summing over their states, in every lattice of a batch. The others keep
/// their joint distribution, and later subjects move down by one.
template <ExecutionSpace Exec, AnyLattice Belief>
void sum_out(const Exec& exec, Belief& belief, int subject) {
  auto& storage = detail::Access::storage(exec, belief);
  detail::require(subject >= 0 && subject < belief.subjects(), "there is no subject ", subject,
                  ": the lattice has ", belief.subjects(), ", counted from 0");
  detail::resize("lakkos::lattice::sum_out", exec, storage, belief.subjects() - 1,
                 detail::SummedOut<typename Belief::scalar_type>{storage.tables(), subject});
}

}  // namespace lakkos::lattice
