#pragma once

#include <lakkos/collective.hpp>
#include <lakkos/collective/mpi.hpp>
#include <lakkos/collective/nccl.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <utility>
#include <vector>

namespace lakkos::test {

/// Values on the GPU that are written and read in the order of a stream. Only the
/// communicator's ordering then makes a result right.
template <class T>
class Streamed {
 public:
  using View = Kokkos::View<T*, DefaultMemorySpace>;

  Streamed(Kokkos::Cuda exec, std::vector<T> values)
      : exec_(std::move(exec)),
        source_(std::move(values)),
        view_(Kokkos::view_alloc(Kokkos::WithoutInitializing, "values"), source_.size()) {
    Kokkos::fence();
    copy(view_.data(), source_.data());
  }

  [[nodiscard]] const View& view() const { return view_; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(view_.size());
    copy(values.data(), view_.data());
    exec_.fence();
    return values;
  }

 private:
  void copy(T* to, const T* from) const {
    collective::detail::NcclChannel::copy(exec_.cuda_stream(), to, from, view_.size() * sizeof(T));
  }

  Kokkos::Cuda exec_;
  std::vector<T> source_;
  View view_;
};

template <class T>
Kokkos::View<T*, Kokkos::HostSpace> view_of(std::vector<T>& values) {
  return collective::detail::host_view(values.data(), values.size());
}

}  // namespace lakkos::test
