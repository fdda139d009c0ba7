cmake_minimum_required(VERSION 3.25)
project(hello_privacy LANGUAGES CXX)

if(NOT TARGET lakkos::privacy)
  find_package(lakkos REQUIRED COMPONENTS privacy)
endif()

add_executable(hello_privacy main.cpp)
target_link_libraries(hello_privacy PRIVATE lakkos::privacy)
install(TARGETS hello_privacy)
