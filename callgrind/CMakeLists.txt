assay_part(callgrind
  SOURCES
    budgets.cpp count.cpp counts.cpp diagnosis.cpp diff.cpp document.cpp elf.cpp figures.cpp
    fingerprint.cpp function_names.cpp gate.cpp git.cpp profile.cpp report.cpp session.cpp
    settings.cpp tally.cpp
  USES assay_platform nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(assay_callgrind SYSTEM PUBLIC ${VALGRIND_INCLUDE_DIR})
# Valgrind takes nearly all of the time, so only the parser repays optimising. With -O0 the linker
# would keep unoptimised copies of the standard library's templates for the whole program.
target_compile_options(assay_callgrind PRIVATE -O1)
set_source_files_properties(profile.cpp PROPERTIES COMPILE_OPTIONS -O2)

# For programs of cases: the header alone, included as <assay/case.h> just as users do.
add_library(assay_case INTERFACE)
target_include_directories(assay_case INTERFACE ${ASSAY_SHARE_DIR}/include)
target_include_directories(assay_case SYSTEM INTERFACE ${VALGRIND_INCLUDE_DIR})
target_link_libraries(assay_case INTERFACE Threads::Threads)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" flags)
string(REGEX REPLACE "[^-+=A-Za-z0-9_.,/ ]" "" flags "${flags}")
target_compile_definitions(assay_case INTERFACE ASSAY_FLAGS="${flags}")
