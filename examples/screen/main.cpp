// Simulates Bayesian pooled testing on a cohort whose statuses are known.

#include <lakkos/core/error.hpp>
#include <lakkos/screening/cohort_file.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include "calls_file.hpp"
#include "command_line.hpp"
#include "report.hpp"
#include "simulate.hpp"
#include "summary.hpp"
#include "synthetic.hpp"

namespace screen {
namespace {

screening::Cohort load_cohort(const Settings& settings) {
  const screening::CohortOptions options{.diseases = settings.diseases};
  if (!settings.cohort_file.empty()) return screening::read_cohort(settings.cohort_file, options);
  return screening::to_cohort(lakkos::io::Table(synthetic_cohort(), "synthetic cohort"), options);
}

void run(const Settings& settings) {
  const bool wants_calls = !settings.calls_file.empty();
  if (wants_calls) check_calls_file(settings.calls_file, settings.cohort_file);

  const screening::Cohort cohort = load_cohort(settings);
  const screening::Classification result = simulate(cohort, settings);
  if (wants_calls) write_calls_file(settings.calls_file, cohort, result);

  const Summary summary = summarise(cohort, result, settings.assay);
  print_report(summary, settings);
  print_warnings(summary, settings);
}

/// Prints one line, even if the message quotes an argument that holds a line break.
int fail(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  fmt::print(stderr, "screen: {}\n", message);
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace screen

int main(int argc, char** argv) try {
  if (const auto settings = screen::parse_command_line(argc, argv)) screen::run(*settings);
  return EXIT_SUCCESS;
} catch (const lakkos::OutOfMemory& error) {
  return screen::fail(fmt::format("{}; try a smaller --lattice-size", error.what()));
} catch (const std::exception& error) {
  return screen::fail(error.what());
}
