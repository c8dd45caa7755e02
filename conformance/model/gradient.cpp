#include "assay/conformance/model/gradient.h"

#include <algorithm>

#include "assay/api/schema_parser.h"
#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/precision.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// A call that is never made, but whose tensors can be laid into a backend.
Call list_like(const std::vector<Result>& like, std::uint32_t seed, Layout layout, bool written,
               bool varied) {
  std::vector<TensorSpec> members;
  for (const Result& tensor : like) {
    const bool fitting = suits(layout, tensor.sizes, written);
    members.push_back({tensor.dtype,
                       lay_out(fitting ? layout : Layout::contiguous, tensor.sizes, seed),
                       {.varied = varied}});
  }
  static const Schema carrier = parse_schema("cotangents(Tensor[] tensors) -> ()");
  Call call = Call::with_defaults(carrier);
  call.arguments.front() = std::move(members);
  call.seed = ~seed;
  return call;
}

/// Backward formulas skip the inputs that need no gradient, so some seeds pick a single one.
std::vector<int> chosen_inputs(const Call& call, const Meta& meta) {
  const std::vector<int> inputs = differentiable_inputs(call);
  specified_if(meta.is_valid() && !inputs.empty());
  constexpr std::uint32_t step = seed_step_of_subsets;
  return call.seed % step == step - 1 ? std::vector{inputs[call.seed / step % inputs.size()]}
                                      : inputs;
}

std::vector<Result> differentiated_results(const Meta& meta) {
  std::vector<Result> results;
  std::ranges::copy_if(meta.results, std::back_inserter(results), &Result::carries_gradient);
  return results;
}

std::vector<Result> like_inputs(const Memory& memory, const std::vector<int>& inputs) {
  std::vector<Result> tensors;
  tensors.reserve(inputs.size());
  for (const int input : inputs) {
    const TensorSpec& spec = *memory.slots()[input].spec;
    tensors.push_back({spec.dtype, spec.geometry.sizes});
  }
  return tensors;
}

}  // namespace

Layout cotangent_layout(std::uint32_t seed) {
  using enum Layout;
  constexpr std::array layouts = {contiguous, transposed,    stepped, expanded, contiguous, shifted,
                                  permuted,   channels_last, padded,  stepped,  expanded};
  return layouts[seed % layouts.size()];
}

Cotangents::Cotangents(const std::vector<Result>& like, std::uint32_t seed, bool any_layout,
                       bool written, bool varied)
    : list_(list_like(like, seed, any_layout ? cotangent_layout(seed) : Layout::contiguous, written,
                      varied)),
      memory_(list_) {}

Arrays Cotangents::arrays() const {
  const std::vector<Operand> operands = operands_of(memory_);
  return {operands.begin(), operands.end()};
}

double working_epsilon(const Call& call, const Meta& meta, const BackendInfo& backend) {
  double epsilon = format_of(meta.common_dtype.value_or(Dtype::float64)).epsilon;
  if (backend.has(ASSAY_REDUCED_MATMUL) && opinfo_of(*call.schema).matrix_product) {
    epsilon = std::max(epsilon, tf32_epsilon);
  }
  if (backend.has(ASSAY_TRANSFORMED_CONVOLUTION) && opinfo_of(*call.schema).convolves) {
    epsilon = std::max(epsilon, transform_epsilon(meta.dtype()));
  }
  for (const auto& slot : call.tensors()) {
    epsilon = std::max(epsilon, format_of(slot.spec->dtype).epsilon);
  }
  for (const Result& result : meta.results) {
    epsilon = std::max(epsilon, format_of(result.dtype).epsilon);
  }
  return epsilon;
}

GradientModel::GradientModel(const Call& call, Tape::Order order, const BackendInfo& backend)
    : memory_(call),
      meta_(meta_of(call)),
      inputs_(chosen_inputs(call, meta_)),
      derivatives_(order, working_epsilon(call, meta_, backend), &opinfo_of(*call.schema)),
      cotangents_(differentiated_results(meta_), call.seed, backend.takes_any_layout()),
      directions_(like_inputs(memory_, inputs_), call.seed * 7 + 11, backend.takes_any_layout()) {}

Expected GradientModel::eval(std::span<const Array> choices) {
  std::vector<Operand> operands = operands_of(memory_);
  for (const int input : inputs_) {
    derivatives_.watch(operands[input]);
  }
  return Oracle(memory_.call(), std::move(operands)).eval(choices);
}

Arrays GradientModel::gradients(const Expected& expected) {
  Arrays outputs;
  for (std::size_t i = 0; i < meta_.results.size(); ++i) {
    if (const Result& result = meta_.results[i]; result.carries_gradient()) {
      // Each element is computed once, since that puts it on the tape.
      const Array values = expected.results[i].tabulated().reshaped(result.sizes);
      well_conditioned_ = well_conditioned_ && conformance::is_well_conditioned(values);
      outputs.push_back(meta_.stepwise ? constant_array(result.sizes, exactly(result.dtype, 0))
                                       : values);
    }
  }
  return derivatives_.gradients(outputs, cotangents_.arrays());
}

std::vector<std::vector<int>> GradientModel::subsets() const {
  constexpr std::size_t most_inputs = 4;
  const Call& call = memory_.call();
  std::vector<std::vector<int>> found;
  // Another call need not make the same choices, and the members of a list are all treated alike.
  if (call.seed % seed_step_of_subsets != 0 || inputs_.size() > most_inputs || !well_conditioned_ ||
      meta_.follows_choices || opinfo_of(*call.schema).maps_lists) {
    return found;
  }
  for (unsigned members = 1; members + 1 < 1U << inputs_.size(); ++members) {
    std::vector<int>& subset = found.emplace_back();
    for (int place = 0; place < std::ssize(inputs_); ++place) {
      if ((members >> place & 1) != 0) {
        subset.push_back(place);
      }
    }
  }
  return found;
}

}  // namespace assay::conformance
