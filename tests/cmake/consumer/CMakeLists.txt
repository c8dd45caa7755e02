# A project that uses Assay: fetched from ASSAY_URL if that is set, else found.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C CXX)

option(REFERENCE "Use the reference library too" OFF)

if(ASSAY_URL)
  include(FetchContent)
  FetchContent_Declare(Assay GIT_REPOSITORY ${ASSAY_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Assay)
elseif(REFERENCE)
  find_package(Assay 0.1 REQUIRED COMPONENTS reference)
else()
  find_package(Assay 0.1 REQUIRED)
endif()

get_directory_property(options COMPILE_OPTIONS)
if(options OR CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD OR CMAKE_EXPORT_COMPILE_COMMANDS
   OR CMAKE_RUNTIME_OUTPUT_DIRECTORY OR CMAKE_CXX_VISIBILITY_PRESET OR ASSAY_TESTS OR ASSAY_CUDA)
  message(FATAL_ERROR "Assay has changed this project's settings")
endif()

file(GLOB example ../../../backend/example/*.c)
add_library(plugin MODULE ${example})
target_link_libraries(plugin PRIVATE Assay::api m)

add_executable(cases cases.cpp)
target_link_libraries(cases PRIVATE Assay::case)

if(NOT TARGET Assay::gtest)
  message(FATAL_ERROR "Assay::gtest is missing")
endif()

enable_testing()
if(SUITE)
  assay_add_tests(suite BACKEND plugin LEVEL smoke OPTIONS ${OPTIONS} ARGUMENTS --jobs 1)
  add_test(NAME count COMMAND Assay::assay count --program $<TARGET_FILE:cases>)
endif()

if(REFERENCE)
  add_executable(gradient gradient.cpp)
  target_link_libraries(gradient PRIVATE Assay::reference)
  add_test(NAME gradient COMMAND gradient)
endif()
