assay_part(perf/paths USES assay_conformance_worker)

assay_part(perf
  SOURCES
    bench/command.cpp
    bench/measure.cpp
    bench/report.cpp
    bench/traced.cpp
    bench/traced_report.cpp
    bench/warm_heap.cpp
    bench/workloads.cpp
    counting/operator_subject.cpp
    counting/python_subject.cpp
  USES assay_callgrind assay_conformance_run assay_perf_paths benchmark::benchmark)

# Loaded beside a plug-in, by assay-host or by the user's Python.
add_library(assay_operator_cases MODULE counting/operator_cases.cpp counting/survey.cpp)
target_link_libraries(assay_operator_cases PRIVATE assay_perf_paths)
# Loaded by the user's Python.
add_library(assay_statement_cases MODULE counting/statement_cases.cpp)
foreach(library assay_operator_cases assay_statement_cases)
  target_link_libraries(${library} PRIVATE assay_case ${CMAKE_DL_LIBS})
  target_include_directories(${library} PRIVATE ${PROJECT_BINARY_DIR}/parts/perf)
  # In any build type, the measured body must have the harness's part of a call inlined.
  target_compile_options(${library} PRIVATE -O2)
endforeach()
add_dependencies(assay_perf assay_operator_cases assay_statement_cases assay_host)

# The dispatch cases are compiled once, then counted by `assay count` or timed by Google Benchmark.
add_library(assay_dispatch_objects OBJECT dispatch_cases.cpp)
target_link_libraries(assay_dispatch_objects PUBLIC assay_case assay_reference)

add_executable(assay_dispatch_cases dispatch_count.cpp)
target_link_libraries(assay_dispatch_cases PRIVATE assay_dispatch_objects)
set_target_properties(assay_dispatch_cases PROPERTIES
                      OUTPUT_NAME assay-dispatch-cases
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

if(ASSAY_TESTS)
  add_executable(dispatch_benchmark dispatch_time.cpp)
  target_link_libraries(dispatch_benchmark PRIVATE assay_dispatch_objects benchmark::benchmark)

  add_custom_target(dispatch_comparison
    COMMAND sh -c [[exec "${ASSAY_PYTHON:-python3}" "$@"]] sh
            ${CMAKE_CURRENT_SOURCE_DIR}/dispatch_compare.py ${PROJECT_BINARY_DIR}
    DEPENDS assay dispatch_benchmark
    USES_TERMINAL VERBATIM)
endif()
