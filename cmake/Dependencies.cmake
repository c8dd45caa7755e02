# Finds the system's packages, and names all that are missing at once.

find_package(benchmark 1.7 QUIET)
find_package(CLI11 2.1 QUIET)
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(fmt 9 QUIET)
find_package(nlohmann_json 3.11 QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(ZLIB QUIET)
find_library(ASSAY_OPENBLAS openblas)
find_path(ASSAY_OPENBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas)
find_path(VALGRIND_INCLUDE_DIR valgrind/callgrind.h)

# The variable that says whether it was found, and its package on Debian and Ubuntu.
set(needs
  benchmark_FOUND=libbenchmark-dev CLI11_FOUND=libcli11-dev Eigen3_FOUND=libeigen3-dev
  fmt_FOUND=libfmt-dev nlohmann_json_FOUND=nlohmann-json3-dev OpenMP_CXX_FOUND=libomp-dev
  ZLIB_FOUND=zlib1g-dev ASSAY_OPENBLAS=libopenblas-dev ASSAY_OPENBLAS_INCLUDE=libopenblas-dev
  VALGRIND_INCLUDE_DIR=valgrind)
set(missing "")
foreach(need IN LISTS needs)
  string(REGEX MATCH "(.*)=(.*)" need ${need})
  if(NOT ${CMAKE_MATCH_1})
    list(APPEND missing ${CMAKE_MATCH_2})
  endif()
endforeach()
if(missing)
  list(REMOVE_DUPLICATES missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Assay needs system packages that are missing or too old. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n")
endif()
