#pragma once

#include <lakkos/collective/detail/failure.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/privacy/detail/wire_kernels.hpp>
#include <lakkos/privacy/terms.hpp>

#include <exception>
#include <string>

// One rank's error reaches the others in the status that leads the data, at no cost in messages.
namespace lakkos::privacy::detail {

template <class Word>
Status<Word> status_of(const std::exception_ptr& error, int rank) {
  if (!error) return {};
  const auto who = static_cast<Word>(rank);
  try {
    std::rethrow_exception(error);
  } catch (const BudgetSpent&) {
    return {.budget_spent = 1, .rank = who};
  } catch (const InvalidArgument&) {
    return {.invalid_argument = 1, .rank = who};
  } catch (...) {
    return {.other = 1, .rank = who};
  }
}

/// Throws this rank's own error if it has one, and otherwise one of the same kind as the others'.
template <class Word>
[[noreturn]] void raise(const Status<Word>& status, const std::exception_ptr& own) {
  using lakkos::detail::message;
  if (own) std::rethrow_exception(own);
  const std::string who = status.refusals() == 1 ? message("rank ", status.rank)
                                                 : message(status.refusals(), " other ranks");
  if (status.budget_spent > 0) throw BudgetSpent(message("the budget is spent on ", who));
  if (status.invalid_argument > 0) {
    throw InvalidArgument(message(who, " passed a View or range that does not fit the plan"));
  }
  throw collective::RankFailure(
      message(who, " could not reserve the budget, or ran out of memory"));
}

}  // namespace lakkos::privacy::detail
