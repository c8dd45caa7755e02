# The adapter works only inside Python, so its tests are a library that torch_test has host.py run.
add_library(torch_adapter_tests MODULE adapter_tests.cpp)
target_link_libraries(torch_adapter_tests PRIVATE assay_client GTest::gmock)
target_compile_options(torch_adapter_tests PRIVATE -O0)
set_target_properties(torch_adapter_tests PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

assay_test(torch_test
  SOURCES host_test.cpp import_test.cpp wording_test.cpp
  USES assay_api assay_platform nlohmann_json::nlohmann_json
  NEEDS assay torch_adapter_tests)
target_include_directories(torch_test PRIVATE ${ASSAY_SHARE_DIR}/include)
target_compile_definitions(torch_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  ADAPTER_TESTS="$<TARGET_FILE:torch_adapter_tests>")
