#include "lane.hpp"

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/loops.hpp>
#include <lakkos/privacy/detail/wire_kernels.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <utility>

#include "process.hpp"

namespace private_mpi {
namespace {

namespace core = lakkos::privacy::detail;

constexpr std::size_t status_words = sizeof(core::Status<std::uint32_t>) / sizeof(std::uint32_t);

MpiFailure broken_lane() {
  return {
      MPI_ERR_OTHER,
      "the ranks disagreed on an earlier MPI_Iallreduce here; use MPI_Allreduce or a duplicate"};
}

template <class Word, class T>
void decode_as(const Flight& flight) {
  const auto* const words = reinterpret_cast<const Word*>(flight.wire.data());
  const core::Decode<Word, T> kernel{words, words + status_words,
                                     static_cast<T>(flight.sum->calibration().step),
                                     static_cast<T*>(flight.call.receive)};
  core::Loops::for_each("decode", flight.sum->size(), kernel);
}

void decode(const Flight& flight) {
  const bool narrow = flight.sum->calibration().bits == 32;
  if (flight.header.value_bytes() == sizeof(float)) {
    (narrow ? decode_as<std::uint32_t, float> : decode_as<std::uint64_t, float>)(flight);
  } else {
    (narrow ? decode_as<std::uint32_t, double> : decode_as<std::uint64_t, double>)(flight);
  }
}

/// MPI cannot cancel a collective, and may yet write to its buffer.
void abandon(std::shared_ptr<Flight> flight) {
  static std::mutex mutex;
  static auto& abandoned = *new std::vector<std::vector<std::byte>>;
  const std::scoped_lock lock(mutex);
  abandoned.push_back(std::move(flight->wire));
}

}  // namespace

Lane::Lane(const MpiLink& link, MpiSums sums) : link_(link), sums_(std::move(sums)) {
  // Unlike a duplicate, a split does not run the callbacks of the program's attributes.
  for (MPI_Comm& carrier : carriers_) {
    require_mpi_success(REAL(MPI_Comm_split)(link.comm(), 0, link.rank(), &carrier));
  }
}

Lane::Lane(Lane& parent, MPI_Comm duplicate, std::span<MPI_Request, 2> requests)
    : link_(parent.link_.on(duplicate)), sums_(parent.sums_.branch()) {
  using lakkos::detail::require;
  const double patience = process().environment.patience_seconds;
  require(parent.broken_ || parent.carriers_[0] != MPI_COMM_NULL,
          "MPI_Comm_idup of a communicator that is being freed");
  require(parent.land_all(patience),
          "MPI_Comm_idup waits for earlier MPI_Iallreduce calls, which the other ranks did not "
          "start within ",
          patience, " s (LAKKOS_PRIVATE_PATIENCE)");
  broken_ = parent.broken_;
  for (std::size_t i = 0; i < carriers_.size() && !broken_; ++i) {
    require_mpi_success(
        REAL(MPI_Comm_idup)(parent.carriers_.at(i), &carriers_.at(i), &requests[i]));
  }
}

std::shared_ptr<const Flight> Lane::start(const MpiCall& call) {
  const std::scoped_lock lock(mutex_);
  advance();
  const auto flight = flights_.emplace_back(std::make_shared<Flight>());
  flight->call = call;
  if (!broken_) flight->sum = sums_.prepare(call, link_.rank(), flight->header);
  try {
    if (flight->sum) send(*flight);
  } catch (const std::exception&) {
    flight->header.refuse(link_.rank());
    flight->header.describe(-1 - link_.rank(), 0);  // unlike any other rank's: we are out of step
  }
  flight->refusal = broken_ ? broken_lane() : flight->header.own_failure();

  // Even a refusal has a header, for the ranks that do not know of it yet.
  require_mpi_success(REAL(MPI_Iallreduce)(MPI_IN_PLACE, flight->header.data(),
                                           core::MpiHeader::size, MPI_INT64_T, MPI_MAX,
                                           link_.comm(), &flight->header_request));
  return flight;
}

void Lane::send(Flight& flight) {
  MpiSum& sum = *flight.sum;
  sums_.keep(flight.sum);
  const std::size_t used = (status_words + sum.size()) * sum.word_bytes();
  flight.packets.resize((used + packet_bytes - 1) / packet_bytes, MPI_REQUEST_NULL);
  flight.wire.reserve(flight.packets.size() * packet_bytes);

  const void* values = flight.call.input();
  try {
    sum.meter().charge();
  } catch (const std::exception&) {
    flight.header.refuse(link_.rank());
    values = nullptr;
  }
  const int bytes = flight.header.value_bytes();
  sum.begin(values, bytes);
  for (std::size_t first = 0; first < sum.size(); first += MpiSum::piece_size) {
    const auto words =
        sum.encode(values, bytes, {first, std::min(MpiSum::piece_size, sum.size() - first)});
    flight.wire.insert(flight.wire.end(), words.begin(), words.end());
  }
  flight.wire.resize(flight.packets.size() * packet_bytes);

  const auto count = static_cast<int>(packet_bytes / sum.word_bytes());
  MPI_Comm carrier = carriers_.at(sum.word_bytes() / 8);
  for (std::size_t i = 0; i < flight.packets.size(); ++i) {
    require_mpi_success(REAL(MPI_Iallreduce)(MPI_IN_PLACE, &flight.wire[i * packet_bytes], count,
                                             sum.word_type(), MPI_SUM, carrier,
                                             &flight.packets[i]));
  }
}

// Flights land in order, so every rank finds the lane broken at the same one.
void Lane::advance() {
  while (!flights_.empty() && land(flights_.front())) flights_.pop_front();
}

bool Lane::land(const std::shared_ptr<Flight>& flight) {
  if (!all_complete({&flight->header_request, 1})) return false;
  if (broken_ || !flight->header.alike()) {
    flight->failure = broken_ ? broken_lane() : flight->header.failure();
    broken_ = true;
    abandon(flight);
  } else {
    if (!all_complete(flight->packets)) return false;
    flight->failure = flight->header.failure();
    if (!flight->failure && flight->sum) decode(*flight);
  }
  flight->landed = true;
  return true;
}

bool Lane::test(const Flight& flight) {
  const std::scoped_lock lock(mutex_);
  advance();
  return flight.landed;
}

bool Lane::land_all(double seconds) {
  const std::scoped_lock lock(mutex_);
  const double deadline = MPI_Wtime() + seconds;
  while (!flights_.empty() && MPI_Wtime() < deadline) advance();
  return flights_.empty();
}

void Lane::close() {
  land_all();
  if (broken_) return;
  for (MPI_Comm& carrier : carriers_) REAL(MPI_Comm_free)(&carrier);
}

}  // namespace private_mpi
