#include "assay/conformance/model/program.h"

#include <algorithm>

#include "assay/conformance/model/differentiable.h"
#include "assay/opinfo/registry/helper_calls.h"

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
      seed_(seed),
      with_call_(with_call),
      random_(seed),
      storages_(storages_of(call)),
      memory_(storages_),
      differentiates_(backend.has(ASSAY_CAN_AUTOGRAD) &&
                      (!returns_views(*call.schema) || seed % 2 == 0)),
      // What a write does to a result that may or may not be a view is not known.
      writes_(!opinfo_of(*call.schema).may_alias &&
              !(returns_views(*call.schema) && differentiates_)),
      derivatives_(Tape::Order::first, working_epsilon(call, meta_of(call), backend)),
      laid_(operands_of(memory_)) {
  const std::vector<int> inputs = differentiable_inputs(call_);
  specified_if(!inputs.empty());
  if (differentiates_) {
    leaves_ = inputs;
  }
  for (const int leaf : leaves_) {
    derivatives_.watch(laid_[leaf]);
  }
  plan({});
}

Arrays Program::gradients() {
  Arrays outputs(outputs_.size());
  std::ranges::transform(outputs_, outputs.begin(),
                         [&](int alias) -> Array { return aliases_.operand(alias); });
  return derivatives_.gradients(outputs, cotangents_->arrays());
}

void Program::plan(std::span<const Array> choices) {
  random_ = Random(seed_);
  aliases_ = {};
  steps_.clear();
  outputs_.clear();
  wrote_ = false;
  std::vector<int> results = set_up();
  int differentiated = results.back();
  if (with_call_) {
    results = add_step(call_, results, choices);
    // The last of a tuple is often a saved statistic, which has no gradient.
    differentiated =
        results[steps_.back().meta.results.back().differentiable ? results.size() - 1 : 0];
  }
  const bool differentiable =
      !steps_.back().meta.stepwise && !opinfo_of(*call_.schema).addresses_storage;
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

std::vector<int> Program::add_step(Call call, std::vector<int> arguments,
                                   std::span<const Array> choices) {
  return steps_
      .emplace_back(aliases_.step(std::move(call), std::move(arguments), backend_, choices))
      .results;
}

/// Returns the operands.
std::vector<int> Program::set_up() {
  std::vector<int> operands;
  operands.reserve(laid_.size());
  for (const Operand& tensor : laid_) {
    operands.push_back(aliases_.add(tensor));
  }
  for (const int input : differentiable_inputs(call_)) {
    const std::vector<int> clone = add_step(clone_call(), {input});
    operands[input] = add_step(view_call(call_.tensors()[input].spec->geometry), clone).front();
    if (call_.schema->form == Form::inplace && opinfo_of(*call_.schema).detaches) {
      // A view cannot be detached in place.
      operands[input] = add_step(clone_call(), {operands[input]}).front();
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
    add_step(kind == scale ? multiply_call(-2) : add_call(1), {alias});
    wrote_ = true;
  } else if (kind == transpose) {
    add_step(transpose_call(axis, -1), {alias});
  } else if (kind == narrow) {
    const std::int64_t start = tensor.sizes[axis] / 2;
    add_step(narrow_call(axis, start, tensor.sizes[axis] - start), {alias});
  } else if (kind == flatten && aliases_.has_geometry(alias)) {
    add_step(reshape_call({tensor.count()}), {alias});
  }
}

void Program::plan_backward(const std::vector<int>& candidates) {
  if (leaves_.empty() || (may_refuse_backward() && !backend_.has(ASSAY_CAN_VERSIONS))) {
    return;
  }
  for (int alias = 0; alias < aliases_.size(); ++alias) {
    if (!is_well_conditioned(aliases_.operand(alias))) {
      return;
    }
  }
  std::vector<Result> differentiated;
  for (const int alias : candidates) {
    if (const Operand output = aliases_.operand(alias); !is_exact(output.dtype)) {
      differentiated.push_back(like(output));
      outputs_.push_back(alias);
    }
  }
  cotangents_.emplace(differentiated, call_.seed, backend_.takes_any_layout());
}

}  // namespace assay::conformance
