#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/privacy/detail/clipping.hpp>
#include <lakkos/privacy/detail/kokkos_backend.hpp>
#include <lakkos/privacy/detail/poisson.hpp>
#include <lakkos/privacy/record.hpp>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace lakkos::privacy::detail {

/// Each worker has a row for a record and a row for its sums. On the host the rows lie apart, and
/// on a GPU they interleave.
///
/// Integer sums are of records that are clipped one by one. Sums in `double` are left for the
/// engine to clip as a whole.
template <class Sum, RecordFunctor Functor, bool tiled>
struct SumRecords {
  Functor functor;
  Visit visit;
  Clipping clipping;
  std::size_t size;
  std::size_t pitch;  // between workers' rows if tiled, and otherwise within a row
  std::int64_t workers;
  double* records;
  Sum* sums;
  Sum* totals;

  KOKKOS_FUNCTION void operator()(std::int64_t worker) const {
    const std::size_t row = tiled ? worker * pitch : worker;
    for (std::size_t j = 0; j < size; ++j) sums[row + at(j)] = 0;

    const std::int64_t share = (visit.count + workers - 1) / workers;
    const std::int64_t last = tiled ? Kokkos::min(visit.count, (worker + 1) * share) : visit.count;
    for (std::int64_t k = tiled ? worker * share : worker; k < last; k += tiled ? 1 : workers) {
      double* const record = records + row;
      for (std::size_t j = 0, n = size; j < n; ++j) record[at(j)] = 0;
      functor(visit[k], Record(record, size, at(1)));
      add(record, sums + row);
    }
    for (std::size_t j = 0; j < size; ++j) Kokkos::atomic_add(totals + j, sums[row + at(j)]);
  }

  [[nodiscard]] KOKKOS_FUNCTION std::size_t at(std::size_t j) const {
    return tiled ? j : j * pitch;
  }

  KOKKOS_FUNCTION void add(const double* __restrict__ record, Sum* __restrict__ row) const {
    const std::size_t end = at(size);
    const std::size_t step = at(1);
    double squares = 0;
    if constexpr (tiled) {
      squares = Squares<double>{record}(Tile{0, end, 0});
    } else {
      squares = Squares<double>{record}(Comb{0, end, step});
    }
    const auto factor = clipping.factor<double>(squares);
    if (factor <= 0) return;

    if constexpr (std::is_floating_point_v<Sum>) {
      for (std::size_t j = 0; j < end; j += step) row[j] += record[j];
    } else {
      std::uint64_t grid_squares = 0;
      for (std::size_t j = 0; j < end; j += step) {
        const std::int32_t steps = Clipping::on_grid(record[j], factor);
        grid_squares += Clipping::square(steps);
        row[j] += static_cast<Sum>(steps);
      }
      if (clipping.holds(grid_squares)) return;
      for (std::size_t j = 0; j < end; j += step) {
        row[j] -= static_cast<Sum>(Clipping::on_grid(record[j], factor));
      }
    }
  }
};

/// The memory in which one rank adds up its records.
template <class Sum, MemorySpace Space>
class RecordSums {
 public:
  template <ExecutionSpace Exec>
  RecordSums(const Exec& exec, std::size_t size, const Clipping& clipping)
      : size_(size),
        pitch_((size / 8 + 2) * 8),  // whole cache lines, and one between workers
        workers_(workers_for(exec, pitch_)),
        clipping_(clipping),
        records_(allocate_secret<double, Space>(exec, label, pitch_ * workers_)),
        sums_(allocate_secret<Sum, Space>(exec, label, pitch_ * workers_)),
        totals_(allocate_secret<Sum, Space>(exec, label, size)) {}

  template <ExecutionSpace Exec, RecordFunctor Functor>
  const Sum* operator()(const std::string& name, const Exec& exec, const Visit& visit,
                        const Functor& functor) {
    constexpr bool tiled = runs_tiles<Exec>;
    const typename Exec::execution_space& on = exec;
    const std::int64_t workers = std::min<std::int64_t>(workers_, visit.count);
    Kokkos::deep_copy(on, Unmanaged<Sum, Space>(totals_.get(), size_), Sum{0});
    Kokkos::parallel_for(
        name, Kokkos::RangePolicy<typename Exec::execution_space, std::int64_t>(on, 0, workers),
        SumRecords<Sum, Functor, tiled>{functor, visit, clipping_, size_, tiled ? pitch_ : workers_,
                                        workers, records_.get(), sums_.get(), totals_.get()});
    if constexpr (tiled) exec.fence(label);
    return totals_.get();
  }

 private:
  static constexpr const char* label = "lakkos::privacy::records";

  /// A device gets as many as fit in 1 GiB.
  template <ExecutionSpace Exec>
  static std::size_t workers_for(const Exec& exec, std::size_t pitch) {
    const auto threads = static_cast<std::size_t>(exec.concurrency());
    return runs_tiles<Exec> ? threads : std::clamp<std::size_t>((1U << 26) / pitch, 1, threads);
  }

  std::size_t size_;
  std::size_t pitch_;
  std::size_t workers_;
  Clipping clipping_;
  Secret<double> records_;
  Secret<Sum> sums_;
  Secret<Sum> totals_;
};

}  // namespace lakkos::privacy::detail
