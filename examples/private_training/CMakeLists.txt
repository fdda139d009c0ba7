cmake_minimum_required(VERSION 3.25)
project(private_training LANGUAGES CXX)

if(NOT TARGET lakkos::privacy OR NOT TARGET lakkos::mpi OR NOT TARGET lakkos::io)
  find_package(lakkos REQUIRED COMPONENTS privacy mpi io)
endif()
if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 REQUIRED)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json REQUIRED)
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS digits.csv)
file(READ digits.csv digits)
configure_file(digits.hpp.in digits.hpp @ONLY)

add_executable(private_training main.cpp data.cpp report.cpp settings.cpp simulate.cpp)
target_include_directories(private_training PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(private_training PRIVATE lakkos::privacy lakkos::mpi lakkos::io CLI11::CLI11
                                               fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS private_training)
