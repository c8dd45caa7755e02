# assay_reference_cuda and its plug-in, if there is an nvcc that can pass a walk to a kernel.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No nvcc: the CUDA reference backend is left out")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
  if(no_gpu STREQUAL "0")
    set(CMAKE_CUDA_ARCHITECTURES native)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 90)  # Machine code and PTX.
  endif()
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.1)
  message(STATUS "nvcc is older than 12.1: the CUDA reference backend is left out")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

# For nvcc this is the level of host code, which in its files only fills in parameters.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")
# The static runtime's thread-locals would not fit where the library keeps its own.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
add_library(assay_reference_cuda STATIC
  cuda/runtime/blas.cpp cuda/runtime/cub.cu cuda/runtime/driver.cpp cuda/runtime/fourier.cpp
  ${cuda_kernels} ${cuda_shards})
target_link_libraries(assay_reference_cuda PUBLIC assay_reference
                      PRIVATE CUDA::cudart CUDA::cublas CUDA::cufft)
# nvcc says that it ignores tls_model (1835), on variables that no CUDA file uses.
set(nvcc_options --expt-relaxed-constexpr --diag-suppress=1835)
if(ASSAY_WERROR)
  list(APPEND nvcc_options --Werror=all-warnings)
endif()
target_compile_options(assay_reference_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
# fmt 9 turns constexpr off for nvcc, and then does not compile as C++20.
target_compile_definitions(assay_reference_cuda PRIVATE FMT_USE_CONSTEXPR=1)
set_target_properties(assay_reference_cuda PROPERTIES
                      CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)

add_library(assay_cuda MODULE plugin/cuda.cpp)
target_link_libraries(assay_cuda PRIVATE assay_reference_cuda)
target_link_options(assay_cuda PRIVATE LINKER:--no-undefined)
