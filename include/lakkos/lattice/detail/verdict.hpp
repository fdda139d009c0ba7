#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/lattice/detail/storage.hpp>
#include <lakkos/lattice/types.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace lakkos::lattice::detail {

/// Throws the error that a status stands for. `what` names the evidence.
template <class Scalar>
void throw_unless_ok(Status status, const std::string& what) {
  switch (status) {
    case Status::ok:
      return;
    case Status::impossible:
      throw ImpossibleResult(what + " has probability zero in every possible state");
    case Status::underflow:
      throw Underflow(what + " rests on states whose weights have underflowed in " +
                      (std::is_same_v<Scalar, float> ? "float; use double" : "double"));
    case Status::invalid:
      throw InvalidArgument(what + " is negative, not finite or too large to sum");
  }
}

/// The evidence of the last update of a lone lattice, or its error. Fences.
template <ExecutionSpace Exec, class Scalar, class Space>
double evidence_or_throw(const Exec& exec, const Storage<Scalar, Space>& storage,
                         const char* what) {
  const Verdict verdict = storage.workspace.verdicts.front(exec);
  if (verdict.status != Status::ok) throw_unless_ok<Scalar>(verdict.status, what);
  return verdict.evidence;
}

/// Throws the error of the first lattice whose last update failed. Fences.
template <ExecutionSpace Exec, class Scalar, class Space>
void throw_unless_all_ok(const Exec& exec, const Storage<Scalar, Space>& storage,
                         const char* what) {
  using lakkos::detail::message;
  std::vector<Verdict> verdicts(storage.lattices);
  storage.workspace.verdicts.download(exec, std::span(verdicts));
  for (std::size_t l = 0; l < verdicts.size(); ++l) {
    if (verdicts[l].status == Status::ok) continue;
    throw_unless_ok<Scalar>(verdicts[l].status,
                            verdicts.size() == 1 ? what : message(what, " of lattice ", l));
  }
}

}  // namespace lakkos::lattice::detail
