#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/privacy/detail/budget_tariff.hpp>
#include <lakkos/privacy/unit.hpp>
#include <lakkos/sys/detail/journal_text.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

// The records of a budget's journal, which docs/budget.md describes.
namespace lakkos::privacy::detail {

inline constexpr std::string_view budget_kind = "privacy-budget";
inline constexpr int budget_version = 1;

/// Where a budget stands. Both amounts count from its creation.
struct Books {
  std::optional<Unit> unit{};
  Amount used{};
  Amount reserved{};
};

inline const char* unit_name(Unit unit) { return unit == Unit::record ? "record" : "rank"; }

/// The fewest digits that read back as the same number, in any locale.
template <class Number>
std::string budget_field(std::string_view name, Number value) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  return std::string(" ").append(name).append("=").append(digits.data(), end);
}

inline std::string terms_record(const Tariff& tariff) {
  const Terms& terms = tariff.terms;
  return "terms" + budget_field("epsilon", terms.epsilon) + budget_field("delta", terms.delta) +
         budget_field("steps", terms.steps) + budget_field("sampling_rate", terms.sampling_rate) +
         budget_field("renyi_order", terms.renyi_order) +
         budget_field("block_share", terms.block_share) +
         budget_field("noise_multiplier", tariff.noise_multiplier);
}

inline std::string books_record(Unit unit, const Amount& used, const Amount& reserved) {
  return std::string("books unit=") + unit_name(unit) + budget_field("used", used.loss) +
         budget_field("reserved", reserved.loss) + budget_field("draws_used", used.draws) +
         budget_field("draws_reserved", reserved.draws);
}

/// Takes a record's fields in order. Throws `InvalidArgument` for any that is not as expected.
class BudgetFields {
 public:
  BudgetFields(std::string_view record, std::string_view kind) : rest_(record) {
    lakkos::detail::require(sys::detail::take_until(rest_, ' ') == kind, "expected the ", kind);
  }

  std::string_view text(std::string_view name) {
    auto field = sys::detail::take_until(rest_, ' ');
    lakkos::detail::require(sys::detail::take_until(field, '=') == name, "expected ", name, "=");
    return field;
  }

  template <class Number>
  void read(std::string_view name, Number& value) {
    const auto digits = text(name);
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(last - digits.size(), last, value);
    lakkos::detail::require(error == std::errc{} && end == last, name, " is not a valid number");
  }

  void finish() const { lakkos::detail::require(rest_.empty(), "there are too many fields"); }

 private:
  std::string_view rest_;
};

inline Tariff parse_terms(std::string_view record) {
  Tariff tariff;
  Terms& terms = tariff.terms;
  BudgetFields fields(record, "terms");
  fields.read("epsilon", terms.epsilon);
  fields.read("delta", terms.delta);
  fields.read("steps", terms.steps);
  fields.read("sampling_rate", terms.sampling_rate);
  fields.read("renyi_order", terms.renyi_order);
  fields.read("block_share", terms.block_share);
  fields.read("noise_multiplier", tariff.noise_multiplier);
  fields.finish();

  check_terms(terms);
  const double noise = tariff.noise_multiplier;
  lakkos::detail::require(
      terms.steps > 0 ? noise > 0 && std::isfinite(noise) : noise == 0 && terms.renyi_order > 0,
      "the terms need either steps and a noise multiplier, or a Renyi order");
  return tariff;
}

inline Books parse_books(std::string_view record, const Books& before, const Amount& whole) {
  using lakkos::detail::require;
  Books books;
  BudgetFields fields(record, "books");
  const auto unit = fields.text("unit");
  require(unit == "record" || unit == "rank", "the unit is neither record nor rank");
  books.unit = unit == "record" ? Unit::record : Unit::rank;
  fields.read("used", books.used.loss);
  fields.read("reserved", books.reserved.loss);
  fields.read("draws_used", books.used.draws);
  fields.read("draws_reserved", books.reserved.draws);
  fields.finish();

  require(!before.unit || before.unit == books.unit, "the unit has changed");
  for (const auto column : {&Amount::loss, &Amount::draws}) {
    require(books.used.*column >= before.used.*column, "less is used than before");
    require(books.reserved.*column >= books.used.*column, "more is used than is reserved");
    require(books.reserved.*column <= whole.*column, "more is reserved than the budget holds");
  }
  return books;
}

struct StoredBudget {
  Tariff tariff;
  Books books;
};

/// What a journal's records say, with all that is still reserved counted as used: its writer may
/// have released it. Throws `InputError` unless they are sound.
inline StoredBudget parse_budget(const std::vector<std::string>& records,
                                 const std::string& source) {
  if (records.empty()) throw InputError(source + ": the budget's terms are missing");
  std::size_t i = 0;
  try {
    StoredBudget stored{.tariff = parse_terms(records.front()), .books = {}};
    for (i = 1; i < records.size(); ++i) {
      stored.books = parse_books(records[i], stored.books, stored.tariff.whole());
    }
    stored.books.used = stored.books.reserved;
    return stored;
  } catch (const InvalidArgument& error) {
    throw InputError(source + ": line " + std::to_string(i + 2) + ": " + error.what());
  }
}

}  // namespace lakkos::privacy::detail
