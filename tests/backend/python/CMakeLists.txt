# Python cannot load a sanitized library.
if(ASSAY_SANITIZE)
  return()
endif()

# These run inside Python, where python_test has host_file.py call them.
assay_test_plugin(python_tape_tests tape_tests.cpp)
target_link_libraries(python_tape_tests PRIVATE assay_client GTest::gmock)
target_compile_options(python_tape_tests PRIVATE -O0)
target_compile_definitions(python_tape_tests PRIVATE ASSAY_CPU="$<TARGET_FILE:assay_cpu>")

assay_test(python_test
  SOURCES diagnosed_test.cpp file_test.cpp isolation_test.cpp libraries_test.cpp refusing_test.cpp
    worsening_test.cpp
  USES assay_api assay_platform nlohmann_json::nlohmann_json
  NEEDS assay assay_cpu assay_operator_cases python_tape_tests)
target_compile_definitions(python_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  TAPE_TESTS="$<TARGET_FILE:python_tape_tests>")
