cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)

if(checkout)
  set(LAKKOS_COMPONENTS privacy_host aes)
  add_subdirectory("${checkout}" lakkos)
else()
  find_package(lakkos REQUIRED COMPONENTS privacy_host aes)
endif()

add_executable(host main.cpp)
target_link_libraries(host PRIVATE lakkos::privacy_host lakkos::aes)
