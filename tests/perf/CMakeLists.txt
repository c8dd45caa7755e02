add_library(small_plugin MODULE small_plugin.c)
target_include_directories(small_plugin PRIVATE ${PROJECT_SOURCE_DIR}/backend/api)
target_compile_definitions(small_plugin PRIVATE INNER="$<TARGET_FILE:assay_cpu>")
target_link_libraries(small_plugin PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(small_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

assay_test(counting_test
  SOURCES counting_test.cpp statement_counting_test.cpp
  USES assay_api assay_callgrind
  NEEDS assay assay_cpu assay_dispatch_cases small_plugin)

assay_test(slow_counting_test
  SOURCES catalogue_counting_test.cpp torch_counting_test.cpp
  USES assay_api assay_callgrind
  NEEDS assay assay_cpu
  LABEL slow)

if(CMAKE_GENERATOR STREQUAL Ninja)
  assay_test(regressions_test
    SOURCES regressions_test.cpp
    USES assay_callgrind
    NEEDS assay assay_cpu assay_dispatch_cases
    LABEL slow)
endif()
