add_executable(suite_program suite_program.cpp)
target_link_libraries(suite_program PRIVATE Assay::gtest GTest::gtest)
target_compile_options(suite_program PRIVATE -O0)
set_target_properties(suite_program PROPERTIES CXX_STANDARD 17)

assay_test(gtest_entry_test
  SOURCES gtest_entry_test.cpp
  USES assay_platform
  NEEDS assay kernels_plugin suite_program)
target_compile_definitions(gtest_entry_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  KERNELS_PLUGIN="$<TARGET_FILE:kernels_plugin>"
  SUITE_PROGRAM="$<TARGET_FILE:suite_program>")
