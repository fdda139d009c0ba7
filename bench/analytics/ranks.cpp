#include "analytics/model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "analytics/sections.hpp"
#include "analytics/worker.hpp"
#include "support/launch.hpp"
#include "support/report.hpp"
#include "support/timing.hpp"

namespace lakkos::bench {
namespace {

Words on_threads(int threads, int subjects) {
  return Words{"env", fmt::format("OMP_NUM_THREADS={}", threads)} + this_program() +
         Words{"--worker", "whole", "--subjects", std::to_string(subjects)};
}

Words on_ranks(int ranks, int subjects) {
  return under_mpiexec(ranks) +
         Words{"--worker", "sharded", "--subjects", std::to_string(subjects)};
}

/// One operation's last answer from the ranks, and the seconds that it took on two threads.
struct Measured {
  nlohmann::json counts;
  double seconds = 0;
};

std::map<std::string, Measured> race(const RankSettings& settings, Report& report) {
  report.heading(fmt::format("2 ranks against 2 threads, on {} subjects", settings.subjects));
  const Worker threads(on_threads(2, settings.subjects));
  const Worker ranks(on_ranks(2, settings.subjects));
  const Words commands{"stage", "halving", "observe", "marginals"};
  std::map<std::string, Times> by_threads;
  std::map<std::string, Times> by_ranks;
  std::map<std::string, Measured> measured;
  for (int round = -1; round < settings.rounds; ++round) {  // the first one warms up
    for (const std::string& command : commands) {
      nlohmann::json whole;
      if (round % 2 != 0) whole = threads.ask(command);
      const nlohmann::json sharded = measured[command].counts = ranks.ask(command);
      if (round % 2 == 0) whole = threads.ask(command);
      require_agreement(whole["results"] == sharded["results"], command);
      if (round < 0) continue;
      by_threads[command].seconds.push_back(whole["seconds"]);
      by_ranks[command].seconds.push_back(sharded["seconds"]);
    }
  }
  for (const std::string& command : commands) {
    report.add(command + ": 2 threads, ms", by_threads[command].milliseconds());
    report.add(command + ": 2 ranks, ms", by_ranks[command].milliseconds());
    report.add(command + ": speed of ranks over threads",
               by_threads[command].over(by_ranks[command]), at_least(0.9));
    measured[command].seconds = median(by_threads[command].seconds);
  }
  return measured;
}

void count(int subjects, Report& report) {
  report.heading(
      "One stage on 1 to 4 ranks: the largest rank's peak memory, and all their traffic");
  nlohmann::json alone;
  for (int ranks = 1; ranks <= 4; ++ranks) {
    const nlohmann::json stage = Worker(on_ranks(ranks, subjects)).ask("stage");
    if (ranks == 1) alone = stage;
    require_agreement(stage["results"] == alone["results"], "a stage on more ranks");
    const auto add = [&](const char* name, double value, std::optional<Goal> goal = {}) {
      report.add(fmt::format("{} {}: {}", ranks, ranks == 1 ? "rank" : "ranks", name), value, goal);
    };
    const double peak = stage["peak_bytes"];
    add("peak memory of a rank, MiB", peak * 0x1p-20);
    if (ranks == 1) continue;
    add("that over 1/ranks of one rank's", peak * ranks / alone["peak_bytes"].get<double>(),
        at_most(1.2));
    add("messages", stage["messages"]);
    add("MiB in messages", stage["message_bytes"].get<double>() * 0x1p-20);
    add("collectives", stage["collectives"]);
    add("KiB in collectives", stage["collective_bytes"].get<double>() * 0x1p-10);
    const Exchange formula(subjects, ranks, 1);
    require_agreement(ranks == 3 || (stage["messages"] == formula.messages &&
                                     stage["message_bytes"] == formula.bytes),
                      "the model's traffic and the counted traffic");
  }
}

void model(int subjects, const std::map<std::string, Measured>& measured, Report& report) {
  const Cluster cluster;
  report.heading(fmt::format(
      "A MODEL, not a measurement: {} subjects on {} cores, as {} nodes of one rank and {} "
      "threads.\n"
      "Each core is as fast as one here. Links carry {} GB/s each way, with {} µs a message, and\n"
      "never overlap with work. Efficiency is the share of the time that is parallel work.",
      cluster.subjects, cluster.cores(), cluster.ranks, cluster.threads,
      cluster.link_bytes_per_second / 1e9, cluster.seconds_per_message * 1e6));
  const double growth = std::exp2(cluster.subjects - subjects);
  const auto work = [&](const char* command) {
    return measured.at(command).seconds * 2 * growth / cluster.cores();
  };
  // Nearly all that a collective carries is a few numbers for each block, so it grows as they do.
  const auto collectives = [&](const char* command) {
    const nlohmann::json& counts = measured.at(command).counts;
    return cluster.collective_seconds(counts["collectives"],
                                      counts["collective_bytes"].get<double>() * growth);
  };
  const double selecting = work("halving") * cluster.subjects / subjects;
  const double selection = selecting + cluster.exchange_seconds() + collectives("halving");
  const double streaming = work("observe") + work("marginals");
  const double rest =
      streaming + collectives("observe") + collectives("marginals") + cluster.serial_seconds();
  const Exchange exchange(cluster.subjects, cluster.ranks, cluster.threads);
  report.add("model: GiB sent by each node", exchange.bytes / cluster.ranks * 0x1p-30);
  report.add("model: messages sent by each node", exchange.messages / cluster.ranks);
  report.add("model: halving, ms", 1e3 * selection);
  report.add("model: stage, ms", 1e3 * (selection + rest));
  report.add("model: efficiency of halving, %", 100 * selecting / selection);
  report.add("model: efficiency of a stage, %", 100 * (selecting + streaming) / (selection + rest));
  // Chen, Qi, Tatsuoka and Lu, "SBMGT", PPoPP 2025: their best, for their selection algorithm.
  report.add("published efficiency of selection, %", 97.7);
}

}  // namespace

void ranks(const RankSettings& settings, Report& report) {
  const auto measured = race(settings, report);
  count(settings.subjects, report);
  model(settings.subjects, measured, report);
}

}  // namespace lakkos::bench
