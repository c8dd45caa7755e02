#include "assay/reference/kernels/output.h"

#include "assay/reference/core/geometry.h"
#include "assay/reference/kernels/copy.h"

namespace assay::reference {

const Tensor& Output::prepare(IntList sizes, IntList strides, Dtype dtype, Device device,
                              Casting casting) {
  if (target_ != nullptr) {
    check_target(sizes, dtype, device, casting);
    if (!shared_ && target_->dtype() == dtype) {
      return fit_target(sizes, strides);
    }
  }
  return made_ = empty_strided(sizes, strides, dtype, device);
}

const Tensor& Output::prepare_contiguous(IntList sizes, Dtype dtype, Device device) {
  return prepare(sizes, strides_in(MemoryFormat::contiguous, sizes), dtype, device);
}

const Tensor& Output::claim(IntList sizes, IntList strides, Dtype dtype, Device device,
                            Casting casting) {
  if (target_ == nullptr || (shared_ && !same(target_->sizes(), sizes))) {
    return prepare(sizes, strides, dtype, device, casting);
  }
  check_target(sizes, dtype, device, casting);
  return fit_target(sizes, strides);
}

void Output::deliver(Tensor result, Casting casting) {
  if (target_ != nullptr) {
    check_target(result.sizes(), result.dtype(), result.device(), casting);
  }
  made_ = std::move(result);
}

void Output::check_target(IntList sizes, Dtype dtype, Device device, Casting casting) const {
  const Tensor& target = *target_;
  const char* role = resizable_ ? "out" : "self";
  if (target.device() != device) {
    refuse("the result is on {}, but {} is on {}", name(device), role, name(target.device()));
  }
  if (casting == Casting::exact ? target.dtype() != dtype : !can_cast(dtype, target.dtype())) {
    refuse("a result of {} cannot be stored in {} of {}", name(dtype), role, name(target.dtype()));
  }
  if (same(target.sizes(), sizes)) {
    check_writable(target);
  } else if (!resizable_) {
    refuse("a result of shape {} does not fit self of shape {}", text(sizes), text(target.sizes()));
  }
}

const Tensor& Output::fit_target(IntList sizes, IntList strides) const {
  if (!same(target_->sizes(), sizes)) {
    resize(*target_, sizes, strides);
  }
  return *target_;
}

void Output::copy_to_target() { copy_elements(fit_target(made_.sizes(), made_.strides()), made_); }

}  // namespace assay::reference
