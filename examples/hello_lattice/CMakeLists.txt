cmake_minimum_required(VERSION 3.25)
project(hello_lattice LANGUAGES CXX)

if(NOT TARGET lakkos::lakkos)
  find_package(lakkos REQUIRED)
endif()

add_executable(hello_lattice main.cpp)
target_link_libraries(hello_lattice PRIVATE lakkos::lakkos)
install(TARGETS hello_lattice)
