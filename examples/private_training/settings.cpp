#include "settings.hpp"

#include <lakkos/core/error.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <string>
#include <type_traits>
#include <vector>

namespace private_training {
namespace {

/// Stricter than CLI11's own conversion, which takes "nan" for a number and "010" for 8.
template <class T>
T to_number(const std::string& flag, const std::string& text, T least, T most) {
  T value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error == std::errc{} && end == last && value >= least && value <= most) return value;
  throw CLI::ValidationError(
      flag, fmt::format("'{}' is not a {} from {} to {}", text,
                        std::is_integral_v<T> ? "whole number" : "number", least, most));
}

template <class T>
void add_number(CLI::App& app, const std::string& flag, T& value, const std::string& help, T least,
                T most) {
  const auto read = [=, &value](const std::string& text) {
    value = to_number(flag, text, least, most);
  };
  app.add_option_function<std::string>(flag, read, help)
      ->type_name(std::is_integral_v<T> ? "N" : "X")
      ->default_str(fmt::to_string(value));
}

void add_options(CLI::App& app, Settings& settings, std::vector<std::string>& epsilons) {
  const auto named = [](const std::string& text) {
    return text.empty() ? "the name is empty" : "";
  };
  const auto list = [](CLI::Option* option) {
    return option->type_name("A,B")->delimiter(',')->allow_extra_args(false);
  };
  app.add_option("DATA.csv", settings.file, "A row for each record: its features, then its class")
      ->type_name("")
      ->check(named);
  add_number(app, "--runs", settings.runs, "Training runs behind each figure", 1, 100'000);
  app.add_flag("--simulate", settings.simulate,
               "Do not train: simulate the sum on 1 to 8,192 ranks");
  app.add_option("--plot", settings.plot, "Plot the figures")->type_name("FILE.svg")->check(named);
  app.add_flag("--json", settings.json, "Print the figures as one JSON object");

  app.option_defaults()->group("Privacy");
  list(app.add_option("--epsilon", epsilons, "Of a whole run; several are compared"))
      ->default_str("3");
  add_number(app, "--delta", settings.delta, "Of a whole run", 1e-12, 0.1);
  list(app.add_option("--threat", settings.threats, "masked, or with --simulate all three"))
      ->check(CLI::IsMember({"local", "shares", "masked"}));
  add_number(app, "--colluders", settings.colluders, "Ranks that pool what they know; 0 if alone",
             0, 1'000'000);

  app.option_defaults()->group("Training");
  add_number(app, "--steps", settings.steps, "Of gradient descent", 1, 10'000'000);
  add_number(app, "--sampling-rate", settings.sampling_rate, "Chance that a step takes a record",
             1e-6, 1.0);
  add_number(app, "--clip", settings.clip, "Greatest norm of a record's gradient", 1e-6, 1e6);
  add_number(app, "--learning-rate", settings.learning_rate, "Step size, on the mean gradient",
             1e-9, 1e6);

  app.option_defaults()->group("Data");
  app.add_flag("--header", settings.header, "The file has a row of column names");
  add_number(app, "--classes", settings.classes, "Classes are numbered from 0", 2, most_classes);
  add_number(app, "--scale", settings.scale, "A feature x becomes x / scale - centre", 1e-12, 1e12);
  add_number(app, "--centre", settings.centre, "See --scale", -1e6, 1e6);
  app.add_flag("--validate", settings.validate,
               "For tuning: score on a fifth of the training rows");
}

}  // namespace

Settings parse_command_line(int argc, const char* const* argv, int ranks) {
  Settings settings;
  std::vector<std::string> epsilons;
  CLI::App app(
      "Trains a softmax classifier across MPI ranks, with differential privacy for each record.\n"
      "Without a file it uses 1,797 handwritten digits. Every run gets a new budget and exact\n"
      "scores are printed, so give it only public data.\n",
      "private_training");
  app.get_formatter()->column_width(30);
  add_options(app, settings, epsilons);
  try {
    app.parse(argc, argv);
    if (!epsilons.empty()) settings.epsilons.clear();
    for (const auto& text : epsilons) {
      settings.epsilons.push_back(to_number("--epsilon", text, 0.001, 50.0));
    }
  } catch (const CLI::CallForHelp&) {
    settings.help = app.help();
  } catch (const CLI::ParseError& error) {
    throw lakkos::InvalidArgument(fmt::format("{} (see --help)", error.what()));
  }

  std::ranges::sort(settings.epsilons);
  if (settings.simulate) {
    if (settings.epsilons.size() > 1) throw lakkos::InvalidArgument("--simulate takes one epsilon");
    if (settings.threats.empty()) settings.threats = {"local", "shares", "masked"};
    return settings;
  }
  if (settings.threats.empty()) settings.threats = {"masked"};
  if (ranks == 1 && app.count("--colluders") == 0) settings.colluders = 0;
  if (settings.colluders >= ranks) {
    throw lakkos::InvalidArgument(
        fmt::format("--colluders {0} needs more than {0} ranks, and there are {1}; start more "
                    "with mpiexec",
                    settings.colluders, ranks));
  }
  return settings;
}

}  // namespace private_training
