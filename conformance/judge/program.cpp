// The check `programs`: the case's call amid seeded views and writes, and then a backward pass.
#include <algorithm>

#include "assay/conformance/cases/scope.h"
#include "assay/conformance/judge/aliases.h"
#include "assay/conformance/judge/backward.h"
#include "assay/opinfo/random.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

Call call_of(std::string_view overload, std::initializer_list<Argument> after_self) {
  Call call = Call::with_defaults(*find_schema(overload));
  call.arguments.front() = TensorSpec();
  std::ranges::copy(after_self, call.arguments.begin() + 1);
  return call;
}

/// The call with each tensor of floating data replaced by the whole storage that it lies in.
Call storages_of(Call call) {
  const std::vector slots = call.tensors();
  for (const int input : differentiable_inputs(call)) {
    Geometry& geometry = slots[input].spec->geometry;
    geometry = Geometry::contiguous({std::max<std::int64_t>(geometry.extent(), 1)});
  }
  return call;
}

class Program {
 public:
  Program(Subject& subject, const Call& call, std::uint64_t seed)
      : subject_(subject),
        call_(call),
        random_(seed),
        storages_(storages_of(call)),
        memory_(storages_),
        staged_(subject.backend, memory_) {}

  /// Without `with_call`, only the surrounding steps run.
  void run(bool with_call) {
    try {
      std::vector<int> results = set_up();
      if (with_call) {
        stepwise_ = is_stepwise();
        results = aliases_.step(call_, results);
      }
      for (std::int64_t steps = random_.between(1, 5); steps > 0; --steps) {
        // Mostly on what the call made, or on what came of that.
        const int alias = random_.coin() ? random_.among(results)
                                         : static_cast<int>(random_.below(aliases_.size()));
        take_step(alias);
      }
      differentiate(results.back());
    } catch (Failure& failure) {
      failure.message += aliases_.listing();
      failure.element = -1;
      throw;
    } catch (const BackendError& error) {
      throw BackendError(error.status(), error.what() + aliases_.listing());
    }
  }

 private:
  bool has_autograd() const { return subject_.backend.info().has(ASSAY_CAN_AUTOGRAD); }

  bool is_stepwise() const {
    const Memory memory(call_);
    return expect(call_, operands_of(memory)).stepwise;
  }

  /// Tensors laid on one buffer share no history, so each operand is made by the backend itself:
  /// as a view of a clone of a leaf. Returns the operands.
  std::vector<int> set_up() {
    std::vector<Operand> operands = operands_of(memory_);
    const std::vector<int> inputs = differentiable_inputs(call_);
    std::vector<int> made;
    for (int i = 0; i < std::ssize(operands); ++i) {
      const bool is_input = std::ranges::count(inputs, i) > 0;
      if (is_input && has_autograd()) {
        differences_.watch(operands[i]);
        leaves_.push_back(staged_.tensors()[i]);
        subject_.backend.require_grad(leaves_.back());
        epsilon_ = std::max(epsilon_, limits(operands[i].dtype).epsilon);
      }
      int alias = aliases_.add(staged_.tensors()[i], operands[i]);
      frozen_.push_back(alias);
      if (is_input) {
        const Geometry& geometry = call_.tensors()[i].spec->geometry;
        roots_.push_back(aliases_.step(clone_call({}), {alias}).front());
        alias = aliases_
                    .step(call_of("as_strided",
                                  {geometry.sizes, geometry.strides, Scalar(geometry.offset)}),
                          {roots_.back()})
                    .front();
      }
      made.push_back(alias);
    }
    return made;
  }

  void take_step(int alias) {
    const TensorSpec tensor = aliases_.spec(alias);
    const Geometry& geometry = tensor.geometry;
    if (std::ranges::count(frozen_, alias) > 0 || !is_floating(tensor.dtype)) {
      return;
    }
    const std::int64_t kind = geometry.rank() == 0 ? random_.below(2) : random_.below(5);
    const std::int64_t axis = random_.below(std::max<std::int64_t>(geometry.rank(), 1));
    if (kind < 2 && !geometry.may_overlap_itself()) {
      aliases_.step(
          kind == 0 ? call_of("mul_.Scalar", {Scalar(-2L)}) : call_of("add_.Scalar", {Scalar(1L)}),
          {alias});
      wrote_ = true;
    } else if (kind == 2) {
      aliases_.step(call_of("transpose.int", {Scalar(axis), Scalar(-1L)}), {alias});
    } else if (kind == 3) {
      const std::int64_t start = geometry.sizes[axis] / 2;
      aliases_.step(
          call_of("narrow", {Scalar(axis), Scalar(start), Scalar(geometry.sizes[axis] - start)}),
          {alias});
    } else if (kind == 4) {
      aliases_.step(call_of("reshape", {Shape{geometry.count()}}), {alias});
    }
  }

  /// If a write has changed something that the call saved, backward must refuse or still be right.
  void differentiate(int result) {
    const bool versioned = subject_.backend.info().has(ASSAY_CAN_VERSIONS);
    const bool may_have_saved = wrote_ && call_.schema->form != Form::view;
    if (leaves_.empty() || stepwise_ || opinfo_of(*call_.schema).addresses_storage ||
        (may_have_saved && !versioned)) {
      return;
    }
    Differences::Arrays outputs;
    Handles handles;
    for (const int alias : {result, roots_.front()}) {
      if (const Operand output = aliases_.operand(alias); !is_exact(output.dtype)) {
        outputs.push_back(output);
        handles.push_back(aliases_.handle(alias));
        epsilon_ = std::max(epsilon_, limits(output.dtype).epsilon);
      }
    }
    for (int alias = 0; alias < aliases_.size(); ++alias) {
      if (!is_tame(aliases_.operand(alias))) {
        return;
      }
    }
    const Cotangents cotangents(subject_.backend, outputs, call_.seed);
    differences_.set_function(outputs, cotangents.arrays(), epsilon_);
    std::vector<Tensor> got;
    try {
      got = backward(subject_.backend, handles, cotangents.tensors(), leaves_, false);
    } catch (const Undeclared&) {
      return;  // All that came before has been judged.
    } catch (const BackendError& error) {
      if (may_have_saved && error.status() == ASSAY_INVALID_ARGUMENT) {
        return;
      }
      throw;
    }
    const Differences::Arrays expected = differences_.gradients();
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      compare_gradient(subject_.backend,
                       "the gradient of t" + std::to_string(result) + " and t" +
                           std::to_string(roots_.front()) + " for t" +
                           std::to_string(roots_[i] - 1),
                       expected[i], got[i].get());
    }
  }

  Subject& subject_;
  const Call& call_;
  Random random_;
  Call storages_;
  Memory memory_;
  StagedCall staged_;
  Differences differences_;
  Aliases aliases_{subject_};
  Handles leaves_;
  std::vector<int> roots_;
  std::vector<int> frozen_;  ///< Leaves and indices, which no step may write to.
  Real epsilon_ = 0;
  bool wrote_ = false;
  bool stepwise_ = false;
};

/// Whether programs on these operands fail without the call too, and so through no fault of its.
bool surroundings_fail(Subject& subject, const Call& call) {
  constexpr std::array used = {"clone",         "as_strided", "mul_.Scalar", "add_.Scalar",
                               "transpose.int", "narrow",     "reshape"};
  if (std::ranges::count(used, call.schema->name) > 0) {
    return false;
  }
  try {
    for (std::uint64_t round = 0; round < 16; ++round) {
      Program(subject, call, call.seed + round).run(false);
    }
    return false;
  } catch (const Failure&) {
    return true;
  } catch (const BackendError&) {
    return true;
  }
}

}  // namespace

void check_program(Subject& subject, const Case& item) {
  subject.support.require(ASSAY_CAN_STRIDED | ASSAY_CAN_VIEWS | ASSAY_CAN_MUTATE,
                          "views and mutation");
  const auto rethrow_if_to_blame = [&] {
    if (surroundings_fail(subject, item.call)) {
      throw Undeclared{"working views and writes, which their own checks report"};
    }
    throw;
  };
  try {
    Program(subject, item.call, item.call.seed).run(true);
  } catch (const Failure&) {
    rethrow_if_to_blame();
  } catch (const BackendError&) {
    rethrow_if_to_blame();
  }
}

}  // namespace assay::conformance
