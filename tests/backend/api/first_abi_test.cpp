// plugins_test.cpp runs a plug-in of the first ABI. This covers what that plug-in does not use.
#include <gtest/gtest.h>

#include "assay/api/abi.h"

// A function of C has no namespace, so the first header's gets another name.
#undef ASSAY_API_ABI_H
#define assay_plugin first_assay_plugin
namespace first {
#include "first_abi/assay/api/abi.h"
}

#define EXPECT_UNMOVED(type, field) EXPECT_EQ(offsetof(type, field), offsetof(first::type, field))
#define EXPECT_UNCHANGED(constant) EXPECT_EQ(+(constant), +first::constant)

TEST(FirstAbi, NothingWasInsertedBeforeALastFieldOrConstant) {
  EXPECT_UNMOVED(AssayPlugin, grad);
  EXPECT_UNMOVED(AssayInfo, max_workers);
  EXPECT_UNMOVED(AssayGeometry, offset);
  EXPECT_UNMOVED(AssayTensorInfo, requires_grad);
  EXPECT_UNMOVED(AssayValue, as);
  EXPECT_EQ(sizeof(AssayValue), sizeof(first::AssayValue));
  EXPECT_UNCHANGED(ASSAY_FAILED);
  EXPECT_UNCHANGED(ASSAY_REDUCED_MATMUL);
  EXPECT_UNCHANGED(ASSAY_TAG_GENERATOR);
}
