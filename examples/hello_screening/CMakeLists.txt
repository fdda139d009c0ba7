cmake_minimum_required(VERSION 3.25)
project(hello_screening LANGUAGES CXX)

if(NOT TARGET lakkos::lakkos)
  find_package(lakkos REQUIRED)
endif()

add_executable(hello_screening main.cpp)
target_link_libraries(hello_screening PRIVATE lakkos::lakkos)
install(TARGETS hello_screening)
