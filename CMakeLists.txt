cmake_minimum_required(VERSION 3.25)
project(Assay
  VERSION 0.1.0
  DESCRIPTION "Conformance and performance harness for tensor backends"
  LANGUAGES C CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Assay runs on Linux only, and this is ${CMAKE_SYSTEM_NAME}. "
                      "On macOS or Windows, use a Linux container or WSL.")
endif()

option(ASSAY_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_CUDA "Build the CUDA reference backend when nvcc is present" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_HEADERS_ONLY "Offer only the headers for plug-ins and cases, which need no packages" OFF)
option(ASSAY_WERROR "Treat compiler warnings as errors" OFF)
option(ASSAY_PRECOMPILE "Precompile headers, which speeds a first build but defeats ccache" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Settings.cmake)
include(cmake/Parts.cmake)

add_subdirectory(backend/api)
add_subdirectory(backend/gtest)
include(cmake/Package.cmake)

if(ASSAY_HEADERS_ONLY)
  return()
endif()

include(cmake/Dependencies.cmake)

add_subdirectory(platform)

add_subdirectory(backend/example)
add_subdirectory(backend/reference)
add_subdirectory(backend/python)
add_subdirectory(backend/torch)

add_subdirectory(opinfo)
add_subdirectory(conformance)

add_subdirectory(callgrind)
add_subdirectory(perf)

add_subdirectory(python)
add_subdirectory(cli)
assay_share_tree(template backend/template)

add_subdirectory(examples/train)

add_executable(Assay::assay ALIAS assay)
add_library(Assay::reference ALIAS assay_reference)
target_compile_features(assay_reference INTERFACE cxx_std_20)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
