#pragma once

#include <lakkos/privacy/record.hpp>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

namespace lakkos::test {

/// Records that lie end to end. Zeros are not written, as a record must start with them.
template <class Exec>
struct Rows {
  Kokkos::View<double*, typename Exec::memory_space> values;

  KOKKOS_FUNCTION void operator()(std::int64_t i, privacy::Record record) const {
    for (std::size_t j = 0; j < record.size(); ++j) {
      const double value = values(i * record.size() + j);
      if (value != 0) record[j] = value;
    }
  }
};

}  // namespace lakkos::test
