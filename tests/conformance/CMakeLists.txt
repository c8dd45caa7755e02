assay_test_plugin(assay_hollow hollow_plugin.c)
target_link_libraries(assay_hollow PRIVATE assay_api)
assay_test_plugin(assay_unruly unruly_plugin.cpp)
target_link_libraries(assay_unruly PRIVATE assay_api ${CMAKE_DL_LIBS})
target_compile_definitions(assay_unruly PRIVATE ASSAY_CPU="$<TARGET_FILE:assay_cpu>")
target_compile_options(assay_unruly PRIVATE -O0)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
assay_test(conformance_test
  SOURCES ${tests}
  USES assay_conformance_run
  NEEDS assay assay_cpu assay_faults assay_hollow assay_unruly)
target_compile_definitions(conformance_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  ASSAY_CPU="$<TARGET_FILE:assay_cpu>"
  ASSAY_FAULTS="$<TARGET_FILE:assay_faults>"
  ASSAY_HOLLOW="$<TARGET_FILE:assay_hollow>"
  ASSAY_UNRULY="$<TARGET_FILE:assay_unruly>"
  ASSAY_WORKER="$<TARGET_FILE:assay_worker>")

assay_fuzzer(expectations assay_conformance_run)
assay_fuzzer(report assay_conformance_run)
assay_fuzzer(case_id assay_conformance_run)
assay_fuzzer(kernel assay_conformance_run)
assay_fuzzer(trace assay_conformance_run)

add_subdirectory(trace)
