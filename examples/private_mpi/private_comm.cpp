#include "private_comm.hpp"

#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/detail/mpi_attribute.hpp>
#include <lakkos/privacy/detail/mpi_plan.hpp>
#include <lakkos/privacy/threat.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <mutex>
#include <utility>

#include "requests.hpp"

namespace private_mpi {
namespace {

namespace privacy = lakkos::privacy;

privacy::detail::MpiAttribute<PrivateComm>& privacy_attribute() {
  static auto& attribute = *new privacy::detail::MpiAttribute<PrivateComm>;
  return attribute;
}

struct Held {
  std::mutex mutex;
  std::map<MPI_Comm, std::shared_ptr<PrivateComm>> by_handle;
  std::atomic<bool> any = false;  // spares the lock when there is none

  template <class Predicate>
  void drop_if(const Predicate& predicate) {
    if (!any) return;
    const std::scoped_lock lock(mutex);
    std::erase_if(by_handle, predicate);
    any = !by_handle.empty();
  }
};

Held& held() {
  static auto& all = *new Held;
  return all;
}

privacy::Threat threat_of(const Settings& settings) {
  if (settings.threat == Model::local) return privacy::Threat::local();
  if (settings.threat == Model::shares) return privacy::Threat::shares(*settings.colluders);
  return privacy::Threat::masked(*settings.colluders);
}

OpenBudget* open_together(const MpiLink& link, const Settings& settings) {
  OpenBudget* budget = nullptr;
  link.together([&] { budget = &process().budget(settings.budget); });
  return budget;
}

}  // namespace

PrivateComm::PrivateComm(const MpiLink& link, const Settings& settings, std::vector<Wish*> wishes)
    : link_(link),
      settings_(settings),
      wishes_(std::move(wishes)),
      budget_(open_together(link, settings)),
      sums_(privacy::detail::MpiPlan::agree<privacy::Aes>(
          link, threat_of(settings), budget_->budget,
          {.clip = *settings.clip, .noise_multiplier = settings.noise_multiplier})),
      lane_(link, sums_.branch()) {}

PrivateComm::PrivateComm(PrivateComm& parent, MPI_Comm duplicate,
                         std::span<MPI_Request, 2> requests)
    : link_(parent.link_.on(duplicate)),
      settings_(parent.settings_),
      wishes_(parent.wishes_),
      budget_(parent.budget_),
      sums_(parent.sums_.branch()),
      lane_(parent.lane_, duplicate, requests) {}

PrivateComm* PrivateComm::of(MPI_Comm comm) {
  PrivateComm* const privacy = privacy_attribute().find(comm);
  if (privacy != nullptr || !held().any) return privacy;

  // The calls that make an intercommunicator do not say when they reuse a handle.
  if (comm == MPI_COMM_NULL || is_intercommunicator(comm)) return nullptr;
  const std::scoped_lock lock(held().mutex);
  const auto found = held().by_handle.find(comm);
  return found != held().by_handle.end() ? found->second.get() : nullptr;
}

std::shared_ptr<PrivateComm> PrivateComm::hold(MPI_Comm comm) {
  PrivateComm* const privacy = of(comm);
  if (privacy == nullptr) return nullptr;
  const std::scoped_lock lock(held().mutex);
  held().any = true;
  return held().by_handle[comm] = privacy->shared_from_this();
}

void PrivateComm::release() {
  if (privacy_attribute().owns(this)) return;
  held().drop_if([this](const auto& entry) { return entry.second.get() == this; });
}

void PrivateComm::reuse(MPI_Comm comm) {
  held().drop_if([comm](const auto& entry) { return entry.first == comm; });
}

void PrivateComm::attach(const std::shared_ptr<PrivateComm>& privacy) {
  privacy_attribute().set(privacy->comm(), privacy);
}

void PrivateComm::land_all() {
  for (const auto& privacy : privacy_attribute().all()) privacy->lane_.land_all();
}

void PrivateComm::forget_all() {
  privacy_attribute().clear();
  held().drop_if([](const auto& /*entry*/) { return true; });
}

void PrivateComm::close() {
  if (!freed_) lane_.close();
  freed_ = true;
}

void PrivateComm::grant(Wish& wish) {
  wish.granted = true;
  if (std::ranges::find(wishes_, &wish) == wishes_.end()) wishes_.push_back(&wish);
}

void PrivateComm::count_sent(const MpiSum& sum) {
  const double z = sum.calibration().wire_noise_multiplier;
  budget_->wire_loss += 1 / (z * z);
  if (settings_.threat == Model::shares) budget_->exposed = true;
}

void PrivateComm::count_protected(const MpiSum& sum) {
  for (Wish* const wish : wishes_) {
    ++wish->sums;
    wish->values += static_cast<std::int64_t>(sum.size());
  }
}

int PrivateComm::all_reduce(const MpiCall& call) {
  try {
    const MpiSum* const sum =
        sums_.all_reduce(link_, call, [&](const MpiSum& paid) { count_sent(paid); });
    if (sum != nullptr) count_protected(*sum);
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    return refuse(comm(), "MPI_Allreduce", current_failure());
  }
}

int PrivateComm::start_all_reduce(const MpiCall& call, MPI_Request* request) {
  try {
    *request = MPI_REQUEST_NULL;
    if (freed_) throw MpiFailure(MPI_ERR_COMM, "the communicator is being freed");
    const auto flight = lane_.start(call);
    if (flight->refusal) throw MpiFailure(*flight->refusal);
    if (flight->sum) count_sent(*flight->sum);
    *request = follow(shared_from_this(), "MPI_Iallreduce", [this, flight] {
      if (!lane_.test(*flight)) return false;
      if (flight->failure) throw MpiFailure(*flight->failure);
      if (flight->sum) count_protected(*flight->sum);
      return true;
    });
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    return refuse(comm(), "MPI_Iallreduce", current_failure());
  }
}

}  // namespace private_mpi
