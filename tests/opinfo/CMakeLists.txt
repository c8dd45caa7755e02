assay_test(opinfo_test SOURCES number_test.cpp oracle_test.cpp samples_test.cpp USES assay_opinfo)
