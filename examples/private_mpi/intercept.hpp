#pragma once

// How this library comes between a program and MPI.
//
// It defines both MPI_X and PMPI_X. Open MPI's three Fortran bindings convert their arguments and
// call PMPI_X, so they arrive here as C. MPI's own function is then the next PMPI_X in load order.

#include <dlfcn.h>
#include <mpi.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <tuple>

namespace private_mpi {

inline void* next_symbol(const char* name) {
  void* const symbol = ::dlsym(RTLD_NEXT, name);
  if (symbol != nullptr) return symbol;
  std::fprintf(stderr, "private_mpi: this MPI has no %s; build the library against it\n", name);
  std::abort();
}

template <std::size_t index, class... Parameters>
std::tuple_element_t<index, std::tuple<Parameters...>> parameter_of(int (*)(Parameters...));

}  // namespace private_mpi

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists

/// MPI's own `name`.
#define REAL(name)                                                              \
  ([] {                                                                         \
    static const auto real =                                                    \
        reinterpret_cast<decltype(&name)>(private_mpi::next_symbol("P" #name)); \
    return real;                                                                \
  }())

/// Begins the definition of `name` and of its profiling twin.
#define INTERCEPT(name, ...)                                                             \
  extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] int P##name(__VA_ARGS__); \
  extern "C" [[gnu::visibility("default")]] int name(__VA_ARGS__)

// The first parameters of `f` as mpi.h declares them, named a1, a2 and so on.
#define PARAMETER(f, n) decltype(private_mpi::parameter_of<n - 1>(&f)) a##n
#define PARAMETERS_1(f) PARAMETER(f, 1)
#define PARAMETERS_2(f) PARAMETERS_1(f), PARAMETER(f, 2)
#define PARAMETERS_3(f) PARAMETERS_2(f), PARAMETER(f, 3)
#define PARAMETERS_4(f) PARAMETERS_3(f), PARAMETER(f, 4)
#define PARAMETERS_5(f) PARAMETERS_4(f), PARAMETER(f, 5)
#define PARAMETERS_6(f) PARAMETERS_5(f), PARAMETER(f, 6)
#define PARAMETERS_7(f) PARAMETERS_6(f), PARAMETER(f, 7)
#define PARAMETERS_8(f) PARAMETERS_7(f), PARAMETER(f, 8)
#define PARAMETERS_9(f) PARAMETERS_8(f), PARAMETER(f, 9)
#define PARAMETERS_10(f) PARAMETERS_9(f), PARAMETER(f, 10)
#define PARAMETERS_11(f) PARAMETERS_10(f), PARAMETER(f, 11)
#define PARAMETERS_12(f) PARAMETERS_11(f), PARAMETER(f, 12)
#define ARGUMENTS_1 a1
#define ARGUMENTS_2 ARGUMENTS_1, a2
#define ARGUMENTS_3 ARGUMENTS_2, a3
#define ARGUMENTS_4 ARGUMENTS_3, a4
#define ARGUMENTS_5 ARGUMENTS_4, a5
#define ARGUMENTS_6 ARGUMENTS_5, a6
#define ARGUMENTS_7 ARGUMENTS_6, a7
#define ARGUMENTS_8 ARGUMENTS_7, a8
#define ARGUMENTS_9 ARGUMENTS_8, a9
#define ARGUMENTS_10 ARGUMENTS_9, a10
#define ARGUMENTS_11 ARGUMENTS_10, a11
#define ARGUMENTS_12 ARGUMENTS_11, a12

// NOLINTEND(bugprone-macro-parentheses)
