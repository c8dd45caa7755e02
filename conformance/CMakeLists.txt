# The layers, lowest first. docs/architecture.md says what each is for.
assay_part(conformance/case
  USES assay_opinfo_registry
  PRECOMPILE <algorithm> <filesystem> <map> <set> <fmt/core.h> <assay/opinfo/registry/specification.h>)
assay_part(conformance/plugin USES assay_conformance_case ${CMAKE_DL_LIBS})
assay_part(conformance/model USES assay_conformance_plugin)
assay_part(conformance/terms USES assay_conformance_model)
assay_part(conformance/judge USES assay_conformance_terms)
assay_part(conformance/checks USES assay_conformance_judge)
file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX /worker_main.cpp$)
assay_part(conformance/worker SOURCES ${worker_sources} USES assay_conformance_checks)
assay_part(conformance/findings USES assay_conformance_worker)
assay_part(conformance/expectations USES assay_conformance_findings)
assay_part(conformance/trace
  USES assay_conformance_findings nlohmann_json::nlohmann_json ZLIB::ZLIB)
assay_part(conformance/report USES assay_conformance_trace)
assay_part(conformance/run
  USES assay_conformance_expectations assay_conformance_report Threads::Threads)
assay_part(conformance/options USES assay_conformance_run)
target_compile_definitions(assay_conformance_options PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

if(ASSAY_PRECOMPILE)
  foreach(layer plugin model terms judge checks worker findings expectations trace report run)
    target_precompile_headers(assay_conformance_${layer} REUSE_FROM assay_conformance_case)
  endforeach()
endif()

# The pages are compiled in as string literals. @page.css@ in one stands for that file.
foreach(part page.html board.html page.css elements.js ranking.js page.js board.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${part})
  file(READ report/page/${part} ${part})
endforeach()
foreach(name page board)
  string(CONFIGURE "${${name}.html}" page @ONLY)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
endforeach()
set_source_files_properties(report/html.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

# A worker is this library, loaded by assay-host or by the user's Python.
add_library(assay_worker MODULE worker/worker_main.cpp)
target_link_libraries(assay_worker PRIVATE assay_conformance_worker)

add_executable(assay_host worker/host.c)
target_link_libraries(assay_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(assay_host PROPERTIES
  OUTPUT_NAME assay-host
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
if(ASSAY_SANITIZE)
  # A sanitizer looks for the function that throws when the process starts, and aborts without it.
  target_link_libraries(assay_host PRIVATE -Wl,--no-as-needed stdc++)
endif()
