// The messages are as the devices' users have reported them.
#include "assay/torch/wording.h"

#include <gtest/gtest.h>

#include <initializer_list>

namespace assay::pytorch {
namespace {

void expect_status(AssayStatus status, std::initializer_list<const char*> messages) {
  for (const char* message : messages) {
    EXPECT_EQ(status_by_wording(message), status) << message;
  }
}

TEST(Wording, ALostOrFaultedDeviceHasFailed) {
  expect_status(
      ASSAY_FAILED,
      {"level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)",
       "level_zero backend failed with error: 38 (UR_RESULT_ERROR_OUT_OF_HOST_MEMORY)",
       "RuntimeError: UR error", "ACL stream synchronize failed, error code:507015",
       "NPU function error: AclrtSynchronizeStreamWithTimeout(stream()), error code is 507011",
       "NPU function error: call aclnnInplaceCopy failed, error code is 561103",
       "call aclnnCast failed, detail:EZ9999: Inner Error",
       "HIP error: no kernel image is available for execution on the device",
       "HSA_STATUS_ERROR_EXCEPTION: An HSAIL operation resulted in a hardware exception.",
       "miopenStatusUnknownError", "rocblas_status_invalid_handle",
       "Error: command buffer exited with error status."});
}

TEST(Wording, ADtypeThatTheDeviceLacksIsUnsupported) {
  expect_status(
      ASSAY_UNSUPPORTED,
      {"Required aspect fp64 is not supported on the device",
       "Double and complex datatype matmul is not supported in oneDNN",
       "NPU function error: call aclnnExpm1 failed, error code is 161002\n"
       "AclNN_Parameter_Error(EZ1001): Tensor self not implemented for DT_DOUBLE, should be in "
       "dtype support list [DT_FLOAT,DT_FLOAT16,].",
       "CUDA error: HIPBLAS_STATUS_NOT_SUPPORTED", "miopenStatusNotImplemented",
       "Trying to convert ComplexFloat to the MPS backend but it does not have support for that "
       "dtype.",
       "\"addmm_impl_cpu_\" not implemented for 'Bool'"});
}

TEST(Wording, ALostDeviceOutranksWhateverElseTheMessageSays) {
  expect_status(ASSAY_FAILED,
                {"The Inner error is reported as above.\nEZ1001: should be in dtype support list",
                 "not implemented (UR_RESULT_ERROR_DEVICE_LOST)"});
}

TEST(Wording, AnArgumentCheckIsAProperRefusal) {
  expect_status(
      ASSAY_INVALID_ARGUMENT,
      {"mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)",
       "Negation, the `-` operator, on a bool tensor is not supported.",
       "Expected all tensors to be on the same device, but found xpu:0 and cpu!",
       "NPU function error: call aclnnCat failed, error code is 161002", "miopenStatusBadParm"});
}

}  // namespace
}  // namespace assay::pytorch
