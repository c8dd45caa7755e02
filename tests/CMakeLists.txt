find_package(GTest REQUIRED)
include(GoogleTest)

# assay_test(<name> SOURCES <file>... [USES <target>...] [NEEDS <target>...] [LABEL <label>])
#
# A GoogleTest program whose tests are registered with CTest. NEEDS are targets that it runs or
# loads. Tests labelled `slow` are left to ci/full.
function(assay_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "LABEL" "SOURCES;USES;NEEDS")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_USES} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies run once; optimising them only costs build time.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  if(test_NEEDS)
    add_dependencies(${name} ${test_NEEDS})
  endif()
  if(NOT test_LABEL)
    set(test_LABEL quick)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${test_LABEL} TIMEOUT 1800)
endfunction()

# assay_test_plugin(<name> <source>...)
#
# A plug-in that stays out of lib/assay, and so out of an installation.
function(assay_test_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# assay_fuzzer(<format> <target>)
#
# fuzz/fuzz_<format>.cpp, which `ci/full fuzz` builds with Clang's libFuzzer. Any other build checks
# that it still compiles.
add_custom_target(fuzzers)
function(assay_fuzzer format target)
  if(ASSAY_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${format} fuzz/fuzz_${format}.cpp)
    target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${format} OBJECT fuzz/fuzz_${format}.cpp)
  endif()
  target_link_libraries(fuzz_${format} PRIVATE ${target})
  target_compile_options(fuzz_${format} PRIVATE -O0)
  add_dependencies(fuzzers fuzz_${format})
endfunction()

add_subdirectory(platform)
add_subdirectory(callgrind)

add_subdirectory(backend/api)
add_subdirectory(backend/gtest)
add_subdirectory(backend/reference)

add_subdirectory(opinfo)
add_subdirectory(conformance)

add_subdirectory(client)
add_subdirectory(backend/python)
add_subdirectory(backend/torch)
add_subdirectory(faults)
add_subdirectory(perf)
add_subdirectory(examples)
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(cmake)
