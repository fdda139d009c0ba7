#include "mpi4py.hpp"

#include <link.h>

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

#include "intercept.hpp"

namespace private_mpi {
namespace {

struct LastAttribute {
  int key = MPI_KEYVAL_INVALID;
  const void* value = nullptr;
};

constinit thread_local LastAttribute last_attribute;
constinit std::atomic<int> hidden_key = MPI_KEYVAL_INVALID;

}  // namespace

bool mpi4py_is_loaded() {
  struct Search {
    unsigned long long loads = 0;
    bool first = true;
    bool found = false;
  };
  static thread_local Search search;
  search.first = true;
  const auto visit = [](dl_phdr_info* library, std::size_t, void* state) {
    auto& so_far = *static_cast<Search*>(state);
    if (std::exchange(so_far.first, false) &&
        std::exchange(so_far.loads, library->dlpi_adds) == library->dlpi_adds) {
      return 1;  // nothing was loaded since the last search
    }
    so_far.found =
        std::string_view(library->dlpi_name).find("mpi4py/MPI.") != std::string_view::npos;
    return so_far.found ? 1 : 0;
  };
  if (!search.found) ::dl_iterate_phdr(visit, &search);
  return search.found;
}

bool is_hidden_duplicate(const MPI_Comm* duplicate) {
  const LastAttribute last = std::exchange(last_attribute, {});
  if (duplicate == nullptr || last.value != static_cast<const void*>(duplicate)) return false;
  if (!mpi4py_is_loaded()) return false;
  hidden_key = last.key;
  return true;
}

void drop_hidden_duplicate(MPI_Comm comm) {
  const int key = hidden_key;
  if (key == MPI_KEYVAL_INVALID) return;
  void* value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, key, static_cast<void*>(&value), &found);
  if (found != 0) MPI_Comm_delete_attr(comm, key);
}

}  // namespace private_mpi

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ between MPIs
INTERCEPT(MPI_Comm_set_attr, MPI_Comm comm, int key, void* value) {
  private_mpi::last_attribute = {key, value};
  return REAL(MPI_Comm_set_attr)(comm, key, value);
}
