assay_test_plugin(assay_indiscreet indiscreet_plugin.cpp)
target_link_libraries(assay_indiscreet PRIVATE assay_api ${CMAKE_DL_LIBS})
target_compile_definitions(assay_indiscreet PRIVATE ASSAY_CPU="$<TARGET_FILE:assay_cpu>")

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
assay_test(cli_test
  SOURCES ${tests}
  USES assay_conformance_run
  NEEDS assay assay_cpu assay_indiscreet)
target_compile_definitions(cli_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  ASSAY_INDISCREET="$<TARGET_FILE:assay_indiscreet>"
  ASSAY_VERSION="${PROJECT_VERSION}")
