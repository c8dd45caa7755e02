file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
assay_test(opinfo_test SOURCES ${tests} USES assay_opinfo_registry)
