# The tables are many small lambdas, which take long to optimise and little time to run.
file(GLOB groups CONFIGURE_DEPENDS groups/*.cpp)
set(tables ${groups} choice_variants.cpp
  aliasing_faults.cpp argument_faults.cpp autograd_faults.cpp correct_variants.cpp dtype_faults.cpp
  fatal_faults.cpp foreach_faults.cpp index_width_faults.cpp masked_run_faults.cpp
  placement_faults.cpp real_size_faults.cpp scaling_faults.cpp second_faults.cpp seeding_faults.cpp
  shape_faults.cpp size_class_faults.cpp state_faults.cpp stride_faults.cpp unwritten_faults.cpp
  value_faults.cpp)
set_source_files_properties(${tables} witness.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_library(fault_tables STATIC call.cpp effects.cpp expressions.cpp fast_variants.cpp fault.cpp
  witness.cpp ${tables})
target_include_directories(fault_tables PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fault_tables PUBLIC assay_client fmt::fmt)

add_library(assay_faults MODULE plugin.cpp)
target_link_libraries(assay_faults PRIVATE fault_tables)
set_target_properties(assay_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(assay_faults assay_cpu)

target_compile_definitions(fault_tables INTERFACE
  CORRECT_BACKEND="$<TARGET_FILE:assay_cpu>" FAULTY_PLUGIN="$<TARGET_FILE:assay_faults>")

add_library(fault_score STATIC score.cpp)
target_link_libraries(fault_score
  PUBLIC fault_tables GTest::gtest PRIVATE assay_platform nlohmann_json::nlohmann_json)
target_compile_definitions(fault_score
  PRIVATE ASSAY_PROGRAM="$<TARGET_FILE:assay>" PUBLIC ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fault_score PRIVATE -O0)

assay_test(fault_test SOURCES sample_test.cpp witness_test.cpp USES fault_score assay_platform
  NEEDS assay assay_faults)
assay_test(scaling_test SOURCES scaling_test.cpp USES fault_tables assay_conformance_checks
  NEEDS assay_faults)
assay_test(fault_score_test SOURCES score_test.cpp USES fault_score assay_platform
  NEEDS assay assay_faults LABEL slow)

add_executable(weigh_recipes weigh_recipes.cpp)
target_link_libraries(weigh_recipes PRIVATE fault_tables assay_conformance_checks)
add_dependencies(weigh_recipes assay_faults)
