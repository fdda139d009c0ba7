find_package(Threads REQUIRED)
lakkos_add_tests(budget SOURCES blocks.cpp files.cpp prices.cpp processes.cpp
                 LIBRARIES lakkos::sys Threads::Threads)
target_compile_definitions(test_budget
  PRIVATE LAKKOS_BUDGET_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/version_1")
