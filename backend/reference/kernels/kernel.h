// A functor is the arithmetic of one element. A Kernel is that functor compiled for each device.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "assay/reference/core/driver.h"
#include "assay/reference/core/promotion.h"
#include "assay/reference/kernels/math.h"

namespace assay::reference {

/// The defaults of a functor. Its `operator()` is a host-and-device template that takes one to
/// five values of the compute type and returns that type or bool.
struct Functor {
  static constexpr DtypeSet dtypes = all_dtypes;
  /// Whether bools and integers are first converted to the default float dtype.
  static constexpr bool promotes_integers = false;
  /// For a functor of one operand: whether the result is the real part of a complex value.
  static constexpr bool gives_real = false;
  /// Whether `out` may have another dtype than the result.
  static constexpr bool casts_to_out = true;
  /// How many leading and trailing operands take no part in type promotion.
  static constexpr int conditions = 0;
  static constexpr int coefficients = 0;
};

template <class... Functors>
struct FunctorList {
  template <class F>
  static constexpr bool contains = (std::is_same_v<F, Functors> || ...);
};

inline constexpr int max_arity = 5;

template <class F>
inline constexpr int arity_of = std::is_invocable_v<F, float>                        ? 1
                                : std::is_invocable_v<F, float, float>               ? 2
                                : std::is_invocable_v<F, float, float, float>        ? 3
                                : std::is_invocable_v<F, float, float, float, float> ? 4
                                                                                     : 5;

/// Whether the functor is ever called with this compute type.
template <class F, class T>
inline constexpr bool computes_in =
    F::dtypes.contains(dtype_of<T>) && !(F::promotes_integers && std::is_integral_v<T>);

/// Calls the functor with as many of the values as it takes.
template <class F, class T>
ASSAY_HOST_DEVICE auto apply(T a, [[maybe_unused]] T b, [[maybe_unused]] T c, [[maybe_unused]] T d,
                             [[maybe_unused]] T e) {
  if constexpr (arity_of<F> == 1) {
    return F()(a);
  } else if constexpr (arity_of<F> == 2) {
    return F()(a, b);
  } else if constexpr (arity_of<F> == 3) {
    return F()(a, b, c);
  } else if constexpr (arity_of<F> == 4) {
    return F()(a, b, c, d);
  } else {
    return F()(a, b, c, d, e);
  }
}

template <class F, class T>
using ResultOf = decltype(apply<F>(T{}, T{}, T{}, T{}, T{}));

/// A functor over contiguous host arrays. `out` may be one of the inputs.
using HostLoop = void (*)(void* out, const void* const* inputs, std::int64_t count);

namespace cuda {
struct FoldPass;
struct MapPass;
}  // namespace cuda

/// Filled in when the CUDA device starts, so that programs without it need not link to it.
struct CudaLaunchers {
  void (*map)(const cuda::MapPass&);
  void (*fold)(const cuda::FoldPass&);
  void (*each)(Dtype, std::int64_t count, const void* body);
};

template <class F>
inline constinit CudaLaunchers cuda_launchers = {};

struct Kernel {
  int arity;
  int conditions;
  int coefficients;
  bool returns_bool;
  bool promotes_integers;
  bool gives_real;
  bool casts_to_out;
  DtypeSet dtypes;
  /// By instruction set and dtype; null for a dtype in which the functor does not compute.
  std::array<std::array<HostLoop, dtype_table.size()>, 2> host_loops;
  const CudaLaunchers* cuda;
};

/// Defined in cpu/loops.h, which nvcc need not see.
template <class F>
const Kernel& kernel_of();

/// A kernel with the dtypes of one call. Inputs are converted to `common`, then to `compute`;
/// the functor's value is converted to `result`, then to the dtype of the output.
struct Program {
  const Kernel* kernel;
  Dtype common;
  Dtype compute;
  Dtype result;
  bool is_constant[max_arity];
  AnyElement constants[max_arity];  ///< Numbers and 0-dim host tensors, already in `compute`.
};

}  // namespace assay::reference
