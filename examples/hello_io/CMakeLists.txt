cmake_minimum_required(VERSION 3.25)
project(hello_io LANGUAGES CXX)

if(NOT TARGET lakkos::io)
  find_package(lakkos REQUIRED COMPONENTS io)
endif()

add_executable(hello_io main.cpp)
target_link_libraries(hello_io PRIVATE lakkos::io)
