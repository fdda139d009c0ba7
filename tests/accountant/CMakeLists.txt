lakkos_add_tests(accountant
  SOURCES definition.cpp discrete.cpp properties.cpp reference.cpp
  LIBRARIES lakkos::sys)
target_compile_definitions(test_accountant PRIVATE
  LAKKOS_ACCOUNTANT_REFERENCE="${CMAKE_CURRENT_SOURCE_DIR}/reference")
