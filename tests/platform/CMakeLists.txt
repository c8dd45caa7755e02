assay_test(platform_test SOURCES files_test.cpp names_test.cpp process_test.cpp USES assay_platform)
