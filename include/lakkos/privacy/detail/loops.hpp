#pragma once

#include <lakkos/privacy/detail/portable.hpp>

#include <sodium.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <new>

namespace lakkos::privacy::detail {

/// Working memory, wherever its backend keeps it. It is wiped when the last copy goes.
template <class T>
using Secret = std::shared_ptr<T>;

/// What runs the kernels. A kernel is called with a `Tile` or a `Comb` of the indices below a
/// count, and `sum` adds up what it returns.
template <class T>
concept Backend = requires(const T& backend, double* values, double (*kernel)(typename T::Range)) {
  { backend.template allocate<double>("label", 1) } -> std::same_as<Secret<double>>;
  backend.for_each("label", 1, kernel);
  backend.sum("label", 1, kernel, values);
  backend.upload(values, values, 1);
  backend.download(values, values, 1);
};

/// One on the host, which has finished each kernel when it returns.
template <class T>
concept HostBackend = Backend<T> && std::same_as<typename T::Range, Tile>;

/// The backend without Kokkos: the calling thread.
struct Loops {
  using Range = Tile;

  static int workers() { return 1; }

  template <class T>
  static Secret<T> allocate(const char* /*label*/, std::size_t count) {
    const std::align_val_t line{64};
    const std::size_t bytes = count * sizeof(T);
    return Secret<T>(static_cast<T*>(::operator new(bytes, line)), [=](T* values) {
      sodium_memzero(values, bytes);
      ::operator delete(values, line);
    });
  }

  // Inlined into a long caller, a kernel may be judged cold and left unvectorised.
  template <class Kernel>
  [[gnu::noinline]] static void for_each(const char* /*label*/, std::size_t count,
                                         const Kernel& kernel) {
    kernel(Tile{0, count, 0});
  }

  template <class Kernel, class T>
  [[gnu::noinline]] static void sum(const char* /*label*/, std::size_t count, const Kernel& kernel,
                                    T* total) {
    *total = kernel(Tile{0, count, 0});
  }

  template <class T>
  static void upload(T* to, const T* from, std::size_t count) {
    std::copy_n(from, count, to);
  }

  template <class T>
  static void download(T* to, const T* from, std::size_t count) {
    std::copy_n(from, count, to);
  }
};

}  // namespace lakkos::privacy::detail
