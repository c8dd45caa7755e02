file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
assay_test(trace_test
  SOURCES ${tests} traces.cpp
  USES assay_conformance_run assay_reference
  NEEDS assay assay_cpu assay_faults)
target_compile_definitions(trace_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  ASSAY_FAULTS="$<TARGET_FILE:assay_faults>")
