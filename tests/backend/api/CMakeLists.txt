assay_test(api_test SOURCES schema_test.cpp abi_is_c.c USES assay_api)
