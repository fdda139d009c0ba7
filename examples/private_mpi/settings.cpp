#include "settings.hpp"

#include <lakkos/core/detail/require.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace private_mpi {
namespace {

using lakkos::detail::message;
using lakkos::detail::require;

constexpr std::string_view prefix = "lakkos_private";
constexpr std::array<std::string_view, 8> suffixes{
    "", "_threat", "_colluders", "_clip", "_noise_multiplier", "_budget", "_allow", "_patience"};
constexpr std::array<std::string_view, 3> models{"local", "shares", "masked"};
constexpr std::array<std::string_view, 7> traffic_names{
    "broadcasts", "gathers", "messages", "reductions", "windows", "files", "joins"};

/// Job scripts and env files leave blanks, carriage returns and quotes around values.
std::string_view trimmed(std::string_view text) {
  constexpr std::string_view padding = " \t\r\n\"'";
  const std::size_t first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

std::string upper(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// One of our variables or keys, with its name as it was typed.
struct Entry {
  std::string name;
  std::string value;

  void expect(bool condition, std::string_view wanted) const {
    require(condition, name, " is '", value.substr(0, 80), "', but must be ", wanted);
  }

  template <class Number>
  [[nodiscard]] Number number(Number least, std::string_view wanted) const {
    std::string text = folded(value.starts_with('+') ? value.substr(1) : value);
    std::ranges::replace(text, 'd', 'e');  // Fortran's exponent
    Number result{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result);
    expect(error == std::errc{} && end == text.data() + text.size(), wanted);
    expect(result >= least && std::isfinite(static_cast<double>(result)), wanted);
    return result;
  }

  [[nodiscard]] double positive() const {
    return number(1e-300, "a number above 0, with a point for decimals");
  }

  [[nodiscard]] std::vector<std::string> list(std::string_view separators) const {
    std::vector<std::string> items;
    for (std::size_t start = 0; start <= value.size();) {
      const std::size_t end = std::min(value.find_first_of(separators, start), value.size());
      std::string item = folded(std::string_view(value).substr(start, end - start));
      if (!item.empty()) items.push_back(std::move(item));
      start = end + 1;
    }
    return items;
  }
};

/// Ours among `pairs`, by suffix. A near miss would otherwise turn privacy off without a word.
std::map<std::string_view, Entry> our_entries(const Pairs& pairs) {
  std::map<std::string_view, Entry> entries;
  for (const auto& [name, value] : pairs) {
    const std::string key = folded(std::string_view(name).substr(0, 64));
    const auto edits = [&](std::string_view suffix) {
      return edits_between(key, std::string(prefix).append(suffix));
    };
    const std::string_view nearest = std::ranges::min(suffixes, {}, edits);
    if (edits(nearest) > 3 && !key.starts_with("lakkos_priv")) continue;
    const std::string meant = std::string(prefix).append(nearest);
    require(key == meant, name, " is not a setting; the nearest is ",
            name == upper(name) ? upper(meant) : meant);
    const auto [entry, fresh] = entries.emplace(nearest, Entry{name, std::string(trimmed(value))});
    require(fresh, name, " and ", entry->second.name, " are one setting, given twice");
  }
  return entries;
}

unsigned allowed_by(const Entry& entry) {
  unsigned allowed = 0;
  for (const std::string& item : entry.list(",; \t")) {
    if (item == "none") continue;
    const auto* const last = traffic_names.begin() + static_cast<int>(Traffic::reductions);
    const auto* const found = std::find_if(traffic_names.begin(), last, [&](std::string_view name) {
      return name == item || name == item + 's';
    });
    entry.expect(found != last, "none, or some of broadcasts, gathers and messages");
    allowed |= 1U << (found - traffic_names.begin());
  }
  return allowed;
}

Settings changed(Settings settings, const std::map<std::string_view, Entry>& entries) {
  if (entries.contains("_threat")) {
    const Entry& entry = entries.at("_threat");
    const auto* const model = std::ranges::find(models, folded(entry.value));
    entry.expect(model != models.end(), "local, shares or masked");
    settings.threat = static_cast<Model>(model - models.begin());
    if (settings.threat == Model::local) settings.colluders.reset();
  }
  for (const auto& [suffix, entry] : entries) {
    if (suffix == "_colluders") settings.colluders = entry.number(0, "a whole number from 0");
    if (suffix == "_clip") settings.clip = entry.positive();
    if (suffix == "_noise_multiplier") settings.noise_multiplier = entry.positive();
    if (suffix == "_allow") settings.allowed = allowed_by(entry);
    if (suffix == "_budget") {
      entry.expect(!entry.value.empty(), "the path of the budgets, without a rank's ending");
      settings.budget = entry.value;
    }
  }
  return settings;
}

std::optional<bool> truth_of(const Entry& entry) {
  const std::string word = folded(entry.value);
  for (const char* yes : {"true", "1", "yes", "on"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "0", "no", "off"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Traffic traffic) {
  return traffic_names.at(static_cast<std::size_t>(traffic));
}

std::string folded(std::string_view text) {
  std::string result(trimmed(text));
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

void Settings::require_complete() const {
  require(threat.has_value(), "LAKKOS_PRIVATE_THREAT is not set: choose local, shares or masked");
  require(threat == Model::local || colluders.has_value(),
          "LAKKOS_PRIVATE_COLLUDERS is not set: say how many ranks may pool what they know");
  require(clip.has_value(), "LAKKOS_PRIVATE_CLIP is not set: give the bound on a rank's L2 norm");
  require(!budget.empty(), "LAKKOS_PRIVATE_BUDGET is not set: see private_mpi create");
}

std::string Settings::lines() const {
  std::string passing;
  for (const Traffic traffic : {Traffic::broadcasts, Traffic::gathers, Traffic::messages}) {
    if (allows(traffic)) passing.append(" ").append(name_of(traffic));
  }
  return message("threat ", threat ? models.at(static_cast<std::size_t>(*threat)) : "unset",
                 "\ncolluders ", colluders.value_or(0), "\nclip ", clip.value_or(0),
                 "\nnoise multiplier ", noise_multiplier, "\nallowed",
                 passing.empty() ? " none" : passing, "\n");
}

std::string Environment::lines() const {
  std::string listed = world ? "world" : "";
  if (marked) listed.append(world ? ",marked" : "marked");
  for (const std::string& name : names) listed.append(listed.empty() ? "" : ",").append(name);
  return "LAKKOS_PRIVATE '" + listed + "'\n" + settings.lines();
}

Environment read_environment(const Pairs& variables) {
  const auto entries = our_entries(variables);
  Environment environment;
  environment.settings = changed({}, entries);
  if (entries.contains("_patience")) {
    environment.patience_seconds = entries.at("_patience").positive();
  }
  if (entries.empty()) return environment;

  constexpr std::string_view wanted = "world, marked, or names of communicators";
  require(entries.contains(""), entries.begin()->second.name,
          " is set, but not LAKKOS_PRIVATE, which must be ", wanted);
  const Entry& which = entries.at("");
  const std::vector<std::string> items = which.list(",;");
  which.expect(!items.empty() && !truth_of(which).has_value(), wanted);
  for (const std::string& item : items) {
    which.expect(item.size() < 64, "names of at most 63 characters");
    if (item == "world" || item == "mpi_comm_world" || item == "comm_world") {
      environment.world = true;
    } else if (item == "marked") {
      environment.marked = true;
    } else {
      environment.names.push_back(item);
    }
  }
  std::ranges::sort(environment.names);
  auto& names = environment.names;
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (environment.world || !names.empty()) environment.settings.require_complete();
  return environment;
}

std::optional<Settings> read_info(const Pairs& keys, const Settings& defaults) {
  const auto entries = our_entries(keys);
  if (entries.empty()) return std::nullopt;
  require(!entries.contains("_patience"), "the patience can be set only in the environment");
  require(entries.contains(""), "the info has ", entries.begin()->second.name,
          ", but not lakkos_private");
  const std::optional<bool> asked = truth_of(entries.at(""));
  entries.at("").expect(asked.has_value(), "true or false");
  if (!*asked) return std::nullopt;
  Settings settings = changed(defaults, entries);
  settings.require_complete();
  return settings;
}

}  // namespace private_mpi
