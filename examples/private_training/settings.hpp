#pragma once

#include <lakkos/privacy/terms.hpp>
#include <lakkos/privacy/threat.hpp>

#include <string>
#include <vector>

namespace private_training {

namespace privacy = lakkos::privacy;

inline constexpr int most_classes = 100;

/// All of it is public, so none of it may be worked out from private data.
struct Settings {
  std::string file;
  bool header = false;
  int classes = 10;
  double scale = 16;
  double centre = 0.3;
  bool validate = false;

  std::vector<double> epsilons{3};
  double delta = 1e-5;
  std::vector<std::string> threats;
  int colluders = 1;

  int steps = 100;
  double sampling_rate = 1;
  double clip = 1;
  double learning_rate = 3;

  int runs = 5;
  bool simulate = false;
  std::string plot;
  bool json = false;
  std::string help;  ///< empty unless it was asked for

  [[nodiscard]] privacy::Terms terms(double epsilon) const {
    return {.epsilon = epsilon, .delta = delta, .steps = steps, .sampling_rate = sampling_rate};
  }
};

inline privacy::Threat make_threat(const std::string& name, int colluders) {
  if (name == "local") return privacy::Threat::local();
  return name == "shares" ? privacy::Threat::shares(colluders) : privacy::Threat::masked(colluders);
}

/// Throws `InvalidArgument` for a bad command line.
Settings parse_command_line(int argc, const char* const* argv, int ranks);

}  // namespace private_training
