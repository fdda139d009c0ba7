#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/lattice.hpp>
#include <lakkos/screening/detail/group.hpp>
#include <lakkos/screening/observe.hpp>
#include <lakkos/screening/procedure.hpp>
#include <lakkos/screening/select.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace lakkos::screening::detail {

/// A View and its host mirror.
template <class Data, MemorySpace Space>
struct Mirrored {
  using Device = Kokkos::View<Data, Kokkos::LayoutRight, Space>;
  using Host = decltype(Kokkos::create_mirror_view(Kokkos::WithoutInitializing, Device{}));

  template <class... Extents>
  explicit Mirrored(const char* label, Extents... extents)
      : device(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), extents...),
        host(Kokkos::create_mirror_view(Kokkos::WithoutInitializing, device)) {}

  template <ExecutionSpace Exec>
  const Device& upload(const Exec& exec) const {
    if (device.data() != host.data()) {
      Kokkos::deep_copy(lakkos::detail::instance(exec), device, host);
    }
    return device;
  }

  template <ExecutionSpace Exec>
  const Host& download(const Exec& exec) const {
    if (device.data() != host.data()) {
      Kokkos::deep_copy(lakkos::detail::instance(exec), host, device);
    }
    exec.fence("lakkos::screening::classify");
    return host;
  }

  Device device;
  Host host;
};

/// As much of a cohort as is held in memory at once: a batch with a lattice for each group.
template <Real Scalar, ExecutionSpace Exec>
class Wave {
  using Space = typename Exec::memory_space;
  using Beliefs = lattice::Batch<lattice::Factored<Scalar, Space>>;

 public:
  /// The subjects' risks are their probabilities in `result`.
  Wave(const Exec& exec, std::span<const std::size_t> subjects, std::size_t lattice_size,
       const Procedure& procedure, Classification& result)
      : exec_(exec),
        procedure_(procedure),
        result_(result),
        groups_(cut(subjects, lattice_size)),
        attributes_(result.probabilities.front().size()),
        marginals_("lakkos::screening::marginals", groups_.size(), lattice_size, attributes_),
        masks_("lakkos::screening::unavailable", groups_.size()),
        pools_("lakkos::screening::pools", groups_.size()),
        outcomes_("lakkos::screening::outcomes", groups_.size(), attributes_),
        statuses_("lakkos::screening::statuses", groups_.size()),
        beliefs_(exec, risks()) {
    for (Group& group : groups_) group.review(procedure, result);
  }

  [[nodiscard]] std::size_t finished_subjects() const {
    std::size_t count = 0;
    for (const Group& group : groups_) count += group.finished() ? group.members().size() : 0;
    return count;
  }

  /// Tests one pool of each unfinished group, and returns how many that made.
  template <AssayModel Model, SelectionRule Rule, Laboratory Lab>
  std::size_t advance(const Model& assay, const Rule& rule, Lab& laboratory, int stage) {
    const int max_size = lesser(procedure_.max_pool_size, beliefs_.subjects());
    // A wrong assay must be refused before the laboratory has spent any samples.
    if (stage == 0) require_informative(assay, beliefs_.attributes(), max_size);
    for (std::size_t l = 0; l < groups_.size(); ++l) masks_.host(l) = ~groups_[l].candidates();
    select(exec_, beliefs_, rule, masks_.upload(exec_), pools_.device, {.max_pool_size = max_size});
    const auto& pools = pools_.download(exec_);
    std::size_t tests = 0;
    for (std::size_t l = 0; l < groups_.size(); ++l) {
      pools(l) = groups_[l].next_pool(pools(l), max_size);
      if (pools(l) == 0) continue;
      run_test(laboratory, l, stage);
      ++tests;
    }
    observe(exec_, beliefs_, assay, pools_.upload(exec_), outcomes_.upload(exec_), statuses_.device,
            {.max_pool_size = max_size});
    review_tested();
    return tests;
  }

 private:
  static std::vector<Group> cut(std::span<const std::size_t> subjects, std::size_t size) {
    std::vector<Group> groups;
    for (std::size_t first = 0; first < subjects.size(); first += size) {
      groups.emplace_back(subjects.subspan(first, lesser(size, subjects.size() - first)));
    }
    return groups;
  }

  /// The last lattice is filled up with subjects of no risk, who are never candidates.
  [[nodiscard]] const auto& risks() const {
    for (std::size_t l = 0; l < groups_.size(); ++l) {
      const auto members = groups_[l].members();
      for (std::size_t i = 0; i < marginals_.host.extent(1); ++i) {
        for (std::size_t k = 0; k < attributes_; ++k) {
          marginals_.host(l, i, k) = i < members.size() ? result_.probabilities[members[i]][k] : 0;
        }
      }
    }
    return marginals_.host;
  }

  template <Laboratory Lab>
  void run_test(Lab& laboratory, std::size_t l, int stage) {
    const auto members = groups_[l].members();
    std::vector<std::size_t> pooled;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if ((pools_.host(l) >> i & 1) != 0) pooled.push_back(members[i]);
    }
    const std::vector<Outcome> outcomes = laboratory(Test{pooled, stage});
    require_outcomes(outcomes, static_cast<int>(attributes_));
    for (std::size_t k = 0; k < attributes_; ++k) outcomes_.host(l, k) = outcomes[k];
  }

  void review_tested() {
    for (std::size_t l = 0; l < groups_.size(); ++l) masks_.host(l) = ~pools_.host(l);
    const Request tested{{~Mask{0}, 0}, {grid_of<const Mask>(masks_.upload(exec_), true)}};
    const auto job = marginals_job(exec_, Access::storage(exec_, beliefs_),
                                   grid_of<double>(marginals_.device, true));
    run("lakkos::lattice::marginals", exec_, beliefs_.size(), where_available(job, tested));

    const auto& statuses = statuses_.download(exec_);
    const auto& marginals = marginals_.download(exec_);
    for (std::size_t l = 0; l < groups_.size(); ++l) {
      if (pools_.host(l) == 0) continue;
      const auto members = groups_[l].members();
      for (std::size_t i = 0; i < members.size(); ++i) {
        for (std::size_t k = 0; k < attributes_; ++k) {
          result_.probabilities[members[i]][k] = marginals(l, i, k);
        }
      }
      statuses(l) == lattice::Status::ok ? groups_[l].review(procedure_, result_)
                                         : groups_[l].abandon(result_);
    }
  }

  const Exec& exec_;
  const Procedure& procedure_;
  Classification& result_;
  std::vector<Group> groups_;
  std::size_t attributes_;
  Mirrored<double***, Space> marginals_;
  Mirrored<Mask*, Space> masks_;
  Mirrored<Mask*, Space> pools_;
  Mirrored<Outcome**, Space> outcomes_;
  Mirrored<lattice::Status*, Space> statuses_;
  Beliefs beliefs_;
};

}  // namespace lakkos::screening::detail
