cmake_minimum_required(VERSION 3.22)
project(@NAME@ LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

# The hint is the Assay that wrote this file. -DAssay_ROOT=PREFIX chooses another.
find_package(Assay @VERSION@ REQUIRED HINTS [==[@PREFIX@]==])

add_library(plugin MODULE plugin.cpp my_kernels.cpp)
target_link_libraries(plugin PRIVATE Assay::api)
set_target_properties(plugin PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)

enable_testing()
assay_add_tests(conformance BACKEND plugin LEVEL standard EXPECT expectations.txt)
