// What the definition of a family, ops/<family>.h, builds on. docs/reference.md shows how to add
// one.
#pragma once

#include "assay/reference/autograd/adjoints.h"
#include "assay/reference/autograd/tape.h"
#include "assay/reference/core/geometry.h"
#include "assay/reference/kernels/copy.h"
#include "assay/reference/kernels/map.h"
#include "assay/reference/operators.h"

namespace assay::reference::ops {

/// A family defines `run(Output&, arguments...)` for each signature, or `Tensor run(arguments...)`
/// if it makes views, and `derive(Tape&, arguments...)` unless it is composite.
struct Family : Functor {
  static constexpr bool is_composite = false;
  /// The functors that it maps and folds with, which is how they get compiled for CUDA.
  using Functors = FunctorList<>;
  using Folds = FunctorList<>;
};

/// A family that is its own functor. One that has checks to make, or chooses among several
/// functors, also defines `express`.
template <class Self>
struct Pointwise : Family {
  using Functors = FunctorList<Self>;

  template <class F, class... Operands>
  static Expression with(const Operands&... operands) {
    static_assert(Self::Functors::template contains<F>, "the family must list its functors");
    static_assert(sizeof...(Operands) == arity_of<F>);
    return {&kernel_of<F>(), {Operand(operands)...}};
  }

  template <class... Operands>
  static Expression express(const Operands&... operands) {
    return with<Self>(operands...);
  }

  template <class... Arguments>
  static void run(Output& output, const Arguments&... arguments) {
    evaluate(output, Self::express(arguments...));
  }

 private:
  friend Self;
  Pointwise() = default;
};

}  // namespace assay::reference::ops
