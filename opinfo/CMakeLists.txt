# The layers, lowest first. docs/oracle.md says what each is for.
assay_part(opinfo/number USES assay_api)
assay_part(opinfo/call USES assay_opinfo_number assay_platform)
assay_part(opinfo/array USES assay_opinfo_call)
assay_part(opinfo/oracle USES assay_opinfo_array)
assay_part(opinfo/samples USES assay_opinfo_oracle)
assay_part(opinfo/kernels USES assay_opinfo_samples)
assay_part(opinfo/patterns
  USES assay_opinfo_samples
  PRECOMPILE <algorithm> <numeric> <assay/opinfo/samples/draw.h>)
assay_part(opinfo/families USES assay_opinfo_patterns)
assay_part(opinfo/registry USES assay_opinfo_families assay_opinfo_kernels)

if(ASSAY_PRECOMPILE)
  target_precompile_headers(assay_opinfo_families REUSE_FROM assay_opinfo_patterns)
endif()

# families/<topic>.cpp defines <topic>_families(), and catalogue.cpp calls them all.
file(GLOB topics CONFIGURE_DEPENDS families/*.cpp)
list(FILTER topics EXCLUDE REGEX "/(catalogue|foreach).cpp$")
foreach(file IN LISTS topics)
  cmake_path(GET file STEM topic)
  string(APPEND declarations "std::vector<OpInfo> ${topic}_families();\n")
  string(APPEND functions "${topic}_families, ")
endforeach()
file(CONFIGURE OUTPUT generated/topics.inc
     CONTENT "${declarations}constexpr std::array topics = {${functions}};\n")
target_include_directories(assay_opinfo_families PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
