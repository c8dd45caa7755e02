#include "assay/conformance/model/program.h"

#include <algorithm>

#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/precision.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// The call with each tensor of inexact data replaced by the whole storage that it lies in.
Call storages_of(Call call) {
  const std::vector slots = call.tensors();
  for (const int input : differentiable_inputs(call)) {
    Geometry& geometry = slots[input].spec->geometry;
    geometry = Geometry::contiguous({std::max<std::int64_t>(geometry.extent(), 1)});
  }
  return call;
}

/// PyTorch's autograd cannot follow a write to one of a list of views, or to their base.
bool returns_views(const Schema& schema) {
  return schema.form == Form::view && schema.results.front().type.list;
}

}  // namespace

Program::Program(const Call& call, std::uint64_t seed, bool with_call, const BackendInfo& backend)
    : call_(call),
      backend_(backend),
      random_(seed),
      storages_(storages_of(call)),
      memory_(storages_),
      differentiates_(backend.has(ASSAY_CAN_AUTOGRAD) &&
                      (!returns_views(*call.schema) || seed % 2 == 0)),
      // What a write does to a result that may or may not be a view is not known.
      writes_(!opinfo_of(*call.schema).may_alias &&
              !(returns_views(*call.schema) && differentiates_)) {
  std::vector<int> results = set_up();
  int differentiated = results.back();
  if (with_call) {
    results = add_step(call, results);
    const Expected& expected = steps_.back().expected;
    cancelling_ = expected.cancelling ? expected.cancelling() : 0;
    // The last of a tuple is often a saved statistic, which has no gradient.
    differentiated = results[expected.results.back().differentiable ? results.size() - 1 : 0];
  }
  const bool differentiable =
      !steps_.back().expected.stepwise && !opinfo_of(*call.schema).addresses_storage;
  const int first_made = static_cast<int>(memory_.slots().size());
  for (std::int64_t count = random_.between(1, 5); count > 0; --count) {
    add_random_step(random_.coin()
                        ? random_.among(results)
                        : static_cast<int>(random_.between(first_made, aliases_.size() - 1)));
  }
  if (differentiable) {
    plan_backward({differentiated, first_made});
  }
}

std::vector<int> Program::add_step(Call call, std::vector<int> arguments) {
  const auto loosen = [&, schema = call.schema](std::vector<Operand>& operands) {
    allow_declared_precision(operands, *schema, backend_);
  };
  return steps_.emplace_back(aliases_.step(std::move(call), std::move(arguments), loosen)).results;
}

/// Returns the operands.
std::vector<int> Program::set_up() {
  std::vector<Operand> laid = operands_of(memory_);
  const std::vector<int> inputs = differentiable_inputs(call_);
  specified_if(!inputs.empty());
  if (differentiates_) {
    leaves_ = inputs;
  }
  for (const int leaf : leaves_) {
    differences_.watch(laid[leaf]);
  }
  std::vector<int> operands;
  operands.reserve(laid.size());
  for (const Operand& tensor : laid) {
    operands.push_back(aliases_.add(tensor));
  }
  for (const int input : inputs) {
    const auto& [sizes, strides, offset] = call_.tensors()[input].spec->geometry;
    const std::vector<int> clone = add_step(call_of("clone"), {input});
    operands[input] =
        add_step(call_of("as_strided", {sizes, strides, Scalar(offset)}), clone).front();
    if (call_.schema->form == Form::inplace && opinfo_of(*call_.schema).detaches) {
      // A view cannot be detached in place.
      operands[input] = add_step(call_of("clone"), {operands[input]}).front();
    }
  }
  return operands;
}

void Program::add_random_step(int alias) {
  enum Kind : std::uint8_t { scale, shift, transpose, narrow, flatten };
  const Operand tensor = aliases_.operand(alias);
  if (alias < std::ssize(memory_.slots()) || !is_floating(tensor.dtype)) {
    return;
  }
  const std::int64_t kind = random_.below(tensor.rank() == 0 ? 2 : 5);
  const std::int64_t axis = random_.below(std::max<std::int64_t>(tensor.rank(), 1));
  if (kind <= shift && writes_ && !tensor.geometry.may_overlap_itself()) {
    add_step(kind == scale ? call_of("mul_.Scalar", {Scalar(-2L)})
                           : call_of("add_.Scalar", {Scalar(1L)}),
             {alias});
    cancelling_ *= kind == scale ? 2 : 1;
    wrote_ = true;
  } else if (kind == transpose) {
    add_step(call_of("transpose.int", {Scalar(axis), Scalar(-1L)}), {alias});
  } else if (kind == narrow) {
    const std::int64_t start = tensor.sizes[axis] / 2;
    add_step(call_of("narrow", {Scalar(axis), Scalar(start), Scalar(tensor.sizes[axis] - start)}),
             {alias});
  } else if (kind == flatten && aliases_.has_geometry(alias)) {
    add_step(call_of("reshape", {Shape{tensor.count()}}), {alias});
  }
}

void Program::plan_backward(const std::vector<int>& candidates) {
  if (leaves_.empty() || (may_refuse_backward() && !backend_.has(ASSAY_CAN_VERSIONS))) {
    return;
  }
  Real epsilon = backend_.has(ASSAY_REDUCED_MATMUL) && opinfo_of(*call_.schema).matrix_product
                     ? tf32_epsilon
                     : 0;
  for (int alias = 0; alias < aliases_.size(); ++alias) {
    const Operand tensor = aliases_.operand(alias);
    if (!is_well_conditioned(tensor)) {
      return;
    }
    epsilon = std::max(epsilon, limits(tensor.dtype).epsilon);
  }
  Arrays arrays;
  for (const int alias : candidates) {
    if (const Operand output = aliases_.operand(alias); !is_exact(output.dtype)) {
      arrays.push_back(output);
      outputs_.push_back(alias);
    }
  }
  cotangents_.emplace(arrays, call_.seed, backend_.takes_any_layout());
  differences_.set_function(arrays, cotangents_->arrays(), epsilon, cancelling_);
}

}  // namespace assay::conformance
