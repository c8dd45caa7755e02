#include "assay/opinfo/samples/growing_call.h"

#include <algorithm>

#include "assay/opinfo/oracle/forms.h"
#include "assay/opinfo/samples/effort.h"

namespace assay::opinfo {
namespace {

constexpr double most_effort = 2.5e6;
constexpr double most_effort_with_gradients = 1.5e6;
constexpr double most_elements = 1e6;
constexpr double most_sampled_elements = 4.5e6;

/// What a call sets beside its operands. Each usually has a kernel of its own.
enum class Option : std::uint8_t { none, flag, tensor };
constexpr std::size_t option_count = 3;

Option option_of(const Call& call) {
  Option option = Option::none;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    if (call.schema->parameters[i].type.optional && std::holds_alternative<TensorSpec>(argument)) {
      return Option::tensor;
    }
    const auto* const flag = std::get_if<bool>(std::get_if<Scalar>(&argument));
    option = flag != nullptr && *flag ? Option::flag : option;
  }
  return option;
}

/// Whether the dimension is for now just one site of the other.
bool is_tied_to(const NamedDimension& dimension, const NamedDimension& other) {
  const Site& own = dimension.sites.front();
  return dimension.sites.size() == 1 && other.sites.size() > 1 &&
         std::ranges::any_of(other.sites, [&](const Site& site) {
           return site.is_equal && site.parameter == own.parameter && site.axis == own.axis;
         });
}

}  // namespace

GrowingCall::GrowingCall(Draw& draw, Call& call) : draw_(draw), call_(call), meta_(meta_of(call)) {
  if (meta_.is_valid()) {
    dimensions_ = named_dimensions(draw_.info(), call_);
  }
}

TensorSpec* GrowingCall::tensor_at(const Site& site) {
  return std::get_if<TensorSpec>(&call_.arguments[call_.schema->index_of(site.parameter).value()]);
}

bool GrowingCall::is_still_valid() {
  meta_ = meta_of(call_);
  return meta_.is_valid();
}

const NamedDimension* GrowingCall::find(std::string_view name) const {
  const auto found = std::ranges::find(dimensions_, name, &NamedDimension::name);
  return found == dimensions_.end() ? nullptr : &*found;
}

GrowingCall::Names GrowingCall::names(std::optional<Tiling> tiling) const {
  Names found;
  for (const NamedDimension& dimension : dimensions_) {
    const auto ties_it = [&](const NamedDimension& other) { return is_tied_to(dimension, other); };
    if (tiling.value_or(dimension.tiling) == dimension.tiling &&
        std::ranges::none_of(dimensions_, ties_it)) {
      found.push_back(dimension.name);
    }
  }
  return found;
}

GrowingCall::Names GrowingCall::every_name() const {
  const std::set<std::string_view> all = dimension_names(draw_.info(), call_);
  return {all.begin(), all.end()};
}

std::string_view GrowingCall::choose_dimension(const Names& present) {
  const Names all = every_name();
  const auto option = static_cast<std::size_t>(option_of(call_));
  Pairs::Offer offer = 0;
  for (const std::string_view name : present) {
    const std::size_t place = std::ranges::find(all, name) - all.begin();
    offer |= Pairs::Offer{1} << (option_count * place + option);
  }
  return all[draw_.choose_essential("long dimension", offer) / option_count];
}

bool GrowingCall::resize(std::string_view name, std::int64_t size) {
  const NamedDimension* const dimension = find(name);
  if (dimension == nullptr || dimension->size == size) {
    return true;
  }
  std::optional<Call> resized = with_size(draw_.info(), call_, *dimension, size);
  Meta meta = resized ? meta_of(*resized) : Meta::unspecified();
  if (!meta.is_valid()) {
    return false;
  }
  call_ = std::move(*resized);
  meta_ = std::move(meta);
  dimensions_ = named_dimensions(draw_.info(), call_);
  return true;
}

void GrowingCall::shrink_all() {
  for (const std::string_view name : names()) {
    resize(name, std::min<std::int64_t>(find(name)->size, 2));
  }
}

bool GrowingCall::is_affordable() const {
  return element_count(call_, meta_) <= most_elements &&
         effort_of(draw_.info(), draw_.plan(), call_, meta_) <=
             (draw_.plan().gradients ? most_effort_with_gradients : most_effort);
}

bool GrowingCall::is_affordable_sampled() const {
  return element_count(call_, meta_) <= most_sampled_elements;
}

Meta GrowingCall::meta_of(const Call& call) const {
  const Memory memory(call);
  const std::vector<Operand> operands = operands_without_buffers(memory);
  return functional_meta(draw_.info(), call, Arguments(call, operands));
}

}  // namespace assay::opinfo
