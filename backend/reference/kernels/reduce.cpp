#include "assay/reference/kernels/reduce.h"

#include <bit>

#include "assay/reference/core/geometry.h"
#include "assay/reference/cpu/block.h"
#include "assay/reference/cpu/lanes.h"

namespace assay::reference {
namespace {

constexpr int max_reduced_rank = 64;

[[gnu::noinline]] void reduce_strided(const Tensor& out, const Program& program,
                                      const Tensor& input, ReducedDims dims) {
  Dims kept_sizes(input.sizes());
  Dims reduced_sizes(input.sizes());
  Dims out_strides(input.rank(), 0);
  const bool keepdim = out.rank() == input.rank();
  for (int d = 0, out_dim = 0; d < input.rank(); ++d) {
    if (dims.contains(d)) {
      kept_sizes[d] = 1;
      out_dim += keepdim ? 1 : 0;
    } else {
      reduced_sizes[d] = 1;
      out_strides[d] = out.stride(out_dim++);
    }
  }
  const Strided target(out, kept_sizes, out_strides);
  driver(input.device())
      .reduce({program, Walk(kept_sizes, {target, input}), Walk(reduced_sizes, {input})});
}

}  // namespace

ReducedDims::ReducedDims(const Tensor& input, std::optional<IntList> dims) {
  if (input.rank() > max_reduced_rank) {
    refuse("at most {} dimensions can be reduced, not {}", max_reduced_rank, input.rank());
  }
  if (!dims || dims->empty()) {
    return;
  }
  mask_ = 0;
  for (const std::int64_t given : *dims) {
    const int dim = wrap_dim(given, input.rank());
    if (contains(dim)) {
      refuse("dimension {} appears twice in {}", dim, text(*dims));
    }
    mask_ |= std::uint64_t{1} << dim;
  }
  if (dims->length() >= input.rank()) {
    mask_ = ~std::uint64_t{0};
  }
}

Dims ReducedDims::apply(IntList sizes, bool keepdim) const {
  const int remaining = all() ? 0 : sizes.length() - std::popcount(mask_);
  Dims result(keepdim ? sizes.length() : remaining);
  for (int d = 0, next = 0; next < std::ssize(result); ++d) {
    if (!contains(d)) {
      result[next++] = sizes[d];
    } else if (keepdim) {
      result[next++] = 1;
    }
  }
  return result;
}

std::int64_t ReducedDims::count(IntList sizes) const {
  std::int64_t product = 1;
  for (int d = 0; d < sizes.length(); ++d) {
    product *= contains(d) ? sizes[d] : 1;
  }
  return product;
}

void reduce(Output& output, const Fold& fold, const Tensor& input, ReducedDims dims, bool keepdim,
            Dtype dtype) {
  if (!fold.kernel->dtypes.contains(fold.common)) {
    refuse("not defined for {}", name(fold.common));
  }
  const Tensor& out = output.prepare(dims.apply(input.sizes(), keepdim), dtype, input.device());
  Program program = {fold.kernel, fold.common, compute_dtype(fold.common), dtype};
  fold.identity.write(&program.constants[0], program.compute);

  const bool one_block = dims.all() && input.numel() <= cpu::Block::length &&
                         input.kind() == TensorKind{program.compute, Device::cpu} &&
                         fold.common == program.compute && dtype == program.compute;
  if (one_block) {
    cpu::Lanes lanes(program);
    lanes.add(input.data(), input.numel());
    lanes.total(out.data());
  } else if (out.numel() != 0) {
    reduce_strided(out, program, input, dims);
  }
}

}  // namespace assay::reference
