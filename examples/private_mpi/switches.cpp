#include "switches.hpp"

#include <lakkos/core/detail/require.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "mpi4py.hpp"
#include "policy.hpp"
#include "private_comm.hpp"

namespace private_mpi {
namespace {

Pairs pairs_of(MPI_Info info) {
  Pairs pairs;
  int count = 0;
  if (info != MPI_INFO_NULL) MPI_Info_get_nkeys(info, &count);
  for (int i = 0; i < count; ++i) {
    std::array<char, MPI_MAX_INFO_KEY + 1> key{};
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int found = 0;
    MPI_Info_get_nthkey(info, i, key.data());
    MPI_Info_get(info, key.data(), MPI_MAX_INFO_VAL, value.data(), &found);
    pairs.emplace(key.data(), value.data());
  }
  return pairs;
}

/// Runs `work`, which throws on all ranks of `comm` or none, and ends the job with one message.
template <class Work>
void or_abort(MPI_Comm comm, const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    const bool inter = is_intercommunicator(comm);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0 || inter) say(std::string("cannot make a communicator private: ") + error.what());
    if (!inter) MPI_Barrier(comm);
    abort_job("");
  }
}

/// A key that is misspelt or wrong counts, and `apply_info` reports it.
bool asks_for_privacy(MPI_Info info, MPI_Comm comm) {
  try {
    return asked_by(info, comm).has_value();
  } catch (const std::exception&) {
    return true;
  }
}

void apply_name(MPI_Comm comm, const std::string& name) {
  const Environment& environment = process().environment;
  const auto listed = std::ranges::find(environment.names, folded(name));
  if (listed == environment.names.end()) return;
  Wish& wish = process().named.at(static_cast<std::size_t>(listed - environment.names.begin()));
  if (PrivateComm* const privacy = PrivateComm::of(comm)) {
    privacy->grant(wish);
    return;
  }
  or_abort(comm, [&] {
    const MpiLink link = link_on(comm);
    meet(comm, "named a communicator '" + name + "'");
    switch_on(link, environment.settings, wish);
  });
}

}  // namespace

void switch_on(const MpiLink& link, const Settings& settings, Wish& wish) {
  link.require_same(settings.lines());
  link.together([&] {
    const PrivateComm* const privacy = PrivateComm::of(link.comm());
    if (privacy == nullptr) require_no_way_round(link.comm());
    lakkos::detail::require(privacy == nullptr || privacy->settings() == settings,
                            "it is private already, with other settings");
  });
  if (PrivateComm::of(link.comm()) == nullptr) {
    drop_hidden_duplicate(link.comm());
    PrivateComm::attach(std::make_shared<PrivateComm>(link, settings, std::vector<Wish*>{}));
  }
  PrivateComm::of(link.comm())->grant(wish);
}

std::optional<Settings> asked_by(MPI_Info info, MPI_Comm comm) {
  const PrivateComm* const privacy = PrivateComm::of(comm);
  return read_info(pairs_of(info),
                   privacy != nullptr ? privacy->settings() : process().environment.settings);
}

void apply_info(MPI_Comm comm, MPI_Info info) {
  if (comm == MPI_COMM_NULL) return;
  or_abort(comm, [&] {
    if (is_intercommunicator(comm)) {
      lakkos::detail::require(!asked_by(info, comm), "it is an intercommunicator");
      return;
    }
    const MpiLink link = link_on(comm);
    std::optional<Settings> settings;
    link.together([&] { settings = asked_by(info, comm); });
    link.require_same(settings ? "lakkos_private" : "no lakkos_private");
    if (settings) switch_on(link, *settings, process().marked);
  });
}

}  // namespace private_mpi

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs

INTERCEPT(MPI_Comm_set_name, MPI_Comm comm, const char* name) {
  const int code = REAL(MPI_Comm_set_name)(comm, name);
  if (code == MPI_SUCCESS) private_mpi::apply_name(comm, name);
  return code;
}

INTERCEPT(MPI_Comm_set_info, MPI_Comm comm, MPI_Info info) {
  const int code = REAL(MPI_Comm_set_info)(comm, info);
  if (code != MPI_SUCCESS) return code;
  // MPI calls this collective, but lets a program get away with calling it on some ranks.
  private_mpi::meet(comm, "called MPI_Comm_set_info", private_mpi::asks_for_privacy(info, comm));
  private_mpi::apply_info(comm, info);
  return code;
}

INTERCEPT(MPI_Comm_get_info, MPI_Comm comm, MPI_Info* info) {
  const int code = REAL(MPI_Comm_get_info)(comm, info);
  if (code != MPI_SUCCESS) return code;
  // Always set, since an MPI may hand back what the program copied from another communicator.
  const bool is_private = private_mpi::PrivateComm::of(comm) != nullptr;
  return MPI_Info_set(*info, private_mpi::protected_key, is_private ? "true" : "false");
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
