file(GLOB sources CONFIGURE_DEPENDS *.cpp repository/*.cpp)
assay_part(callgrind
  SOURCES ${sources}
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

# Preloaded into the programs that are counted. The first goes into C programs too, and so must not
# bring the C++ runtime along. It needs its tail calls in any build type.
add_library(assay_byte_counter MODULE preload/byte_counter.cpp)
target_compile_options(assay_byte_counter PRIVATE -O2 -fno-exceptions -fno-builtin)
target_link_options(assay_byte_counter PRIVATE LINKER:--as-needed)
target_link_libraries(assay_byte_counter PRIVATE ${CMAKE_DL_LIBS})
add_library(assay_benchmark_cases MODULE preload/benchmark_cases.cpp)
target_link_libraries(assay_benchmark_cases PRIVATE assay_case)
add_dependencies(assay_callgrind assay_byte_counter assay_benchmark_cases)
