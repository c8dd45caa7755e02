assay_test(callgrind_test SOURCES diff_test.cpp formats_test.cpp USES assay_callgrind)

add_executable(sample_cases sample_cases.cpp)
target_link_libraries(sample_cases PRIVATE assay_case)
add_library(gate_cases OBJECT gate_cases.cpp)
target_link_libraries(gate_cases PRIVATE assay_case)

assay_test(callgrind_commands_test
  SOURCES commands_test.cpp
  USES assay_callgrind
  NEEDS assay gate_cases sample_cases)
target_compile_definitions(callgrind_commands_test PRIVATE
  GATE_CASES_OBJECT="$<TARGET_OBJECTS:gate_cases>")

# ci/fuzz builds these with Clang's libFuzzer. Any other build checks that they still compile.
foreach(format counts profile settings)
  if(ASSAY_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${format} fuzz/fuzz_${format}.cpp)
    target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${format} OBJECT fuzz/fuzz_${format}.cpp)
  endif()
  target_link_libraries(fuzz_${format} PRIVATE assay_callgrind)
  target_compile_options(fuzz_${format} PRIVATE -O0)
endforeach()
