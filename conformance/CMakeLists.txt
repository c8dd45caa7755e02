file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX /worker/serve.cpp$)
assay_part(conformance
  SOURCES ${sources}
  USES assay_opinfo nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS}
  PRECOMPILE <algorithm> <filesystem> <map> <set> <fmt/core.h> <assay/opinfo/opinfo.h>)

set_source_files_properties(run_command.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")


# The HTML report's page is compiled in as a string literal.
foreach(part html css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/page.${part})
  file(READ report/page/page.${part} ${part})
endforeach()
string(CONFIGURE "${html}" page @ONLY)
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
set_source_files_properties(report/html.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

# A worker is this library, loaded by assay-host or by the user's Python.
add_library(assay_worker MODULE worker/serve.cpp)
target_link_libraries(assay_worker PRIVATE assay_conformance)

add_executable(assay_host worker/host.c)
target_link_libraries(assay_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(assay_host PROPERTIES
  OUTPUT_NAME assay-host
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
if(ASSAY_SANITIZE)
  # A sanitizer looks for the function that throws when the process starts, and aborts without it.
  target_link_libraries(assay_host PRIVATE -Wl,--no-as-needed stdc++)
endif()
