#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <lakkos/core/error.hpp>
#include <string>
#include <utility>
#include <vector>

#include "lattice/sections.hpp"
#include "support/report.hpp"

int main(int argc, char** argv) try {
  namespace bench = lakkos::bench;
  using Section = void (*)(const bench::Settings&, bench::Report&);
  const std::vector<std::pair<std::string, Section>> sections{
      {"kernels", bench::kernels}, {"scan", bench::scan},       {"rules", bench::rules},
      {"batch", bench::batch},     {"threads", bench::threads}, {"large", bench::large}};
  const Kokkos::ScopeGuard kokkos(argc, argv);

  bench::Settings settings;
  std::vector<std::string> only;
  bool json = false;
  CLI::App app("Times lattices and pool selection against baselines and the memory's limit.");
  app.option_defaults()->always_capture_default();
  app.add_option("--only", only, "Sections to run")->delimiter(',')->check(CLI::IsMember(sections));
  app.add_option("--subjects", settings.subjects)->check(CLI::Range(6, 40));
  app.add_option("--scan-subjects", settings.scan_subjects)->check(CLI::Range(6, 24));
  app.add_option("--large-subjects", settings.large_subjects)->check(CLI::Range(6, 40));
  app.add_option("--rounds", settings.rounds)->check(CLI::Range(1, 1000));
  app.add_flag("--json", json, "Print a list of {name, value, goal, met}");
  CLI11_PARSE(app, argc, argv);

  bench::Report report(json);
  const Kokkos::DefaultExecutionSpace exec;
  report.heading(
      fmt::format("{} with {} threads", Kokkos::DefaultExecutionSpace::name(), exec.concurrency()));
  for (const auto& [name, section] : sections) {
    if (!only.empty() && std::find(only.begin(), only.end(), name) == only.end()) continue;
    try {
      section(settings, report);
    } catch (const lakkos::OutOfMemory& error) {
      fmt::print(stderr, "\nSkipped {}: {}\n", name, error.what());
    }
  }
  report.finish();
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_lattice: {}\n", error.what());
  return EXIT_FAILURE;
}
