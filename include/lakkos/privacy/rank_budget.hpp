#pragma once

#include <lakkos/collective/agree.hpp>
#include <lakkos/collective/communicator.hpp>
#include <lakkos/core/concepts.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/terms.hpp>

#include <filesystem>
#include <optional>
#include <system_error>

// Each rank keeps its own budget, so that none has to trust another's books. Rank r's file is the
// path followed by ".r". Both calls are collective: if one rank fails, all throw.
namespace lakkos::privacy {

/// Makes every rank's file, or none. The ranks' terms must be the same.
template <ExecutionSpace Exec, collective::Communicator Comm>
[[nodiscard]] Budget create_budget(const Exec& exec, const Comm& comm,
                                   const std::filesystem::path& path, const Terms& terms) {
  const std::filesystem::path file = detail::file_of_rank(path, comm.rank());
  agree(exec, comm, [&](collective::Same& same) {
    same("the budget's terms", terms.epsilon, terms.delta, terms.steps, terms.sampling_rate,
         terms.renyi_order);
    if (std::filesystem::exists(file)) {
      throw InputError(file.string() + " exists, and a budget is never overwritten");
    }
  });
  std::optional<Budget> budget;
  try {
    agree(exec, comm, [&] { budget = Budget::create(file, terms); });
  } catch (...) {
    std::error_code ignored;
    if (budget) std::filesystem::remove(file, ignored);  // it is ours, and has paid for nothing
    throw;
  }
  return *budget;
}

template <ExecutionSpace Exec, collective::Communicator Comm>
[[nodiscard]] Budget open_budget(const Exec& exec, const Comm& comm,
                                 const std::filesystem::path& path) {
  std::optional<Budget> budget;
  agree(exec, comm, [&] { budget = Budget::open(detail::file_of_rank(path, comm.rank())); });
  return *budget;
}

}  // namespace lakkos::privacy
