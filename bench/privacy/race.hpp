#pragma once

#include <lakkos/collective/mpi.hpp>
#include <lakkos/privacy.hpp>

#include <mpi.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/report.hpp"
#include "support/timing.hpp"

namespace lakkos::bench {

/// One size of message. A round is one block of the budget, so each pays for one write to the disk.
struct Course {
  std::string name;
  std::size_t values;
  int batch;    ///< calls between two refills of a full pool
  int batches;  ///< in a round

  [[nodiscard]] privacy::Terms terms() const {
    return {.epsilon = 8, .delta = 1e-5, .steps = std::int64_t{100} * batch * batches};
  }
};

inline Course small_course() { return {"4 KiB", 1 << 10, 100, 100}; }
inline Course large_course() { return {"16 MiB", 1 << 22, 1, 10}; }

struct Runner {
  std::string name;
  std::function<void()> call;
  std::function<void()> untimed = [] {};  ///< before each batch
  double deviation = 0;                   ///< of the noise that it should add
  std::optional<Goal> goal{};
};

/// A folder for this rank's budgets, on the disk that holds the current one.
class Budgets {
 public:
  Budgets() { std::filesystem::create_directory(folder_); }
  Budgets(const Budgets&) = delete;
  Budgets& operator=(const Budgets&) = delete;
  ~Budgets() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  privacy::Budget make(const Course& course) {
    return privacy::Budget::create(folder_ / std::to_string(made_++), course.terms());
  }

 private:
  std::filesystem::path folder_ = "bench-budgets-" + std::to_string(getpid());
  int made_ = 0;
};

/// Private and plain sums of the same floats. MPI is fastest in place, and otherwise they are read
/// from `source`.
template <class Exec>
class Race {
 public:
  using Space = typename Exec::memory_space;

  Race(const Course& course, bool in_place, int rounds)
      : course(course),
        values("values", course.values),
        source(in_place ? values : Kokkos::View<float*, Space>("source", course.values)),
        name_(course.name + (in_place ? "" : " apart") + ": "),
        rounds_(rounds) {}

  /// What each rank holds when a runner is checked.
  [[nodiscard]] float value() const { return 1 / std::sqrt(static_cast<float>(course.values)); }

  /// With `pooled`, the pool is refilled off the clock.
  template <class G, class Comm>
  void add_private(const std::string& name, const Comm& comm, const privacy::Threat& threat,
                   bool pooled, std::optional<Goal> goal = {}) {
    const auto sum = std::make_shared<privacy::AllReduce<Comm, Space, G>>(
        Exec{}, comm, course.values, threat, budgets.make(course), privacy::Mechanism{.clip = 1},
        privacy::PlanOptions{.pooled_calls = pooled ? course.batch : 0});
    runners.push_back({name, [=, this, exec = Exec{}] { (*sum)(exec, source, values); },
                       [=] { sum->refill(Exec{}); }, sum->calibration().sum_deviation, goal});
  }

  /// Reports each runner's time over that of the first.
  void run(Report* report) {
    for (const Runner& runner : runners) check(runner);
    std::vector<Times> times(runners.size());
    for (int round = 0; round < rounds_; ++round) {
      for (std::size_t i = 0; i < runners.size(); ++i) times[i].seconds.push_back(lap(runners[i]));
    }
    if (report == nullptr) return;
    report->add(name_ + runners[0].name + ", us", 1e3 * times[0].milliseconds());
    for (std::size_t i = 1; i < runners.size(); ++i) {
      report->add(name_ + runners[i].name, times[i].over(times[0]), runners[i].goal);
    }
  }

  Course course;
  Kokkos::View<float*, Space> values;
  Kokkos::View<float*, Space> source;
  Budgets budgets;
  std::vector<Runner> runners;

 private:
  /// The result must be the true sum, with noise of the size that the runner claims.
  void check(const Runner& runner) const {
    Kokkos::deep_copy(source, value());
    runner.call();
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const auto sums = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, values);
    const auto count = static_cast<double>(sums.size());
    double squares = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      squares += std::pow(sums(i) - static_cast<double>(ranks) * value(), 2);
    }
    const double miss = std::abs(std::sqrt(squares / count) - runner.deviation);
    require_agreement(miss <= 1e-6 + 5 * runner.deviation / std::sqrt(count), runner.name);
  }

  /// The mean seconds of a call on the slowest rank.
  [[nodiscard]] double lap(const Runner& runner) const {
    double seconds = 0;
    for (int batch = 0; batch < course.batches; ++batch) {
      runner.untimed();
      Kokkos::fence("lakkos::bench::start");
      MPI_Barrier(MPI_COMM_WORLD);
      const Kokkos::Timer timer;
      for (int call = 0; call < course.batch; ++call) runner.call();
      seconds += timer.seconds();
    }
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / (course.batch * course.batches);
  }

  std::string name_;
  int rounds_;
};

}  // namespace lakkos::bench
