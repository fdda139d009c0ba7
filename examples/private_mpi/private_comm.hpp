#pragma once

#include <mpi.h>

#include <memory>
#include <span>
#include <vector>

#include "beneath.hpp"
#include "lane.hpp"
#include "process.hpp"
#include "settings.hpp"

namespace private_mpi {

/// The attribute of a private communicator.
class PrivateComm : public std::enable_shared_from_this<PrivateComm> {
 public:
  /// Collective. If it throws, it does so on every rank.
  PrivateComm(const MpiLink& link, const Settings& settings, std::vector<Wish*> wishes);

  /// For a duplicate that is still being made. It is ready when `requests` complete.
  PrivateComm(PrivateComm& parent, MPI_Comm duplicate, std::span<MPI_Request, 2> requests);

  PrivateComm(const PrivateComm&) = delete;
  PrivateComm& operator=(const PrivateComm&) = delete;
  ~PrivateComm() = default;

  /// Null unless `comm` is private.
  static PrivateComm* of(MPI_Comm comm);

  /// Makes its communicator private, until that is freed.
  static void attach(const std::shared_ptr<PrivateComm>& privacy);

  /// Keeps `comm` private while it is freed. MPI deletes our attribute among the program's, whose
  /// callbacks may still use it. Null unless it is private.
  static std::shared_ptr<PrivateComm> hold(MPI_Comm comm);

  /// Once its communicator is freed. If MPI has put the callbacks off, the hold lasts until
  /// `reuse`.
  void release();

  /// Says that `comm` is a new communicator, whose handle may once have been a private one's.
  static void reuse(MPI_Comm comm);

  /// Before and after MPI's own `MPI_Finalize`.
  static void land_all();
  static void forget_all();

  /// Where errors go: the world, once this has been freed.
  [[nodiscard]] MPI_Comm comm() const { return freed_ ? MPI_COMM_WORLD : link_.comm(); }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Wish*>& wishes() const { return wishes_; }

  /// Counts its sums, and those of its later children, towards `wish` too.
  void grant(Wish& wish);

  /// Collective, before its communicator is freed. A request may keep this object for longer.
  void close();

  int all_reduce(const MpiCall& call);
  int start_all_reduce(const MpiCall& call, MPI_Request* request);

 private:
  void count_sent(const MpiSum& sum);
  void count_protected(const MpiSum& sum);

  MpiLink link_;
  Settings settings_;
  std::vector<Wish*> wishes_;
  OpenBudget* budget_;
  MpiSums sums_;
  Lane lane_;
  bool freed_ = false;
};

}  // namespace private_mpi
