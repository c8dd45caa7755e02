assay_test(cli_test
  SOURCES command_line_test.cpp tutorial_test.cpp
  USES assay_platform
  NEEDS assay assay_cpu)
target_compile_definitions(cli_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  ASSAY_VERSION="${PROJECT_VERSION}")
