// Data-parallel training with differential privacy, and what each threat model costs it. The
// training itself is in train.hpp; this file repeats it and keeps the scores.

#include <lakkos/collective.hpp>
#include <lakkos/collective/mpi.hpp>
#include <lakkos/io/progress.hpp>
#include <lakkos/privacy.hpp>

#include <fmt/format.h>
#include <unistd.h>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "data.hpp"
#include "findings.hpp"
#include "scoring.hpp"
#include "settings.hpp"
#include "train.hpp"

namespace private_training {
namespace {

/// Holds one run's budget, and is then removed. Private data need one budget that is kept for good.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "private_training-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw fmt::system_error(errno, "cannot make {}", name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Work for the first rank alone. If it fails, all ranks do.
template <class Work>
void on_first_rank(const Exec& exec, const Comm& comm, const Work& work) {
  agree(exec, comm, [&] {
    if (comm.rank() == 0) work();
  });
}

/// A file may be sorted by class, so rows are dealt out in turn.
std::vector<Row> my_share(const std::vector<Row>& rows, const Comm& comm) {
  std::vector<Row> mine;
  for (std::size_t i = comm.rank(); i < rows.size(); i += comm.size()) mine.push_back(rows[i]);
  return mine;
}

void add_run(const Exec& exec, const Comm& comm, const Data& data, const Settings& settings,
             Outcome& outcome) {
  std::optional<TemporaryFolder> folder;
  std::optional<Softmax<Space>> model;
  agree(exec, comm, [&] {
    folder.emplace();
    model.emplace(my_share(data.training, comm), data.width(), settings.classes);
  });
  const auto budget = privacy::create_budget(exec, comm, folder->path() / "budget",
                                             settings.terms(outcome.epsilon));
  outcome.calibration = train(exec, comm, *model, std::ssize(data.training),
                              make_threat(outcome.threat, settings.colluders), budget, settings);
  on_first_rank(exec, comm, [&] {
    outcome.accuracies.push_back(accuracy(*model, data));
    if (outcome.accuracies.size() > 1) return;
    outcome.noise_multiplier = budget.noise_multiplier();
    outcome.epsilon_spent = budget.epsilon_spent();
    outcome.wire_epsilon = wire_epsilon(outcome.calibration, settings);
  });
}

Study compare(const Exec& exec, const Comm& comm, const Data& data, const Settings& settings) {
  Study study{comm.size(), data.training.size(), data.held_out.size()};
  on_first_rank(exec, comm, [&] {
    study.accuracy_without_noise = accuracy_without_noise(data, settings);
    announce(study, settings);
  });
  for (const auto& threat : settings.threats) {
    for (const double epsilon : settings.epsilons) {
      Outcome outcome{threat, epsilon};
      {
        lakkos::io::Progress progress(fmt::format("{} at {}", threat, epsilon), settings.runs);
        for (int run = 1; run <= settings.runs; ++run) {
          add_run(exec, comm, data, settings, outcome);
          if (comm.rank() == 0) progress.set(run);
        }
      }
      on_first_rank(exec, comm, [&] { announce(outcome, settings); });
      study.outcomes.push_back(outcome);
    }
  }
  return study;
}

/// Comes before the work, so that a mistake does not cost its minutes.
void check_plot_folder(const std::filesystem::path& plot) {
  const auto folder = plot.has_parent_path() ? plot.parent_path() : ".";
  if (plot.empty() || access(folder.c_str(), W_OK) == 0) return;
  throw fmt::system_error(errno, "--plot: cannot write into '{}'", folder.string());
}

void run(int argc, char** argv) {
  const Exec exec;
  const Comm comm(MPI_COMM_WORLD);
  Settings settings;
  Data data;
  agree(exec, comm, [&](lakkos::collective::Same& same) {
    settings = parse_command_line(argc, argv, comm.size());
    same("their arguments", std::vector<std::string>(argv + 1, argv + argc));
    if (comm.rank() == 0) check_plot_folder(settings.plot);
    if (settings.help.empty()) data = load_data(settings);
    same("the number of rows", data.training.size());
  });

  if (!settings.help.empty()) {
    on_first_rank(exec, comm, [&] { fmt::print("{}", settings.help); });
  } else if (settings.simulate) {
    on_first_rank(exec, comm,
                  [&] { report(simulate(settings.classes * data.width(), settings), settings); });
  } else {
    const Study study = compare(exec, comm, data, settings);
    on_first_rank(exec, comm, [&] { report(study, settings); });
  }
}

}  // namespace
}  // namespace private_training

int main(int argc, char** argv) {
  // This is OpenMP's default. Stating it spares Kokkos's advice, and keeps its other warnings.
  setenv("OMP_PROC_BIND", "false", /*overwrite=*/0);
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = EXIT_SUCCESS;
  try {
    const Kokkos::ScopeGuard kokkos;  // without the arguments, or it would answer --help
    private_training::run(argc, argv);
  } catch (const std::exception& error) {  // which every rank has
    std::string message = error.what();
    std::ranges::replace(message, '\n', ' ');  // it may quote an argument
    if (rank == 0) fmt::print(stderr, "private_training: {}\n", message);
    status = EXIT_FAILURE;
  }
  MPI_Finalize();
  return status;
}
