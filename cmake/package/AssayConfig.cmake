# find_package(Assay [COMPONENTS reference]), from an installation or from a build tree.
#
#   Assay::assay      the command
#   Assay::api        <assay/api/...>, for plug-ins
#   Assay::case       <assay/case.h>, for `assay count --program`
#   Assay::gtest      <assay/gtest.h>; link a GoogleTest beside it
#   Assay::reference  the reference tensor library, if that component is asked for
#   assay_add_tests   see AssayTests.cmake

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Assay_FOUND FALSE)
  set(Assay_NOT_FOUND_MESSAGE "Assay's package needs CMake 3.22 or later")
  return()
endif()
cmake_policy(VERSION 3.22...3.25)

if(NOT TARGET Assay::api)
  include(${CMAKE_CURRENT_LIST_DIR}/AssayHeaders.cmake)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/AssayTests.cmake)

if(NOT TARGET Assay::assay)
  get_filename_component(assay_command ${CMAKE_CURRENT_LIST_DIR} REALPATH)
  get_filename_component(assay_command ${assay_command}/../../../bin/assay ABSOLUTE)
  add_executable(Assay::assay IMPORTED)
  set_target_properties(Assay::assay PROPERTIES IMPORTED_LOCATION ${assay_command})
  unset(assay_command)
endif()

foreach(assay_component IN LISTS Assay_FIND_COMPONENTS)
  if(assay_component STREQUAL "reference")
    include(CMakeFindDependencyMacro)
    find_dependency(fmt 9)
    find_dependency(Eigen3 3.4 NO_MODULE)
    find_dependency(OpenMP COMPONENTS CXX)
    include(${CMAKE_CURRENT_LIST_DIR}/AssayReference.cmake)
    set(Assay_reference_FOUND TRUE)
  elseif(Assay_FIND_REQUIRED_${assay_component})
    set(Assay_FOUND FALSE)
    set(Assay_NOT_FOUND_MESSAGE "Assay has no component '${assay_component}', only 'reference'")
  endif()
endforeach()
