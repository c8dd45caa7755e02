# What other projects see: the Assay:: targets and assay_add_tests. The package's files find
# everything from their own place, so the same ones serve a build tree and an installation.

include(CMakePackageConfigHelpers)

set(ASSAY_PACKAGE_DIR ${PROJECT_BINARY_DIR}/lib/cmake/Assay)
file(GLOB package_files RELATIVE ${CMAKE_CURRENT_LIST_DIR}/package CONFIGURE_DEPENDS
     ${CMAKE_CURRENT_LIST_DIR}/package/*)
foreach(file IN LISTS package_files)
  configure_file(cmake/package/${file} ${ASSAY_PACKAGE_DIR}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${ASSAY_PACKAGE_DIR}/AssayConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
assay_share(include/assay callgrind/case.h)

include(${ASSAY_PACKAGE_DIR}/AssayHeaders.cmake)
include(${ASSAY_PACKAGE_DIR}/AssayTests.cmake)

if(PROJECT_IS_TOP_LEVEL)
  # Here they are no system headers, so that their warnings show.
  set_target_properties(Assay::api Assay::gtest PROPERTIES SYSTEM OFF)
else()
  # The including project sees these, and builds only what its own targets need.
  set_target_properties(Assay::api Assay::case Assay::gtest PROPERTIES IMPORTED_GLOBAL ON)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
