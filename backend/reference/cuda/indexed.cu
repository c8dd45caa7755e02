// The kernels that follow indices, and the products that cuBLAS does not take.
#include "assay/reference/cuda/access.h"
#include "assay/reference/cuda/indexer.h"
#include "assay/reference/cuda/launching_driver.h"
#include "assay/reference/kernels/combine.h"
#include "assay/reference/kernels/matrix.h"

namespace assay::reference::cuda {
namespace {

/// Finds the two elements that gather and scatter pair up.
struct IndexedWalk {
  IndexedWalk(const Walk& walk, std::int64_t bytes) : indexer(walk), step(bytes) {}

  ASSAY_HOST_DEVICE void locate(std::int64_t position, std::byte* (&addresses)[3]) const {
    indexer.locate(position, addresses);
    addresses[1] += load<std::int64_t>(addresses[2]) * step;
  }

  Indexer<3> indexer;
  std::int64_t step;
};

/// Moves an element in one access, or two threads with one index could each leave a part of theirs.
template <class Bits, int To>
struct MoveBody : IndexedWalk {
  ASSAY_HOST_DEVICE void operator()(std::int64_t position) const {
    std::byte* addresses[3];
    locate(position, addresses);
    aligned<Bits>(addresses[To]) = aligned<Bits>(addresses[1 - To]);
  }
};

template <int To>
void launch_moves(const Walk& walk, std::int64_t step) {
  visit_size(element_size(walk.dtypes[0]),
             [&](auto zero) { launch(walk.numel, MoveBody<decltype(zero), To>{{walk, step}}); });
}

template <class T>
ASSAY_DEVICE void combine_by_swapping(Combine how, T* target, T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  auto seen = reinterpret<Bits>(*target);
  Bits assumed = 0;
  do {
    assumed = seen;
    const auto next = reinterpret<Bits>(combined(how, reinterpret<T>(assumed), value));
    // Writing nothing where nothing changes keeps a tensor of zeros from contending for one place.
    if (next != assumed) {
      seen = compare_and_swap(reinterpret_cast<Bits*>(target), assumed, next);
    }
  } while (seen != assumed);
}

/// From this magnitude on, a float's last place is 2^-124 or more. Then rounding drops a subnormal
/// that it is added to, and no sum is subnormal, so it does no harm that `atomic_add` flushes them.
constexpr float unharmed_by_flushing = 0x1p-101F;

template <class T>
ASSAY_DEVICE void combine_atomically(Combine how, T* target, T value) {
  if constexpr (ComplexElement<T>) {
    combine_atomically(Combine::add, &target->real, value.real);
    combine_atomically(Combine::add, &target->imag, value.imag);
  } else if (how == Combine::add &&
             (!std::is_same_v<T, float> || std::abs(value) >= unharmed_by_flushing)) {
    atomic_add(target, value);
  } else {
    combine_by_swapping(how, target, value);
  }
}

template <class T>
struct CombineBody : IndexedWalk {
  ASSAY_DEVICE void operator()(std::int64_t position) const {
    std::byte* addresses[3];
    locate(position, addresses);
    combine_atomically(how, reinterpret_cast<T*>(addresses[1]), load<T>(addresses[0]));
  }

  Combine how;
};

template <class T>
struct ProductBody {
  ASSAY_HOST_DEVICE void operator()(std::int64_t position) const {
    const std::int64_t row = position / product.columns;
    product.compute_element<T>(row / product.rows, row % product.rows, position % product.columns);
  }

  MatrixProduct product;
};

}  // namespace

void LaunchingDriver::gather(const Walk& walk, std::int64_t step) { launch_moves<0>(walk, step); }

void LaunchingDriver::scatter(const Walk& walk, std::int64_t step, Combine how) {
  if (how == Combine::replace) {
    launch_moves<1>(walk, step);
    return;
  }
  visit_compute_dtype(walk.dtypes[0], [&](auto zero) {
    launch(walk.numel, CombineBody<decltype(zero)>{{walk, step}, how});
  });
}

void LaunchingDriver::multiply(const MatrixProduct& product) {
  visit_compute_dtype(product.dtype, [&](auto zero) {
    launch(product.batches * product.rows * product.columns, ProductBody<decltype(zero)>{product});
  });
}

}  // namespace assay::reference::cuda
