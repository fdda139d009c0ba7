#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <lakkos/core/error.hpp>
#include <lakkos/io/names.hpp>
#include <lakkos/io/table.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lakkos::screening {

/// Subjects in file order, with their risks and, where they are known, their true statuses.
struct Cohort {
  std::vector<std::string> ids;
  std::vector<std::string> diseases;        ///< as `io::fold_name` gives them: in lower case
  std::vector<std::vector<double>> risks;   ///< [subject][disease]
  std::vector<std::vector<bool>> statuses;  ///< [subject][disease]; empty if they were not read

  friend bool operator==(const Cohort&, const Cohort&) = default;
};

struct CohortOptions {
  /// The diseases to read, in this order and in any letter case. If there are none, every disease
  /// that has a risk column is read, in file order.
  std::vector<std::string> diseases{};

  /// False for a sample sheet, which has no status columns.
  bool statuses = true;
};

namespace detail {

inline std::vector<std::string> diseases_in(const io::Table& table) {
  constexpr std::string_view prefix = "risk_";
  std::vector<std::string> diseases;
  for (const auto& name : table.names()) {
    const auto folded = io::fold_name(name);
    if (folded.starts_with(prefix) && folded != prefix) {
      diseases.push_back(folded.substr(prefix.size()));
    }
  }
  if (diseases.empty()) {
    throw table.error("no risk column, such as 'risk_flu', among " +
                      io::detail::quote_all(table.names()));
  }
  return diseases;
}

inline std::vector<std::string> choose_diseases(const io::Table& table,
                                                const std::vector<std::string>& wanted) {
  auto present = diseases_in(table);
  if (wanted.empty()) return present;

  std::vector<std::string> chosen;
  std::set<std::string> seen;
  for (const auto& name : wanted) {
    const auto& disease = chosen.emplace_back(io::fold_name(name));
    const bool known = table.find("risk_" + disease).has_value() && !disease.empty();
    if (!known || !seen.insert(disease).second) {
      throw table.error(fmt::format("the disease {} is {}; the file has {}",
                                    io::detail::quote(name), known ? "asked for twice" : "unknown",
                                    io::detail::quote_all(present)));
    }
  }
  return chosen;
}

inline io::Column risk_column(const io::Table& table, const std::string& disease) {
  auto column = table.column("risk_" + disease);
  // Under "risk_flu (%)" a value of 0.5 would pass for a risk a hundred times as high.
  if (disease.find('%') != std::string::npos) {
    throw table.error(fmt::format("move the % from the name {} to each of its values",
                                  io::detail::quote(column.name())));
  }
  return column;
}

}  // namespace detail

/// The cohort in a table with the columns `id`, and `risk_X` and `status_X` for each disease X.
///
/// Other columns, and those of diseases that were not asked for, are not checked. Throws
/// `InputError` for an absent column, a missing value, a repeated id, a risk outside [0, 1], a
/// status that is neither positive nor negative, an unknown or repeated disease, or a table without
/// rows.
[[nodiscard]] inline Cohort to_cohort(const io::Table& table, const CohortOptions& options = {}) {
  const auto ids = table.column("id");
  Cohort cohort;
  cohort.diseases = detail::choose_diseases(table, options.diseases);

  std::vector<io::Column> risks;
  std::vector<io::Column> statuses;
  for (const auto& disease : cohort.diseases) {
    risks.push_back(detail::risk_column(table, disease));
    if (options.statuses) statuses.push_back(table.column("status_" + disease));
  }
  if (table.rows() == 0) throw table.error("no rows below the header");

  cohort.ids = ids.ids();
  cohort.risks.resize(table.rows());
  cohort.statuses.resize(options.statuses ? table.rows() : 0);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const auto& column : risks) cohort.risks[row].push_back(column.probability(row));
    for (const auto& column : statuses) cohort.statuses[row].push_back(column.boolean(row));
  }
  return cohort;
}

/// Reads a cohort from a file or a pipe. Throws `InputError` as `io::read_table` and `to_cohort`
/// do.
[[nodiscard]] inline Cohort read_cohort(const std::filesystem::path& path,
                                        const CohortOptions& options = {}) {
  return to_cohort(io::read_table(path, {.required = {"id"}}), options);
}

}  // namespace lakkos::screening
