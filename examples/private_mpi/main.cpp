// Makes and shows the ranks' budgets, and runs a program under the preloaded library.

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/budget.hpp>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

#include "run.hpp"

namespace {

namespace fs = std::filesystem;
namespace privacy = lakkos::privacy;
using lakkos::detail::require;

constexpr const char* manual = R"(To run a program, once the budgets are made:
  mpiexec -n RANKS private_mpi run PROGRAM [ARGUMENTS...]

with these in every rank's environment:
  LAKKOS_PRIVATE                   world, marked, or names of communicators
  LAKKOS_PRIVATE_THREAT            local, shares or masked
  LAKKOS_PRIVATE_COLLUDERS         how many ranks may pool what they know; not for local
  LAKKOS_PRIVATE_CLIP              the bound on the L2 norm of a rank's values in one call
  LAKKOS_PRIVATE_BUDGET            the PATH that was given to create
  LAKKOS_PRIVATE_NOISE_MULTIPLIER  for a budget without --steps
  LAKKOS_PRIVATE_ALLOW             what may pass unprotected: broadcasts, gathers, messages
  LAKKOS_PRIVATE_PATIENCE          seconds to wait for all ranks to ask for privacy [60])";

std::string file_of(const std::string& path, int rank) {
  return privacy::detail::file_of_rank(path, rank).string();
}

void create(const std::string& path, int first, int ranks, const privacy::Terms& terms) {
  for (int rank = first; rank < first + ranks; ++rank) {
    require(!fs::exists(file_of(path, rank)), file_of(path, rank),
            " exists, and a budget is never replaced");
  }
  int made = 0;
  try {
    for (; made < ranks; ++made) {
      static_cast<void>(privacy::Budget::create(file_of(path, first + made), terms));
    }
  } catch (const std::exception&) {
    while (made > 0) fs::remove(file_of(path, first + --made));
    throw;
  }
}

void show(const std::string& path, int first, int ranks, bool json) {
  require(fs::exists(file_of(path, first)), "there is no budget ", file_of(path, first));
  std::ostringstream out;
  out << std::setprecision(json ? 17 : 6) << (json ? R"({"budgets": [)" : "");
  for (int rank = first; rank - first < ranks && fs::exists(file_of(path, rank)); ++rank) {
    const auto budget = privacy::Budget::open(file_of(path, rank));
    const privacy::Terms terms = budget.terms();
    if (json) {
      out << (rank > first ? ", " : "") << R"({"rank": )" << rank << R"(, "epsilon_spent": )"
          << budget.epsilon_spent() << R"(, "epsilon": )" << terms.epsilon << R"(, "delta": )"
          << terms.delta << R"(, "steps": )" << terms.steps << R"(, "noise_multiplier": )"
          << budget.noise_multiplier() << "}";
      continue;
    }
    out << file_of(path, rank) << ": epsilon " << budget.epsilon_spent() << " of " << terms.epsilon
        << " spent, at delta " << terms.delta;
    if (terms.steps > 0) {
      out << "; " << terms.steps << " steps with noise multiplier " << budget.noise_multiplier();
    }
    out << "\n";
  }
  std::cout << out.str() << (json ? "]}\n" : "");
}

/// CLI11 would read a padded 010 as eight.
std::string unpadded(std::string number) {
  while (number.size() > 1 && number.front() == '0') number.erase(0, 1);
  return number;
}

int manage_budgets(int argc, char** argv) {
  std::string path;
  int first = 0;
  int ranks = 1 << 24;
  bool json = false;
  privacy::Terms terms;

  CLI::App app("Differential privacy for the sums of an unchanged MPI program.", "private_mpi");
  app.footer(manual)->require_subcommand(0, 1);
  CLI::App* const creating = app.add_subcommand("create", "Make a budget PATH.r for each rank r");
  CLI::App* const showing = app.add_subcommand("status", "Show what the budgets have spent");
  for (CLI::App* const command : {creating, showing}) {
    command->footer("")->add_option("PATH", path, "Without a rank's ending")->required();
    command->add_option("--first", first, "The first rank, where each site keeps its own")
        ->transform(unpadded)
        ->check(CLI::Range(0, 1 << 24));
    command->add_flag("--json", json, "Print the figures as JSON");
  }
  creating->add_option("--ranks", ranks, "How many")
      ->required()
      ->transform(unpadded)
      ->check(CLI::Range(1, 1 << 24));
  creating->add_option("--epsilon", terms.epsilon, "Of all sums together")->required();
  creating->add_option("--delta", terms.delta, "Of all sums together")->required();
  creating->add_option("--steps", terms.steps, "The number of sums, which then sets the noise")
      ->transform(unpadded);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }

  if (app.get_subcommands().empty()) {
    std::cout << app.help();
    return EXIT_SUCCESS;
  }
  if (creating->parsed()) create(path, first, ranks, terms);
  show(path, first, ranks, json);
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) try {
  // What follows `run` belongs to the program, so it is not parsed.
  if (argc > 1 && std::string_view(argv[1]) == "run") {
    const std::string_view next = argc > 2 ? argv[2] : "";
    if (next == "--help" || next == "-h") return manage_budgets(1, argv);
    return private_mpi::run(argv + (next == "--" ? 3 : 2));
  }
  return manage_budgets(argc, argv);
} catch (const std::exception& error) {
  std::string cause = error.what();
  std::ranges::replace(cause, '\n', ' ');
  std::cerr << "private_mpi: " << cause << "\n";
  return EXIT_FAILURE;
}
