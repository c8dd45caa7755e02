// PyTorch and its device backends raise one type, RuntimeError, for all three of the ABI's
// refusals, so the wording has to decide.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "assay/api/abi.h"

namespace assay::pytorch {
namespace wording {

using namespace std::string_view_literals;

/// PyTorch has broken down, or the device is lost or has faulted.
inline constexpr std::array breakdown = {
    "INTERNAL ASSERT FAILED"sv,
    "please report a bug"sv,
    "[enforce fail"sv,
    "out of memory"sv,
    "can't allocate memory"sv,
    "std::bad_alloc"sv,
    "returned an invalid gradient"sv,
    // XPU: SYCL, Unified Runtime and Level Zero.
    "Native API failed"sv,
    "DEVICE_LOST"sv,
    // NPU: torch_npu and CANN. The task queue stops for good after an "Inner error".
    "ACL stream synchronize failed"sv,
    "AclrtSynchronize"sv,
    "The Inner error is reported as above"sv,
    "execution is abnormal"sv,
    "device task abort"sv,
    "device mem error"sv,
    "ECC error"sv,
    "UCE ERROR"sv,
    // ROCm: HIP and HSA.
    "HIP error"sv,
    "HSA_STATUS_ERROR"sv,
    "Memory access fault"sv,
    // MPS.
    "command buffer exited with error status"sv,
    "kIOGPUCommandBufferCallbackError"sv,
};

/// A device's library has no kernel for the dtype. PyTorch may wrap these in a `library_error`.
inline constexpr std::array missing_on_device = {
    // XPU.
    "Required aspect fp"sv,
    "is not supported in oneDNN"sv,
    // NPU.
    "should be in dtype support list"sv,
    // ROCm.
    "HIPBLAS_STATUS_NOT_SUPPORTED"sv,
    "rocblas_status_not_implemented"sv,
    "miopenStatusNotImplemented"sv,
    "miopenStatusUnsupportedOp"sv,
    // MPS.
    "framework doesn't support"sv,
    "does not have support for that dtype"sv,
};

/// A device's library checked the arguments before it launched anything. On NPU, that is how most
/// operators validate.
inline constexpr std::array rejected_by_library = {
    "EZ1001"sv,
    "error code is 161002"sv,
    "miopenStatusBadParm"sv,
};

/// Any other error from a device's runtime or libraries.
inline constexpr std::array library_error = {
    // CUDA. A ROCm build reports hipBLAS's statuses as a "CUDA error" too.
    "CUDA error"sv,
    "CUDA driver error"sv,
    "cuDNN error"sv,
    "cuFFT error"sv,
    "cusolver error"sv,
    // XPU.
    "backend failed with error"sv,
    "UR_RESULT_ERROR"sv,
    "ZE_RESULT_ERROR"sv,
    "UR error"sv,
    // NPU.
    "NPU function error"sv,
    "NPU error"sv,
    "call acl api failed"sv,
    "EZ9999"sv,
    // ROCm.
    "HIPBLAS_STATUS_"sv,
    "rocblas_status_"sv,
    "rocBLAS error"sv,
    "miopenStatus"sv,
    "MIOpen error"sv,
};

/// PyTorch itself lacks the dtype or the derivative.
inline constexpr std::array missing = {
    "not implemented"sv,           "not yet implemented"sv,
    "not currently implemented"sv, "support automatic differentiation"sv,
    "nsupported dtype"sv,          "nsupported scalar type"sv,
};

struct Rule {
  std::span<const std::string_view> phrases;
  AssayStatus status;
};

/// A message often holds several phrases, and the first rule that has one of them decides.
inline constexpr std::array rules = {
    Rule{breakdown, ASSAY_FAILED},
    Rule{missing_on_device, ASSAY_UNSUPPORTED},
    Rule{rejected_by_library, ASSAY_INVALID_ARGUMENT},
    Rule{library_error, ASSAY_FAILED},
    Rule{missing, ASSAY_UNSUPPORTED},
};

}  // namespace wording

/// The status that an error's `message` implies. One with no known phrase is an argument check's.
inline AssayStatus status_by_wording(std::string_view message) {
  const auto mentioned = [&](std::string_view phrase) {
    return message.find(phrase) != std::string_view::npos;
  };
  for (const wording::Rule& rule : wording::rules) {
    if (std::ranges::any_of(rule.phrases, mentioned)) {
      return rule.status;
    }
  }
  return ASSAY_INVALID_ARGUMENT;
}

}  // namespace assay::pytorch
