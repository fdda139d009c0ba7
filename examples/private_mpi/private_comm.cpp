#include "private_comm.hpp"

#include <lakkos/privacy/aes.hpp>
#include <lakkos/privacy/detail/mpi_plan.hpp>
#include <lakkos/privacy/threat.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "requests.hpp"

namespace private_mpi {
namespace {

namespace privacy = lakkos::privacy;

constinit std::atomic<bool> mpi_is_ending = false;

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

/// A request may keep the `PrivateComm` for longer than its communicator lives.
struct PrivateComm::Attached {
  explicit Attached(std::shared_ptr<PrivateComm> owned) : privacy(std::move(owned)) {}
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;

  ~Attached() {
    try {
      if (!mpi_is_ending) privacy->lane_.close();
      privacy->freed_ = true;
    } catch (const std::exception& error) {
      abort_job(error.what());
    }
  }

  std::shared_ptr<PrivateComm> privacy;
};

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

privacy::detail::MpiAttribute<PrivateComm::Attached>& PrivateComm::attribute() {
  static auto& attribute = *new privacy::detail::MpiAttribute<Attached>;
  return attribute;
}

PrivateComm* PrivateComm::of(MPI_Comm comm) {
  const Attached* const attached = attribute().find(comm);
  return attached != nullptr ? attached->privacy.get() : nullptr;
}

void PrivateComm::attach(const std::shared_ptr<PrivateComm>& privacy) {
  attribute().set(privacy->comm(), std::make_shared<Attached>(privacy));
}

void PrivateComm::land_all() {
  for (const auto& attached : attribute().all()) attached->privacy->lane_.land_all();
  mpi_is_ending = true;
}

void PrivateComm::forget_all() { attribute().clear(); }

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
