#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/budget_account.hpp>
#include <lakkos/privacy/terms.hpp>
#include <lakkos/privacy/unit.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace lakkos::privacy {
namespace detail {
class Meter;
}  // namespace detail

/// A privacy budget in a file, which pays for each release before it is made and never rewinds.
///
/// This is a handle: copies, and the plans that are given one, share the budget and may be used
/// from any thread. The file is locked until the last of them is gone. That one gives back the rest
/// of the reserved block, which a crash forfeits.
///
/// A budget protects one `Unit`, that of its first release. A child of `fork` cannot use it.
class Budget {
 public:
  /// Makes a budget at `path`, and opens it. With `terms.steps`, it solves for their noise.
  ///
  /// Throws `InvalidArgument` for bad terms, `InputError` if the file exists, and
  /// `sys::SystemError` if it cannot be written.
  [[nodiscard]] static Budget create(const std::filesystem::path& path, const Terms& terms) {
    detail::BudgetFile::create(path, terms);
    return open(path);
  }

  /// Throws `InputError` if the file is missing, damaged or not a budget, `sys::Busy` if it is open
  /// already, and `sys::SystemError` if it cannot be written.
  [[nodiscard]] static Budget open(const std::filesystem::path& path) {
    return Budget(detail::Account::open(path));
  }

  /// As they were given, but with the Rényi order that was chosen.
  [[nodiscard]] Terms terms() const { return account().tariff().terms; }

  /// The least that a step may have, or 0 for terms without steps.
  [[nodiscard]] double noise_multiplier() const { return account().tariff().noise_multiplier; }

  /// An upper bound, at the terms' delta, on the epsilon of what has been used or forfeited. If
  /// results decide when the releases stop, or how much they cost, only the terms' epsilon holds.
  /// With steps, this runs the tight accountant.
  [[nodiscard]] double epsilon_spent() const {
    return account().tariff().epsilon(account().used().loss);
  }

 private:
  friend class detail::Meter;

  explicit Budget(std::shared_ptr<detail::Account> account) : account_(std::move(account)) {}

  [[nodiscard]] detail::Account& account() const {
    lakkos::detail::require(account_ != nullptr, "this budget has been moved from");
    return *account_;
  }

  std::shared_ptr<detail::Account> account_;
};

namespace detail {

inline std::filesystem::path file_of_rank(std::filesystem::path path, int rank) {
  return path.concat(".").concat(std::to_string(rank));
}

/// Charges a budget for one kind of release, which is checked and priced once.
///
/// Each member throws `InvalidArgument` in a forked child, and if the budget has another unit.
class Meter {
 public:
  /// Throws `InvalidArgument` for a release that the terms do not cover. The budget may be spent.
  Meter(Budget budget, const Release& release)
      : budget_(std::move(budget)),
        unit_(release.unit),
        price_(budget_.account().tariff().price(release)) {
    static_cast<void>(calls_left());
  }

  /// How often `charge` can succeed, if no other meter charges.
  [[nodiscard]] std::int64_t calls_left() const {
    return budget_.account().calls_left(unit_, price_);
  }

  /// Pays for one release, durably. Throws `BudgetSpent`, or when it needs a new block,
  /// `InputError` if the file was meddled with and `sys::SystemError` if it cannot be written.
  void charge() { budget_.account().charge(unit_, price_); }

 private:
  Budget budget_;
  Unit unit_;
  Amount price_;
};

}  // namespace detail
}  // namespace lakkos::privacy
