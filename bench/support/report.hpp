#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace lakkos::bench {

struct Goal {
  double bound;
  bool is_ceiling;

  [[nodiscard]] bool met_by(double value) const {
    return is_ceiling ? value <= bound : value >= bound;
  }
};

inline Goal at_most(double bound) { return {bound, true}; }
inline Goal at_least(double bound) { return {bound, false}; }

/// Prints figures as they come, or as one JSON list at the end.
class Report {
 public:
  explicit Report(bool json) : json_(json) {}

  void heading(const std::string& text) const {
    fmt::print(json_ ? stderr : stdout, "\n{}\n", text);
  }

  void add(const std::string& name, double value, std::optional<Goal> goal = {}) {
    nlohmann::ordered_json figure{
        {"name", name}, {"value", value}, {"goal", nullptr}, {"met", nullptr}};
    std::string verdict;
    if (goal) {
      figure["goal"] = goal->bound;
      figure["met"] = goal->met_by(value);
      verdict = fmt::format("  goal {} {}: {}", goal->is_ceiling ? "<=" : ">=", goal->bound,
                            goal->met_by(value) ? "met" : "MISSED");
    }
    figures_.push_back(figure);
    if (json_) return;
    fmt::print("  {:<44}{:>12.{}f}{}\n", name, value, value < 1000 ? 2 : 0, verdict);
    std::fflush(stdout);
  }

  void finish() const {
    if (json_) fmt::print("{}\n", figures_.dump(2));
  }

 private:
  bool json_;
  nlohmann::ordered_json figures_ = nlohmann::ordered_json::array();
};

/// A timing counts only if the contenders computed the same thing.
inline void require_agreement(bool agree, const std::string& what) {
  if (!agree) throw std::runtime_error("the results differ: " + what);
}

}  // namespace lakkos::bench
