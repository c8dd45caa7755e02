#pragma once

#include "assay/reference/dispatch/family.h"
#include "assay/reference/kernels/lines.h"
#include "assay/reference/kernels/reduce.h"
#include "assay/reference/ops/binary/choice.h"

namespace assay::reference::ops {

template <bool Greatest>
using ExtremeOfTwo = std::conditional_t<Greatest, GreaterOfTwo, LesserOfTwo>;

/// Refuses a reduction that has no elements to choose from.
void check_candidates(const Tensor& self, ReducedDims dims);

/// The gradient of an extreme over `dims`, which ties share evenly.
void derive_extreme(Tape& tape, const Tensor& self, IntList dims);

/// amax and amin.
template <bool Greatest>
struct ExtremeValues : Family {
  using Folds = FunctorList<ExtremeOfTwo<Greatest>>;
  static constexpr DtypeSet dtypes = ordered_dtypes;

  static void run(Output& output, const Tensor& self, IntList dims = {}, bool keepdim = false) {
    const ReducedDims reduced(self, dims);
    check_candidates(self, reduced);
    const Scalar worst = is_inexact(self.dtype()) ? Scalar(Greatest ? -HUGE_VAL : HUGE_VAL)
                                                  : Scalar(Greatest ? INT64_MIN : INT64_MAX);
    const Fold fold = {&kernel_of<ExtremeOfTwo<Greatest>>(), worst, self.dtype()};
    reduce(output, fold, self, reduced, keepdim, self.dtype());
  }

  static void derive(Tape& tape, const Tensor& self, IntList dims = {}, bool /*keepdim*/ = false) {
    derive_extreme(tape, self, dims);
  }
};

template <bool Greatest>
struct FindExtreme : Body {
  static constexpr DtypeSet dtypes = ordered_dtypes;

  template <class T>
  ASSAY_HOST_DEVICE void at(std::int64_t line) const {
    const T* first = values.as<T>() + lines.start(line);
    std::int64_t best = 0;
    T extreme = *first;
    // NOLINTNEXTLINE(misc-redundant-expression): stops at a NaN.
    for (std::int64_t i = 1; i < lines.length && extreme == extreme; ++i) {
      const T next = first[i * lines.step];
      if (ExtremeOfTwo<Greatest>()(extreme, next) != extreme) {
        best = i;
        extreme = next;
      }
    }
    places.as<std::int64_t>()[line] = best;
  }

  Elements places;
  Elements values;
  LinesAlong lines;
};

/// argmax and argmin: the place of the first NaN, or else of the first extreme.
template <bool Greatest>
struct ExtremePlaces : Family {
  using Bodies = FunctorList<FindExtreme<Greatest>>;
  static constexpr DtypeSet dtypes = real_dtypes;
  static constexpr bool is_differentiable = false;

  static void run(Output& output, const Tensor& self, std::optional<std::int64_t> dim,
                  bool keepdim) {
    if (!dtypes.contains(self.dtype())) {
      refuse("not defined for {}", name(self.dtype()));
    }
    output.deliver(find(self, dim, keepdim));
  }

  static Tensor find(const Tensor& self, std::optional<std::int64_t> dim, bool keepdim) {
    const ReducedDims reduced(self, dim ? IntList(&*dim, 1) : IntList());
    check_candidates(self, reduced);
    const GradMode off(false);
    const Tensor values = dense(self, compute_dtype(self.dtype()));
    const LinesAlong lines =
        dim ? LinesAlong(self, wrap_dim(*dim, self.rank())) : LinesAlong(view(values, {-1}), 0);
    Tensor places = empty(reduced.apply(self.sizes(), keepdim), Dtype::int64, self.device());
    for_each_position(self.device(), values.dtype(), lines.count,
                      FindExtreme<Greatest>{{}, places, values, lines}, lines.length);
    return places;
  }
};

/// max and min, which by their arguments are amax, a value with its place, or maximum.
template <bool Greatest>
struct Extremes : ExtremeValues<Greatest> {
  using Bodies = FunctorList<FindExtreme<Greatest>>;

  static std::array<Tensor, 2> compose(const Tensor& self, std::int64_t dim, bool keepdim) {
    const Tensor places = ExtremePlaces<Greatest>::find(self, dim, true);
    const Tensor values = gather(self, dim, places);
    const Dims sizes = ReducedDims(self, IntList{dim}).apply(self.sizes(), keepdim);
    return {view(values, sizes), view(places, sizes)};
  }

  static Tensor compose(const Tensor& self, const Tensor& other) {
    return Greatest ? maximum(self, other) : minimum(self, other);
  }
};

/// any and all, which are the extremes of truth values.
template <bool Any>
struct ExtremeTruth : Family {
  using Folds = FunctorList<ExtremeOfTwo<Any>>;
  static constexpr bool is_differentiable = false;

  static void run(Output& output, const Tensor& self, std::int64_t dim, bool keepdim) {
    run(output, self, IntList{dim}, keepdim);
  }

  /// An empty list means no dimension here.
  static void run(Output& output, const Tensor& self, std::optional<IntList> dims = {},
                  bool keepdim = false) {
    const Tensor& model = output.target() != nullptr ? *output.target() : self;
    const Dtype dtype = model.dtype() == Dtype::uint8 ? Dtype::uint8 : Dtype::boolean;
    const ReducedDims reduced(self, dims);
    reduce(output, {&kernel_of<ExtremeOfTwo<Any>>(), !Any, Dtype::boolean}, self,
           dims && dims->empty() ? ReducedDims::none() : reduced, keepdim, dtype);
  }
};

}  // namespace assay::reference::ops
