#include "assay/conformance/terms/features.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/case/variations.h"
#include "assay/conformance/model/gradient.h"
#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/call/fill.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

struct Property {
  std::string_view name;
  std::string_view wording;
  std::string_view implies = {};  ///< A wider property that then goes without saying.
};

constexpr auto properties = std::to_array<Property>({
    {"noncontiguous", "is not contiguous"},
    {"permuted", "is permuted", "noncontiguous"},
    {"channels-last", "is channels-last", "permuted"},
    {"channels-last-strides", "has channels-last strides"},
    {"gaps", "has gaps", "noncontiguous"},
    {"long-stride", "has few elements and a stride past 65,535", "gaps"},
    {"expanded", "has a stride of 0", "noncontiguous"},
    {"self-overlap", "has overlapping rows", "noncontiguous"},
    {"unit-stride", "has an unusual stride in a dimension of size 1"},
    {"offset", "has a storage offset"},
    {"empty", "is empty"},
    {"0-dim", "is 0-dim", "broadcast"},
    {"broadcast", "has another shape than the other operands"},
    {"other-dtype", "has another dtype"},
    {"shared", "shares memory with another argument"},
    {"number", "is a plain number"},
    {"given", "is given"},
    {"negative", "is negative"},
    {"nan", "holds NaN"},
    {"inf", "holds an infinity"},
    {"zero", "holds zero"},
    {"negative-zero", "holds -0", "zero"},
    {"subnormal", "holds a subnormal"},
    {"minus-one", "holds -1", "negative"},
    {"minimum", "holds its dtype's minimum", "large"},
    {"large", "holds a large value"},
    {"tiny", "holds a tiny value"},
    {"one", "is 1"},
    {"bool", "is bool", "other-dtype"},
    {"integer", "is of integers", "other-dtype"},
    {"real", "is real", "other-dtype"},
    {"complex", "is complex", "other-dtype"},
    {"int32", "is int32"},
});

constexpr std::array category_names = {"bool", "integer", "real", "complex"};

/// Kernels take that for channels-last, even if the image has gaps or is contiguous as well.
bool has_channels_innermost(const Geometry& image) {
  Shape strides = image.strides;
  std::rotate(strides.begin() + 1, strides.begin() + 2, strides.end());
  return !image.has_contiguous_strides() && strides.back() > 0 &&
         std::ranges::is_sorted(strides, std::greater());
}

bool has_long_gap(const Geometry& geometry) {
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    const std::int64_t stride = geometry.strides[axis];
    if (geometry.sizes[axis] > 1 && is_long_stride(stride) && geometry.count() < stride / 16) {
      return geometry.count() > 0;
    }
  }
  return false;
}

class Tagger {
 public:
  Tagger(std::set<std::string>& tags, std::string_view subject) : tags_(tags), subject_(subject) {}

  void when(bool holds, std::string_view property) const {
    if (holds) {
      tags_.insert(fmt::format("{}:{}", subject_, property));
    }
  }

  void geometry(const Geometry& geometry) const {
    const bool contiguous = geometry.is_contiguous();
    const bool image = geometry.rank() == 4 || geometry.rank() == 5;
    const Shape nested = strides_in_order(geometry.sizes, geometry.order());
    const bool overlaps = geometry.may_overlap_itself();
    when(!contiguous, "noncontiguous");
    when(!overlaps && !Geometry{geometry.sizes, nested}.is_contiguous(), "permuted");
    const bool channels_last =
        !contiguous && image && geometry.has_strides(channels_last_strides(geometry.sizes));
    when(channels_last, "channels-last");
    when(channels_last && geometry.strides != channels_last_strides(geometry.sizes), "unit-stride");
    when(channels_last || (image && has_channels_innermost(geometry)), "channels-last-strides");
    when(!overlaps && !geometry.is_dense(), "gaps");
    when(has_long_gap(geometry), "long-stride");
    when(geometry.is_expanded(), "expanded");
    when(overlaps && !geometry.is_expanded(), "self-overlap");
    when(contiguous && geometry.strides != contiguous_strides(geometry.sizes), "unit-stride");
    when(geometry.offset != 0, "offset");
    when(geometry.count() == 0, "empty");
    when(geometry.rank() == 0, "0-dim");
  }

  void values(Dtype dtype, const std::vector<Number>& values) const {
    const auto any = [&](auto property) {
      return std::ranges::any_of(values, [&](const Number& value) {
        return property(value.re) || (value.im != 0 && property(value.im));
      });
    };
    const NumberFormat& range = format_of(dtype);
    const double large = std::min<double>(range.max / 2, 1 << 15);
    when(any([](double x) { return std::isnan(x); }), "nan");
    when(any([](double x) { return std::isinf(x); }), "inf");
    when(dtype != Dtype::boolean && any([](double x) { return x == 0; }), "zero");
    when(any([](double x) { return x == 0 && std::signbit(x); }), "negative-zero");
    when(any([&](double x) { return x != 0 && std::abs(x) < range.min_normal; }), "subnormal");
    when(is_exact(dtype) && any([](double x) { return x == -1; }), "minus-one");
    when(range.least_integer < 0 &&
             std::ranges::count(values, range.least_integer, &Number::integer) > 0,
         "minimum");
    when(dtype != Dtype::boolean &&
             any([&](double x) { return std::isfinite(x) && std::abs(x) >= large; }),
         "large");
    when(any([&](double x) {
           return std::abs(x) >= range.min_normal && x != 0 && std::abs(x) < 0x1p-12;
         }),
         "tiny");
  }

  void integer(std::int64_t value) const {
    when(value < 0, "negative");
    when(value > INT32_MAX || value < INT32_MIN, "large");
  }

  void scalar(const Scalar& scalar) const {
    const Number number = to_number(scalar);
    values(number.dtype, {number});
    when(number.re < 0, "negative");
    when(number.re == 1 && number.im == 0, "one");
    when(number.dtype == Dtype::boolean, "bool");
    when(is_complex(number.dtype), "complex");
  }

 private:
  std::set<std::string>& tags_;
  std::string_view subject_;
};

/// Whether an operand has another shape than the one whose elements it is paired with: the first
/// of a pointwise operator, or for the `target` of a loss the one before it.
bool is_broadcast(const Call& call, const std::vector<Slot<const TensorSpec>>& slots, int tensor) {
  const Parameter& parameter = *slots[tensor].parameter;
  const bool of_loss = role_of(*call.schema, parameter) == Role::target;
  const bool paired = of_loss || (opinfo_of(*call.schema).pointwise && slots[0].item < 0);
  return paired &&
         slots[tensor].spec->geometry.sizes != slots[of_loss ? tensor - 1 : 0].spec->geometry.sizes;
}

void tag_tensors(const Call& call, Features& features) {
  const std::vector slots = call.tensors();
  const Dtype dtype = dtype_of(call);
  const std::vector<Result> results =
      call.schema->form == Form::out ? results_of(call) : std::vector<Result>();
  auto next_result = results.begin();
  for (int i = 0; i < std::ssize(slots); ++i) {
    const TensorSpec& tensor = *slots[i].spec;
    const Tagger tag(features.tags, slots[i].parameter->name);
    const bool data = is_data(*call.schema, *slots[i].parameter);
    tag.geometry(tensor.geometry);
    const bool out = slots[i].parameter->is_out();
    const Dtype usual = out && next_result != results.end() ? (next_result++)->dtype : dtype;
    tag.when(data && tensor.dtype != usual, "other-dtype");
    tag.when(data && category(tensor.dtype) != category(usual),
             category_names[static_cast<std::size_t>(category(tensor.dtype))]);
    tag.when(!data && tensor.dtype == Dtype::int32, "int32");
    tag.when(tensor.shares.has_value(), "shared");
    tag.when(!out && is_broadcast(call, slots, i), "broadcast");
    tag.when(slots[i].parameter->type.optional && slots[i].item < 0, "given");
    if (data && tensor.fill.kind != Values::poison) {
      tag.values(tensor.dtype, fill_values(tensor, call.seed, i));
    }
    features.elements = std::max(features.elements, tensor.geometry.count());
    features.rank = std::max(features.rank, tensor.geometry.rank());
    features.members = std::max<std::int64_t>(features.members, slots[i].item + 1);
  }
}

void tag_argument(const Call& call, std::size_t index, std::set<std::string>& tags) {
  const Parameter& parameter = call.schema->parameters[index];
  const Argument& argument = call.arguments[index];
  const Tagger tag(tags, parameter.name);
  if (has_default(call, index) || std::holds_alternative<std::monostate>(argument)) {
    return;
  }
  const BaseType type = parameter.type.base;
  if (const auto* const ints = std::get_if<Shape>(&argument)) {
    tag.when(std::ranges::any_of(*ints, [](std::int64_t value) { return value < 0; }), "negative");
    tag.when(ints->empty(), "empty");
  } else if (const auto* const scalars = std::get_if<std::vector<Scalar>>(&argument)) {
    for (const Scalar& scalar : *scalars) {
      type == BaseType::boolean ? tag.when(scalar == Scalar(false), "zero") : tag.scalar(scalar);
    }
  } else if (const auto* const scalar = std::get_if<Scalar>(&argument);
             scalar && type != BaseType::boolean) {
    type == BaseType::integer ? tag.integer(std::get<std::int64_t>(*scalar)) : tag.scalar(*scalar);
    tag.when(type == BaseType::tensor, "number");
    tag.when(parameter.default_value.has_value(), "given");
  } else if (type != BaseType::tensor) {
    tag.when(type != BaseType::boolean && parameter.type.optional, "given");
    // Which seed meets a random operator's fault is chance.
    if (type != BaseType::generator) {
      tags.insert(parameter.name + "=" + to_text(argument));
    }
  }
}

bool goes_without_saying(const std::string& tag, const std::set<std::string>& tags) {
  const std::size_t colon = tag.find(':');
  if (colon == std::string::npos) {
    return false;
  }
  const std::string subject = tag.substr(0, colon);
  if (tag.ends_with(":given")) {
    return std::ranges::any_of(tags, [&](const std::string& other) {
      return other != tag && (other.starts_with(subject + "=") || other.starts_with(subject + ":"));
    });
  }
  if (tag.ends_with(":channels-last-strides")) {
    return tags.contains(subject + ":channels-last");
  }
  return std::ranges::any_of(properties, [&](const Property& narrower) {
    return narrower.implies == tag.substr(colon + 1) &&
           tags.contains(fmt::format("{}:{}", subject, narrower.name));
  });
}

}  // namespace

std::string wording_of(const std::string& term) {
  if (const std::size_t at = term.find(">="); at != std::string::npos) {
    const std::string number = term.substr(at + 2);
    return term.starts_with("rank") ? "from rank " + number
                                    : fmt::format("from {} {}", number, term.substr(0, at));
  }
  const std::size_t split = term.find_first_of(":=");
  const std::string rest = term.substr(split + 1);
  return fmt::format(
      "`{}` {}", term.substr(0, split),
      term[split] == '='
          ? "is " + rest
          : std::string(std::ranges::find(properties, rest, &Property::name)->wording));
}

bool Features::satisfy(const Features& condition) const {
  return std::ranges::includes(tags, condition.tags) &&
         (condition.elements < notable_elements || elements >= condition.elements) &&
         (condition.rank < notable_rank || rank >= condition.rank) &&
         (condition.members < notable_members || members >= condition.members);
}

void Features::intersect(const Features& other) {
  std::erase_if(tags, [&](const std::string& tag) { return !other.tags.contains(tag); });
  elements = std::min(elements, other.elements);
  rank = std::min(rank, other.rank);
  members = std::min(members, other.members);
}

Features features_of(const Case& item) {
  Features features;
  tag_tensors(item.call, features);
  // Broadcasting can make a pointwise result larger than any operand.
  if (item.call.tensors().empty() || opinfo_of(*item.call.schema).pointwise) {
    for (const Result& result : results_of(item.call)) {
      features.elements = std::max(features.elements, result.count());
      features.rank = std::max(features.rank, result.rank());
    }
  }
  // A full reduction has no other kind of out.
  features.tags.erase("out:0-dim");
  for (std::size_t i = 0; i < item.call.arguments.size(); ++i) {
    tag_argument(item.call, i, features.tags);
  }
  if (item.check == Check::grad || item.check == Check::gradgrad) {
    const Tagger tag(features.tags, "cotangent");
    const std::vector<Result> results = results_of(item.call);
    tag.when(cotangent_layout(item.call.seed) != Layout::contiguous, "noncontiguous");
    tag.when(!results.empty() && results.front().count() == 0, "empty");
  }
  return features;
}

std::vector<std::string> property_names() {
  std::vector<std::string> names;
  names.reserve(properties.size());
  for (const Property& property : properties) {
    names.emplace_back(property.name);
  }
  return names;
}

std::vector<std::string> terms_of(const Features& condition) {
  std::vector<std::string> terms;
  std::ranges::copy_if(condition.tags, std::back_inserter(terms), [&](const std::string& tag) {
    return !goes_without_saying(tag, condition.tags);
  });
  const auto add = [&](std::string_view name, std::int64_t value, std::int64_t notable) {
    if (value >= notable) {
      terms.push_back(fmt::format("{}>={}", name, value));
    }
  };
  add("elements", condition.elements, notable_elements);
  constexpr std::int64_t rank_of_image = 4;
  const bool is_image = std::ranges::any_of(condition.tags, [](const std::string& tag) {
    return tag.ends_with(":channels-last-strides");
  });
  add("rank", condition.rank, is_image ? rank_of_image + 1 : notable_rank);
  add("members", condition.members, notable_members);
  return terms;
}

}  // namespace assay::conformance
