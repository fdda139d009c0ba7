// The program holds a generalised request, which we complete from inside its waits and tests.

#include "requests.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "beneath.hpp"
#include "private_comm.hpp"
#include "process.hpp"

namespace private_mpi {
namespace {

struct Ticket {
  MPI_Request request;
  std::shared_ptr<PrivateComm> owner;
  const char* call;
  std::function<bool()> advance;
  bool complete = false;
  std::optional<MpiFailure> failure{};

  [[nodiscard]] int result() const {
    return failure ? refuse(owner->comm(), call, *failure) : MPI_SUCCESS;
  }
};

struct Tickets {
  std::mutex mutex;
  std::map<MPI_Request, std::shared_ptr<Ticket>> open;
  std::atomic<std::size_t> count = 0;  // spares the lock when there is none
};

Tickets& tickets() {
  static auto& all = *new Tickets;
  return all;
}

int describe_request(void* /*state*/, MPI_Status* status) {
  status->MPI_SOURCE = MPI_ANY_SOURCE;
  status->MPI_TAG = MPI_ANY_TAG;
  status->MPI_ERROR = MPI_SUCCESS;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

/// MPI calls this before it can give the handle to another request.
int forget_request(void* state) {
  std::shared_ptr<Ticket> last;
  const std::scoped_lock lock(tickets().mutex);
  last = std::move(tickets().open.extract(static_cast<Ticket*>(state)->request).mapped());
  --tickets().count;
  return MPI_SUCCESS;
}

int ignore_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

/// Ours among the requests of one wait or test.
class Ours {
 public:
  Ours(int count, const MPI_Request* requests) : requests_(requests) {
    if (tickets().count == 0 || requests == nullptr) return;
    const std::scoped_lock lock(tickets().mutex);
    for (int i = 0; i < count; ++i) {
      const auto found = tickets().open.find(requests[i]);
      if (found != tickets().open.end()) found_.emplace_back(i, found->second);
    }
  }

  [[nodiscard]] bool empty() const { return found_.empty(); }
  [[nodiscard]] const Ticket& first() const { return *found_.front().second; }

  void advance() const {
    for (const auto& [index, ticket] : found_) {
      if (ticket->complete) continue;
      try {
        ticket->complete = ticket->advance();
      } catch (const std::exception&) {
        ticket->failure = current_failure();
        ticket->complete = true;
      }
      if (ticket->complete) MPI_Grequest_complete(ticket->request);
    }
  }

  /// What to return, when MPI's test has returned `code` and filled in `filled` statuses. They
  /// follow `indices`, or the requests if that is null.
  int result(int code, MPI_Status* statuses = MPI_STATUSES_IGNORE, int filled = 0,
             const int* indices = nullptr) const {
    for (const auto& [index, ticket] : found_) {
      if (requests_[index] != MPI_REQUEST_NULL || !ticket->failure) continue;
      const int failure = ticket->result();
      if (statuses == MPI_STATUSES_IGNORE) {
        if (code == MPI_SUCCESS) code = failure;
        continue;
      }
      for (int i = 0; i < filled; ++i) {
        if (code == MPI_SUCCESS) statuses[i].MPI_ERROR = MPI_SUCCESS;
        if ((indices != nullptr ? indices[i] : i) == index) statuses[i].MPI_ERROR = failure;
      }
      code = MPI_ERR_IN_STATUS;
    }
    return code;
  }

  /// Advances and tests, until `test` fails or sets `done` to something other than 0.
  template <class Test>
  int wait(const int& done, const Test& test) const {
    int code = MPI_SUCCESS;
    do {
      advance();
      code = test();
    } while (code == MPI_SUCCESS && done == 0);
    return code;
  }

 private:
  const MPI_Request* requests_;
  std::vector<std::pair<int, std::shared_ptr<Ticket>>> found_;
};

}  // namespace

MPI_Request follow(std::shared_ptr<PrivateComm> owner, const char* call,
                   std::function<bool()> advance) {
  const auto ticket = std::make_shared<Ticket>(
      Ticket{MPI_REQUEST_NULL, std::move(owner), call, std::move(advance)});
  require_mpi_success(MPI_Grequest_start(describe_request, forget_request, ignore_cancel,
                                         ticket.get(), &ticket->request));
  const std::scoped_lock lock(tickets().mutex);
  tickets().open.emplace(ticket->request, ticket);
  ++tickets().count;
  return ticket->request;
}

}  // namespace private_mpi

using private_mpi::Ours;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs

INTERCEPT(MPI_Test, MPI_Request* request, int* flag, MPI_Status* status) {
  const Ours ours(1, request);
  ours.advance();
  return ours.result(REAL(MPI_Test)(request, flag, status));
}

INTERCEPT(MPI_Testany, int count, MPI_Request* requests, int* index, int* flag,
          MPI_Status* status) {
  const Ours ours(count, requests);
  ours.advance();
  return ours.result(REAL(MPI_Testany)(count, requests, index, flag, status));
}

INTERCEPT(MPI_Testall, int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  const Ours ours(count, requests);
  ours.advance();
  return ours.result(REAL(MPI_Testall)(count, requests, flag, statuses), statuses, count);
}

INTERCEPT(MPI_Testsome, int count, MPI_Request* requests, int* done, int* indices,
          MPI_Status* statuses) {
  const Ours ours(count, requests);
  ours.advance();
  const int code = REAL(MPI_Testsome)(count, requests, done, indices, statuses);
  return ours.empty() ? code : ours.result(code, statuses, *done, indices);
}

INTERCEPT(MPI_Wait, MPI_Request* request, MPI_Status* status) {
  const Ours ours(1, request);
  if (ours.empty()) return REAL(MPI_Wait)(request, status);
  int flag = 0;
  return ours.result(ours.wait(flag, [&] { return REAL(MPI_Test)(request, &flag, status); }));
}

INTERCEPT(MPI_Waitany, int count, MPI_Request* requests, int* index, MPI_Status* status) {
  const Ours ours(count, requests);
  if (ours.empty()) return REAL(MPI_Waitany)(count, requests, index, status);
  int flag = 0;
  return ours.result(
      ours.wait(flag, [&] { return REAL(MPI_Testany)(count, requests, index, &flag, status); }));
}

INTERCEPT(MPI_Waitall, int count, MPI_Request* requests, MPI_Status* statuses) {
  const Ours ours(count, requests);
  if (ours.empty()) return REAL(MPI_Waitall)(count, requests, statuses);
  int flag = 0;
  const int code =
      ours.wait(flag, [&] { return REAL(MPI_Testall)(count, requests, &flag, statuses); });
  return ours.result(code, statuses, count);
}

INTERCEPT(MPI_Waitsome, int count, MPI_Request* requests, int* done, int* indices,
          MPI_Status* statuses) {
  const Ours ours(count, requests);
  if (ours.empty()) return REAL(MPI_Waitsome)(count, requests, done, indices, statuses);
  const int code = ours.wait(
      *done, [&] { return REAL(MPI_Testsome)(count, requests, done, indices, statuses); });
  return ours.result(code, statuses, *done, indices);
}

INTERCEPT(MPI_Request_get_status, MPI_Request request, int* flag, MPI_Status* status) {
  const Ours ours(1, &request);
  ours.advance();
  const int code = REAL(MPI_Request_get_status)(request, flag, status);
  return code != MPI_SUCCESS || ours.empty() ? code : ours.first().result();
}

INTERCEPT(MPI_Request_free, MPI_Request* request) {
  const Ours ours(1, request);
  if (ours.empty() || ours.first().complete) return REAL(MPI_Request_free)(request);
  return private_mpi::refuse(ours.first().owner->comm(), "MPI_Request_free",
                             {MPI_ERR_REQUEST, "a collective's request must be waited for"});
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
