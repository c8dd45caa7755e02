assay_test(counting_test SOURCES counting_test.cpp USES assay_callgrind NEEDS assay assay_dispatch_cases)

if(CMAKE_GENERATOR STREQUAL Ninja)
  assay_test(regressions_test
    SOURCES regressions_test.cpp
    USES assay_callgrind
    NEEDS assay assay_dispatch_cases
    LABEL slow)
endif()
