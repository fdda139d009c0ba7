#pragma once

#include <lakkos/core/concepts.hpp>
#include <lakkos/core/detail/memory.hpp>
#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/detail/keystream.hpp>
#include <lakkos/privacy/detail/kokkos_backend.hpp>
#include <lakkos/privacy/generator.hpp>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace lakkos::privacy::detail {

/// The indices of the records that a call visits: those listed, or if none are, all from `first`.
struct Visit {
  std::int64_t first = 0;
  std::int64_t count = 0;
  const std::int64_t* listed = nullptr;

  KOKKOS_FUNCTION std::int64_t operator[](std::int64_t k) const {
    return listed != nullptr ? listed[k] : first + k;
  }
};

struct TossCoins {
  std::uint64_t threshold;
  std::uint8_t* taken;

  KOKKOS_FUNCTION void operator()(const std::uint32_t* words, std::size_t first,
                                  std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      taken[first + i] = word_at<std::uint64_t>(words, i) < threshold ? 1 : 0;
    }
  }
};

struct ListTaken {
  const std::uint8_t* taken;  // all, if null
  std::int64_t first;
  std::int64_t* indices;

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t& before, bool is_final) const {
    if (taken != nullptr && taken[i] == 0) return;
    if (is_final) indices[before] = first + i;
    ++before;
  }
};

/// Takes each record of a range by itself, with a secret coin that never favours it above `rate`.
/// A sample stands until it is spent, so that nobody draws until they like what they get.
template <MemorySpace Space, Generator G>
class PoissonSampler {
 public:
  explicit PoissonSampler(double rate) : rate_(rate) {}

  [[nodiscard]] bool takes_all() const { return rate_ >= 1; }

  template <ExecutionSpace Exec>
  Kokkos::View<const std::int64_t*, Space> sample(const Exec& exec, std::int64_t first,
                                                  std::int64_t last) {
    if (!drawn_) draw(exec, first, last);
    lakkos::detail::require(first == first_ && last == last_,
                            "a sample of another range is drawn, and must be used first");
    return Kokkos::subview(indices_, Kokkos::pair<std::int64_t, std::int64_t>(0, count_));
  }

  template <ExecutionSpace Exec>
  Visit spend(const Exec& exec, std::int64_t first, std::int64_t last) {
    if (takes_all() && !drawn_) return {first, last - first};
    const std::int64_t* const listed = sample(exec, first, last).data();
    drawn_ = false;
    return {first, count_, listed};
  }

 private:
  template <ExecutionSpace Exec>
  void draw(const Exec& exec, std::int64_t first, std::int64_t last) {
    const auto records = static_cast<std::size_t>(last - first);
    const Kernels<Exec, Space> kernels(exec);
    if (indices_.size() < records) {
      taken_ = kernels.template allocate<std::uint8_t>("lakkos::privacy::coins", records);
      indices_ = lakkos::detail::allocate<std::int64_t, Space>(exec, "lakkos::privacy::sample",
                                                               static_cast<double>(records));
    }
    if (!takes_all()) {
      const auto threshold = static_cast<std::uint64_t>(std::ldexp(rate_, 64));
      coins_.template feed<std::uint64_t>(kernels, "lakkos::privacy::toss", {samples_++, 0},
                                          records, TossCoins{threshold, taken_.get()});
    }
    using Policy = Kokkos::RangePolicy<typename Exec::execution_space, std::int64_t>;
    count_ = 0;
    Kokkos::parallel_scan("lakkos::privacy::list", Policy(exec, 0, last - first),
                          ListTaken{takes_all() ? nullptr : taken_.get(), first, indices_.data()},
                          count_);
    first_ = first;
    last_ = last;
    drawn_ = true;
  }

  double rate_;
  Keystream<G> coins_{G::fresh()};
  std::uint64_t samples_ = 0;
  bool drawn_ = false;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  std::int64_t count_ = 0;
  Secret<std::uint8_t> taken_;
  Kokkos::View<std::int64_t*, Space> indices_;
};

}  // namespace lakkos::privacy::detail
