cmake_minimum_required(VERSION 3.25)
project(Assay VERSION 0.1.0 LANGUAGES C CXX)

option(ASSAY_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_CUDA "Build the CUDA reference backend when nvcc is present" ON)
option(ASSAY_WERROR "Treat compiler warnings as errors" OFF)
option(ASSAY_PRECOMPILE "Precompile headers, which speeds a first build but defeats ccache" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Settings.cmake)
include(cmake/Parts.cmake)

find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(platform)

add_subdirectory(backend/api)
add_subdirectory(backend/reference)
add_subdirectory(backend/python)
add_subdirectory(backend/torch)

add_subdirectory(opinfo)
add_subdirectory(conformance)

add_subdirectory(callgrind)
add_subdirectory(perf)

add_subdirectory(cli)

add_subdirectory(examples/train)

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
