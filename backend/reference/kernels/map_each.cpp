#include "assay/reference/kernels/map_each.h"

#include "assay/reference/cpu/block.h"
#include "assay/reference/kernels/walk.h"

namespace assay::reference {
namespace {

/// Takes the members that are not small host arrays. Contiguous ones differ only in their address
/// and length, so they share one walk.
class MemberMapper {
 public:
  MemberMapper(Expression& expression, Program& program)
      : expression_(expression), program_(program) {
    program_.is_constant[0] = false;
  }

  [[gnu::noinline]] void map(const Tensor& member, Tensor* result) {
    if (!shares_walk(member)) {
      map_alone(member, result);
      return;
    }
    if (result != nullptr) {
      *result = empty(member.sizes(), member.dtype(), member.device());
    }
    Walk& walk = walk_ ? *walk_ : plan_walk(member);
    walk.numel = walk.dims[0].size = member.numel();
    walk.data[0] = (result != nullptr ? *result : member).data();
    walk.data[1] = member.data();
    driver(member.device()).map(program_, walk);
    if (result == nullptr) {
      member.bump_version();
    }
  }

 private:
  bool shares_walk(const Tensor& member) const {
    for (int i = 1; i < program_.kernel->arity; ++i) {
      const Tensor* shared = program_.is_constant[i] ? nullptr : expression_.operands[i].tensor();
      if (shared && (shared->device() != member.device() || shared->shares_storage(member))) {
        return false;
      }
    }
    return member.is_contiguous() && member.numel() != 0 && member.dtype() == program_.result;
  }

  Walk& plan_walk(const Tensor& member) {
    const std::int64_t size[] = {2};
    const std::int64_t stride[] = {1};
    const Strided flat(member, {size, 1}, {stride, 1});
    std::array<Strided, Walk::max_operands> operands = {flat, flat};
    for (int i = 1; i < program_.kernel->arity; ++i) {
      if (!program_.is_constant[i]) {
        operands[i + 1] = *expression_.operands[i].tensor();
      }
    }
    return walk_.emplace(flat.sizes, std::span<const Strided>(operands));
  }

  void map_alone(const Tensor& member, Tensor* result) {
    expression_.operands[0] = member;
    Output output = result != nullptr ? Output() : Output::in_place(member);
    execute(output, expression_, program_);
    if (result != nullptr) {
      *result = output.take();
    } else {
      output.finish();
    }
  }

  Expression& expression_;
  Program& program_;
  std::optional<Walk> walk_;
};

}  // namespace

std::size_t map_each(Expression expression, TensorList members, std::span<Tensor> results) {
  Program program = compile(expression);
  const Dtype dtype = members[0].dtype();
  const bool zero_dim = members[0].rank() == 0;

  bool flat = dtype == program.compute && dtype == program.result;
  const Storage* shared = nullptr;
  cpu::Block constants[max_arity];
  const void* inputs[max_arity] = {};
  for (int i = 1; i < program.kernel->arity; ++i) {
    flat = flat && program.is_constant[i];
    inputs[i] = constants[i].fill(program.constants[i], program.compute, cpu::Block::length);
    if (const Tensor* tensor = expression.operands[i].tensor()) {
      shared = &tensor->storage();
    }
  }
  const HostLoop loop = cpu::loop_for(*program.kernel, program.compute);
  const TensorKind flat_kind = {dtype, Device::cpu};
  const std::int64_t flat_limit = flat ? cpu::Block::length : -1;

  MemberMapper others(expression, program);
  Tensor* result = results.empty() ? nullptr : results.data();
  const Tensor* member = members.data();
  const Tensor* const end = member + members.size();
  while (member != end && member->dtype() == dtype && (member->rank() == 0) == zero_dim) {
    if (member->kind() != flat_kind || member->numel() > flat_limit) {
      others.map(*member, result);
    } else if (result != nullptr) {
      inputs[0] = member->data();
      *result = empty(member->sizes(), dtype, Device::cpu);
      loop(result->data(), inputs, member->numel());
    } else {
      std::byte* data = member->data();
      inputs[0] = data;
      loop(data, inputs, member->numel());
      member->bump_version();
    }
    // A write to the shared operand's memory makes its converted value stale.
    const bool stale = &member->storage() == shared;
    ++member;
    if (result != nullptr) {
      ++result;
    } else if (stale) {
      break;
    }
  }
  return member - members.data();
}

}  // namespace assay::reference
