#pragma once

#include <lakkos/privacy/detail/mpi_failure.hpp>

#include <mpi.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace lakkos::privacy::detail {

/// An attribute that owns a `T` for each communicator that has it. Duplicates do not get it.
///
/// It must outlive MPI, which calls back into it.
template <class T>
class MpiAttribute {
 public:
  MpiAttribute() = default;
  MpiAttribute(const MpiAttribute&) = delete;
  MpiAttribute& operator=(const MpiAttribute&) = delete;
  ~MpiAttribute() = default;

  [[nodiscard]] T* find(MPI_Comm comm) const {
    const int key = key_.load(std::memory_order_acquire);
    if (key == MPI_KEYVAL_INVALID || comm == MPI_COMM_NULL) return nullptr;
    void* value = nullptr;
    int found = 0;
    MPI_Comm_get_attr(comm, key, static_cast<void*>(&value), &found);
    return found != 0 ? static_cast<T*>(value) : nullptr;
  }

  void set(MPI_Comm comm, std::shared_ptr<T> value) {
    std::call_once(created_, [this] {
      int key = MPI_KEYVAL_INVALID;
      require_mpi_success(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &forget, &key, this));
      key_.store(key, std::memory_order_release);
    });
    T* const address = value.get();
    {
      const std::scoped_lock lock(mutex_);
      owned_.emplace(address, std::move(value));
    }
    require_mpi_success(MPI_Comm_set_attr(comm, key_, address));
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> all() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> values;
    values.reserve(owned_.size());
    for (const auto& entry : owned_) values.push_back(entry.second);
    return values;
  }

  /// False once MPI has deleted it.
  [[nodiscard]] bool owns(const T* value) {
    const std::scoped_lock lock(mutex_);
    return owned_.contains(value);
  }

  /// As MPI ends, which does not delete the attributes of communicators that were never freed.
  void clear() {
    key_ = MPI_KEYVAL_INVALID;
    decltype(owned_) last;
    const std::scoped_lock lock(mutex_);
    last.swap(owned_);
  }

 private:
  static int forget(MPI_Comm /*comm*/, int /*key*/, void* value, void* self) {
    auto& attribute = *static_cast<MpiAttribute*>(self);
    typename decltype(owned_)::node_type last;  // goes after the lock, as closing a budget writes
    const std::scoped_lock lock(attribute.mutex_);
    last = attribute.owned_.extract(value);
    return MPI_SUCCESS;
  }

  std::atomic<int> key_ = MPI_KEYVAL_INVALID;
  std::once_flag created_;
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<T>> owned_;
};

}  // namespace lakkos::privacy::detail
