file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
list(FILTER tests EXCLUDE REGEX "/(cuda|poisoned)_[a-z_]*test.cpp$")
assay_test(reference_test
  SOURCES ${tests}
  USES assay_reference nlohmann_json::nlohmann_json Threads::Threads)

# The CUDA backend with its threads run on the host: all of it but cuda/runtime.
add_library(emulated_gpu OBJECT
  emulated_block.cpp emulated_gpu.cpp ${ASSAY_CUDA_KERNELS} ${ASSAY_CUDA_SHARDS})
set_source_files_properties(${ASSAY_CUDA_SHARDS} PROPERTIES GENERATED TRUE)
set_source_files_properties(${ASSAY_CUDA_KERNELS} ${ASSAY_CUDA_SHARDS} PROPERTIES
  LANGUAGE CXX COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/emulated_launch.h")
add_dependencies(emulated_gpu assay_reference)
target_link_libraries(emulated_gpu PUBLIC assay_reference)
target_compile_options(emulated_gpu PRIVATE -Og)
add_library(assay_emulated_cuda MODULE ${PROJECT_SOURCE_DIR}/backend/reference/plugin/cuda.cpp)
target_link_libraries(assay_emulated_cuda PRIVATE emulated_gpu)
set_target_properties(assay_emulated_cuda PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
assay_test(emulated_cuda_test
  SOURCES cuda_test.cpp cuda_kernels_test.cpp cuda_launches_test.cpp cuda_plans_test.cpp
          cuda_transfers_test.cpp ${PROJECT_SOURCE_DIR}/backend/reference/plugin/cuda.cpp
  USES emulated_gpu assay_conformance_checks)
target_compile_definitions(emulated_cuda_test PRIVATE CUDA_SUITE=EmulatedCuda)

add_test(NAME EmulatedCuda.PassesTheSmokeSuite
         COMMAND assay run --backend $<TARGET_FILE:assay_emulated_cuda> --level smoke)
set_tests_properties(EmulatedCuda.PassesTheSmokeSuite PROPERTIES LABELS quick)

# Skipped only by the one message that the plug-in gives for a missing GPU.
if(TARGET assay_cuda)
  find_package(CUDAToolkit REQUIRED)
  add_test(NAME Cuda.PassesTheSmokeSuite COMMAND assay run --backend cuda --level smoke)
  set_tests_properties(Cuda.PassesTheSmokeSuite PROPERTIES
                       LABELS quick SKIP_REGULAR_EXPRESSION "needs an NVIDIA GPU")
  assay_test(cuda_test
    SOURCES cuda_test.cpp cuda_kernels_test.cpp cuda_device_test.cpp
    USES assay_reference_cuda CUDA::cudart)
  target_compile_definitions(cuda_test PRIVATE CUDA_SUITE=Cuda)
endif()

assay_test_plugin(poisoned_plugin poisoned_plugin.cpp)
target_link_libraries(poisoned_plugin PRIVATE assay_reference)
assay_test(poisoned_device_test
  SOURCES poisoned_device_test.cpp
  USES assay_platform nlohmann_json::nlohmann_json
  NEEDS assay poisoned_plugin)
target_compile_definitions(poisoned_device_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>" POISONED_PLUGIN="$<TARGET_FILE:poisoned_plugin>")

# Counts mean nothing in other builds.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT ASSAY_SANITIZE)
  add_test(NAME DispatchBudgets.Hold
           COMMAND assay count --settings ${PROJECT_SOURCE_DIR}/ci/budgets.txt)
  set_tests_properties(DispatchBudgets.Hold PROPERTIES LABELS quick)
endif()
