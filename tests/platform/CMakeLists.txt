file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
assay_test(platform_test SOURCES ${tests} USES assay_platform)
