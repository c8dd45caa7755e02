#include "assay/conformance/judge/kernel_trial.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/conformance/judge/backward.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/elements.h"
#include "assay/opinfo/number/codec.h"
#include "assay/platform/names.h"

namespace assay::conformance {

using namespace opinfo;

namespace {

Symptom symptom_of(const Product& product) {
  return product.kind == Product::Kind::gradient ? Symptom::gradient : Symptom::values;
}

/// After a wrong result, a wrong gradient is no news.
bool is_moot(Symptom symptom, const Evidence& evidence) {
  return symptom == Symptom::gradient && evidence.failure.has(Symptom::values);
}

}  // namespace

std::vector<HostTensor> host_tensors(const Memory& memory) {
  std::vector<HostTensor> tensors;
  for (int i = 0; i < std::ssize(memory.slots()); ++i) {
    const TensorSpec& spec = *memory.slots()[i].spec;
    tensors.push_back({spec.dtype, spec.geometry, memory.storage(i)});
  }
  return tensors;
}

void judge_elements(Evidence& evidence, Dtype dtype, std::span<const std::byte> elements,
                    const Bound& bound, Symptom symptom) {
  const auto read = [&](Run run, std::span<Number> block) {
    const HostTensor& centres = bound.centres;
    decode(centres.dtype, centres.storage + run.first * element_size(centres.dtype), run.step,
           block);
    for (std::size_t k = 0; k < block.size(); ++k) {
      block[k].dtype = dtype;
      block[k].radius = bound.radii[run[k]];
    }
  };
  const Array expected(dtype, bound.centres.geometry.sizes, read);
  ElementJudge(evidence, bound.subject, expected, elements, symptom).judge_all();
}

KernelTrial::KernelTrial(Subject& subject, const Case& item)
    : backend_(subject.backend),
      item_(item),
      kernel_(*description_of(*item.call.schema)),
      memory_(item.call),
      staged_(backend_, memory_),
      sources_(memory_.slots().size(), &memory_) {}

const TensorForm& KernelTrial::form_of(int tensor) const {
  const std::size_t place =
      memory_.slots()[tensor].parameter - item_.call.schema->parameters.data();
  return kernel_.parameters[place].tensor.value();
}

Handles KernelTrial::call(const Call& call) {
  question_ = {.call = &call, .key = to_id({item_.check, call})};
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    question_.operands.push_back(host_tensors(*sources_[i])[i]);
    question_.key += sources_[i] == &memory_ ? "" : "+";
  }
  products_.clear();
  elements_.clear();
  try {
    held_ = invoke(backend_, call, staged_.tensors());
  } catch (const BackendError&) {
    if (item_.check != Check::errors) {
      ask(/*with_products=*/false);
    }
    throw;
  }
  for (const Tensor& result : held_) {
    collect(Product::Kind::result, result.get());
  }
  return handles_of(held_);
}

void KernelTrial::collect(Product::Kind kind, AssayTensor* tensor, std::string argument) {
  const Description got = backend_.describe(tensor);
  const Bytes& elements = elements_.emplace_back(backend_.read(tensor, got));
  products_.push_back({kind,
                       std::move(argument),
                       {got.dtype, Geometry::contiguous(got.geometry.sizes), elements.data()}});
}

void KernelTrial::look_for_stray_writes(bool takes_gradient, std::string_view writer) {
  std::vector<Target> targets;
  for (int i = 0; i < std::ssize(sources_); ++i) {
    if (takes_gradient ? form_of(i).is_written() : form_of(i).mutated) {
      targets.push_back({i, memory_.slots()[i].spec->geometry});
    }
  }
  if (stray_writes_.empty()) {
    stray_writes_ = find_stray_writes(backend_, memory_, staged_, targets, {writer});
  }
}

void KernelTrial::judge_forward(Evidence& evidence) {
  call(item_.call);
  for (int i = 0; i < std::ssize(sources_); ++i) {
    if (form_of(i).mutated) {
      collect(Product::Kind::argument, staged_.tensors()[i], memory_.slots()[i].name());
    }
  }
  look_for_stray_writes(/*takes_gradient=*/false, "the call");
  conclude(evidence);
}

void KernelTrial::judge_backward(Evidence& evidence, const std::vector<int>& asked) {
  for (const int tensor : asked) {
    backend_.require_grad(staged_.tensors()[tensor]);
  }
  const Handles results = call(item_.call);
  look_for_stray_writes(/*takes_gradient=*/true, "the call");
  const Snapshot snapshot(backend_, results);
  try {
    differentiate(results, asked);
  } catch (const BackendError&) {
    ask(/*with_products=*/false);
    throw;
  }
  look_for_stray_writes(/*takes_gradient=*/true, "backward");
  const auto may_be_lost = [&](const Tensor& result) {
    const std::uint64_t storage = backend_.describe(result.get()).storage_id;
    return std::ranges::any_of(staged_.tensors(), [&](AssayTensor* operand) {
      return backend_.describe(operand).storage_id == storage;
    });
  };
  // One that lies in an operand has been judged with that.
  if (const std::optional<std::size_t> changed = snapshot.first_changed();
      changed && !may_be_lost(held_[*changed])) {
    stray_writes_.push_back(broken_rule(Symptom::memory, "backward changed a result of the call"));
  }
  conclude(evidence);
}

void KernelTrial::differentiate(const Handles& results, const std::vector<int>& asked) {
  Handles outputs;
  std::vector<Result> like;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (const HostTensor& result = products_[i].tensor; !is_exact(result.dtype)) {
      outputs.push_back(results[i]);
      like.push_back({result.dtype, result.geometry.sizes});
    }
  }
  const bool written = kernel_.overwrites_cotangents;
  const Memory& memory =
      cotangents_.emplace(like, item_.call.seed, /*any_layout=*/true, written, /*varied=*/true)
          .memory();
  const StagedCall& staged = staged_cotangents_.emplace(backend_, memory);
  question_.cotangents = host_tensors(memory);
  Handles inputs;
  for (const int tensor : asked) {
    inputs.push_back(staged_.tensors()[tensor]);
  }
  const std::vector<Tensor> gradients =
      backward(backend_, outputs, staged.tensors(), inputs, /*create_graph=*/false);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const Slot<const TensorSpec>& slot = memory_.slots()[asked[i]];
    if (gradients[i] != nullptr) {
      collect(Product::Kind::gradient, gradients[i].get(), slot.name());
    } else {
      const Geometry dense = Geometry::contiguous(slot.spec->geometry.sizes);
      const Bytes& zeros = elements_.emplace_back(dense.count() * element_size(slot.spec->dtype));
      products_.push_back(
          {Product::Kind::gradient, slot.name(), {slot.spec->dtype, dense, zeros.data()}});
    }
  }
  std::vector<Target> targets;
  for (int i = 0; written && i < std::ssize(like); ++i) {
    targets.push_back({i, memory.slots()[i].spec->geometry});
  }
  std::ranges::move(
      find_stray_writes(backend_, memory, staged, targets, {"backward", "a cotangent"}),
      std::back_inserter(stray_writes_));
}

void KernelTrial::judge_repeatedly(Evidence& evidence) {
  Call other = item_.call;
  ++other.seed;
  const Memory other_values(other);
  const auto judge = [&](const Call& changed, std::string_view what) {
    for (int i = 0; i < std::ssize(sources_); ++i) {
      if (form_of(i).mutated || memory_.slots()[i].name() == what) {
        backend_.upload(staged_.buffer(i), 0, sources_[i]->buffer(i));
      }
    }
    call(changed);
    question_.tests_promises = what.empty();
    conclude(evidence);
    if (!evidence.is_clean() && !what.empty()) {
      evidence.failure.context = fmt::format("\nafter     a call that differs only in {}", what);
    }
  };
  judge(item_.call, "");
  for (std::size_t i = 0; i < sources_.size() && evidence.is_clean(); ++i) {
    sources_[i] = &other_values;
    judge(item_.call, memory_.slots()[i].name());
  }
  Call changed = item_.call;
  for (std::size_t i = 0; i < kernel_.parameters.size() && evidence.is_clean(); ++i) {
    if (const std::vector<std::string>& words = kernel_.parameters[i].words; words.size() > 1) {
      const auto next = std::ranges::find(words, std::get<std::string>(changed.arguments[i])) + 1;
      changed.arguments[i] = next == words.end() ? words.front() : *next;
      judge(changed, kernel_.parameters[i].name);
    }
  }
}

Answer KernelTrial::ask(bool with_products) {
  question_.products = with_products ? std::optional(products_) : std::nullopt;
  Answer answer = kernel_.reference->answer(question_);
  if (!answer.error.empty()) {
    throw NoReference{std::move(answer.error)};
  }
  specified_if(answer.is_finite);
  return answer;
}

void KernelTrial::conclude(Evidence& evidence) {
  const Answer answer = ask(/*with_products=*/true);
  const ElementCount before = evidence.elements;
  for (std::size_t i = 0; i < products_.size(); ++i) {
    const std::optional<Bound>& bound = answer.bounds.at(i);
    if (bound && !is_moot(symptom_of(products_[i]), evidence)) {
      judge_elements(evidence, products_[i].tensor.dtype, elements_[i], *bound,
                     symptom_of(products_[i]));
    }
  }
  if (!evidence.is_clean()) {
    const std::optional<Bound>& first = answer.bounds.front();
    evidence.failure.context = show_operands(
        memory_, first ? first->centres.geometry.sizes : Shape(), evidence.failure.element());
  }
  // The elements were not held to much if a kernel that gives zeros would have passed.
  const auto is_telling = [&](const Product& product) {
    const std::optional<Bound>& bound = answer.bounds[&product - products_.data()];
    return product.kind != Product::Kind::gradient && bound && !bound->admits_zeros;
  };
  if (std::ranges::none_of(products_, is_telling)) {
    evidence.elements.judged = before.judged;
  }
  for (const auto& [word, text] : answer.objections) {
    // A wrong element says more than a mean error does.
    if (const auto symptom = parse_name<Symptom>("symptom", word, symptom_names);
        !evidence.failure.has(symptom) && !is_moot(symptom, evidence)) {
      evidence.add(broken_rule(symptom, text));
    }
  }
  evidence.add(std::exchange(stray_writes_, {}));
}

}  // namespace assay::conformance
