assay_share(include/assay gtest.h)
