# ci/test runs the case `installed` after CTest, since it moves the build folder away.
function(package_test name case label)
  add_test(NAME Package.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package ${PROJECT_BINARY_DIR} ${case})
  set_tests_properties(Package.${name} PROPERTIES LABELS ${label} TIMEOUT 3600)
endfunction()

if(NOT ASSAY_SANITIZE)
  package_test(IsFoundInTheBuildTree found quick)
  package_test(IsFetchedForItsHeadersWithoutBuildingAnything fetched-headers quick)
  package_test(IsFetchedAndBuiltForItsSuite fetched-command slow)
  package_test(ArchiveAndDebWorkWhereTheyAreUnpacked archives slow)
endif()

# For the linters.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/cases.cpp consumer/gradient.cpp)
target_link_libraries(consumer_sources PRIVATE Assay::case Assay::reference)
