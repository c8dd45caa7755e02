# The typed API and the table of overloads are generated from the schemas. The families of a group
# are compiled together, because each translation unit pays for the shared headers once.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB families RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ops CONFIGURE_DEPENDS ops/*/*.h)
file(CONFIGURE OUTPUT families.txt CONTENT "${families}")
list(TRANSFORM families REPLACE "/.*" "" OUTPUT_VARIABLE groups)
list(REMOVE_DUPLICATES groups)
set(cuda_shards ${generated}/functors.cu)
foreach(group IN LISTS groups)
  list(APPEND host_shards ${generated}/operators_${group}.cpp)
  list(APPEND cuda_shards ${generated}/functors_${group}.cu)
endforeach()
# These and the shards compile for the host too, where the tests run them.
file(GLOB cuda_kernels CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
set(ASSAY_CUDA_KERNELS ${cuda_kernels} PARENT_SCOPE)
set(ASSAY_CUDA_SHARDS ${cuda_shards} PARENT_SCOPE)

add_executable(assay_reference_generator 
  generator/catalogue.cpp generator/main.cpp generator/signature.cpp)
target_link_libraries(assay_reference_generator PRIVATE assay_api fmt::fmt)
target_compile_options(assay_reference_generator PRIVATE -O0)
set_target_properties(assay_reference_generator PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT ${generated}/assay/reference/operators.h ${generated}/entries.cpp ${host_shards}
         ${cuda_shards}
  COMMAND assay_reference_generator ${CMAKE_CURRENT_SOURCE_DIR}/ops ${generated} ${groups}
  DEPENDS assay_reference_generator ops/schemas.txt ${CMAKE_CURRENT_BINARY_DIR}/families.txt
  COMMENT "Generating the reference backend's operators")

file(GLOB sources CONFIGURE_DEPENDS
     autograd/*.cpp core/*.cpp cpu/*.cpp dispatch/*.cpp kernels/*.cpp ops/*/*.cpp profiler/*.cpp)
assay_part(reference
  SOURCES ${sources} plugin/backend.cpp ${generated}/entries.cpp ${host_shards}
  USES assay_api fmt::fmt
  PRECOMPILE <assay/reference/dispatch/family.h>)
target_include_directories(assay_reference PUBLIC $<BUILD_INTERFACE:${generated}>)
target_include_directories(assay_reference SYSTEM PRIVATE ${ASSAY_OPENBLAS_INCLUDE})
target_link_libraries(assay_reference PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX ${ASSAY_OPENBLAS})
set_source_files_properties(plugin/backend.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")
# The first two let loops vectorise without changing any value. The third makes a result the same
# on every instruction set.
target_compile_options(assay_reference PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)
# Some distributions turn this on by default. It adds about 8 instructions to each function with a
# shape on its stack, which would make the dispatch budgets depend on the distribution.
target_compile_options(assay_reference PRIVATE -fno-stack-protector)

add_library(assay_cpu MODULE plugin/cpu.cpp)
target_link_libraries(assay_cpu PRIVATE assay_reference)
target_link_options(assay_cpu PRIVATE LINKER:--no-undefined)

if(ASSAY_CUDA)
  include(cuda/Cuda.cmake)
endif()
