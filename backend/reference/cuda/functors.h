// Compiles a family's functors for the GPU.
#pragma once

#include "assay/reference/cuda/fold.h"
#include "assay/reference/cuda/lines.h"
#include "assay/reference/cuda/map.h"

namespace assay::reference::cuda {

template <class B, class T>
struct TypedBody {
  ASSAY_DEVICE void operator()(std::int64_t position) const { body.template at<T>(position); }

  B body;
};

template <class B>
void launch_each(Dtype dtype, std::int64_t count, const void* erased) {
  const B& body = *static_cast<const B*>(erased);
  visit_compute_dtype(dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (B::dtypes.contains(dtype_of<T>)) {
      if constexpr (std::is_base_of_v<LineBody, B>) {
        launch_lines<T>(body);
      } else {
        launch(count, TypedBody<B, T>{body});
      }
    }
  });
}

template <class... Mapped, class... Folded, class... Bodies>
void install(FunctorList<Mapped...>, FunctorList<Folded...>, FunctorList<Bodies...>) {
  ((cuda_launchers<Bodies>.each = launch_each<Bodies>), ...);
  ((cuda_launchers<Mapped>.map = launch_map<Mapped>), ...);
  ((cuda_launchers<Folded>.fold = launch_fold<Folded>), ...);
}

template <class Family>
void install() {
  install(typename Family::Functors(), typename Family::Folds(), typename Family::Bodies());
}

}  // namespace assay::reference::cuda
