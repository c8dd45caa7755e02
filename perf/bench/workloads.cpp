#include "assay/perf/bench/workloads.h"

#include <fmt/format.h>

#include "assay/conformance/case/case.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::perf {
namespace {

using namespace opinfo;

std::string foreach_add(std::int64_t length) {
  const std::vector members(1000, fmt::format("float32:{}", length));
  return fmt::format("_foreach_add_.Tensor/values/0/self={}/other=float32",
                     fmt::join(members, ","));
}

/// So few ones that every partial sum is exact, and a dropped part shows in the check.
std::string sparse_ones() {
  std::string fill = "v1";
  for (int i = 0; i < 30; ++i) {
    fill += "+0";
  }
  return fill;
}

}  // namespace

std::int64_t Workload::bytes() const {
  const Call call = conformance::parse_id(id).call;
  std::int64_t written = 0;
  for (const Result& result : meta_of(call).results) {
    written += result.count() * element_size(result.dtype);
  }
  std::int64_t read = 0;
  for (const auto& [parameter, spec, item] : call.tensors()) {
    if (spec->fill.kind != Values::poison) {
      read += spec->geometry.count() * element_size(spec->dtype);
    }
  }
  // A copy of a part reads only that part.
  return written + (call.schema->family == "narrow_copy" ? written : read);
}

std::vector<Workload> standard_workloads(bool for_accelerator) {
  const std::int64_t side = for_accelerator ? 16384 : 4096;
  const std::string flat = fmt::format("float32:{}", side * side);
  const std::string rows = fmt::format("float32:{}x4096", side * side / 4096);
  const auto square = [&](std::string_view dtype) {
    return fmt::format("{0}:{1}x{1}", dtype, side);
  };
  const auto broadcast_add = [&](std::string_view dtype) {
    return fmt::format("add.Tensor/values/0/self={}/other={}:{}", square(dtype), dtype, side);
  };
  const auto narrow_copy = [&](std::string_view dtype) {
    return fmt::format("narrow_copy/values/0/self={}/dim=1/start={}/length={}", square(dtype),
                       side / 4, side / 2);
  };
  return {
      {"copy", fmt::format("copy_/values/0/self={0}:poison/src={0}", flat)},
      {"add", fmt::format("add.Tensor/values/0/self={0}/other={0}", flat)},
      {"sum", fmt::format("sum/values/0/self={}:{}", flat, sparse_ones())},
      {"sum_dim0", fmt::format("sum.dim_IntList/values/0/self={}:counts/dim=0", square("float32"))},
      {"broadcast_add", broadcast_add("float32")},
      {"broadcast_add_bf16", broadcast_add("bfloat16")},
      {"narrow_copy", narrow_copy("float32")},
      {"narrow_copy_bf16", narrow_copy("bfloat16")},
      {"transposed_copy",
       fmt::format("copy_/values/0/self={0}:poison/src={0}:s1x{1}", square("float32"), side)},
      {"softmax", fmt::format("_softmax/values/0/self={}/dim=1/half_to_float=false", rows)},
      {"layer_norm", fmt::format("native_layer_norm/values/0/input={}/normalized_shape=4096/"
                                 "weight=float32:4096/bias=float32:4096/eps=1e-5",
                                 rows)},
      {"cumsum", fmt::format("cumsum/values/0/self={}:counts/dim=1", rows)},
      {"foreach_add_small", foreach_add(1024)},
      {"foreach_add_large", foreach_add(for_accelerator ? 65536 : 16384)},
      {"exp", fmt::format("exp/values/0/self={}", flat)},
      {"mm", "mm/values/0/self=float32:4096x4096:small/mat2=float32:4096x4096:small"},
  };
}

}  // namespace assay::perf
