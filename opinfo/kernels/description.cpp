#include "assay/opinfo/kernels/description.h"

#include <algorithm>
#include <cmath>

#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::opinfo {
namespace {

/// Each is a factor of the draw, which has room for only so many.
constexpr std::size_t most_dimensions = 16;
constexpr std::size_t most_parameters = 32;

template <class Read>
auto read_each(const JsonField& list, const Read& read) {
  std::vector<std::invoke_result_t<Read, JsonField>> items;
  for (const JsonField& item : list.items()) {
    items.push_back(std::invoke(read, item));
  }
  return items;
}

double read_real(const JsonField& field) {
  const std::optional<double> number = read_number<double>(field.shown());
  field.require(number && std::isfinite(*number), "a number");
  return number.value_or(0);
}

Dtype read_dtype(const JsonField& field) {
  const std::optional<Dtype> dtype = dtype_from_name(field.text());
  field.require(dtype.has_value(), "a dtype");
  return dtype.value_or(Dtype::float32);
}

SizeLimits read_limits(const JsonField& field) {
  const auto size = [](const JsonField& number) { return number.count(SizeLimits::unlimited); };
  const std::vector listed = read_each(field["listed"], size);
  SizeLimits limits = {field["name"].text(), size(field["least"]), size(field["most"]),
                       size(field["step"]), Shape(listed.begin(), listed.end())};
  field.require(limits.step > 0 && limits.least <= limits.most && limits.least % limits.step == 0 &&
                    limits.most % limits.step == 0 && std::ranges::is_sorted(listed),
                "limits that some size keeps");
  return limits;
}

/// Reads what refers to the dimensions.
class Reader {
 public:
  explicit Reader(const std::vector<SizeLimits>& dimensions) {
    std::ranges::transform(dimensions, std::back_inserter(names_), &SizeLimits::name);
  }

  Relation relation(const JsonField& field) const {
    return {field["text"].text(), formula(field["formula"]), field["implied"].flag()};
  }

  KernelParameter parameter(const JsonField& field) const {
    KernelParameter read = {.name = field["name"].text()};
    if (field.has("tensor")) {
      read.tensor = tensor(field["tensor"]);
    } else if (field.has("words")) {
      read.words = read_each(field["words"], &JsonField::text);
      field.require(!read.words.empty(), "a parameter with a word to choose");
    } else {
      field.require(std::ranges::count(names_, read.name) > 0, "a dimension");
    }
    return read;
  }

  CostTerm cost_term(const JsonField& field) const {
    CostTerm term = {read_real(field["factor"]), read_each(field["powers"], read_real)};
    field.require(term.powers.size() == names_.size(), "a term with a power for each dimension");
    return term;
  }

 private:
  Formula formula(const JsonField& field) const {
    return Formula::parse(read_each(field, &JsonField::text), names_);
  }

  TensorForm tensor(const JsonField& field) const {
    const auto formulas = [&](std::string_view key) {
      return read_each(field[key], [&](const JsonField& item) { return formula(item); });
    };
    TensorForm form = {.axes = formulas("axes"),
                       .layout = parse_name<Contiguity>("layout", field["layout"].text(),
                                                        std::array{"any", "last", "contiguous"}),
                       .whole_limits = formulas("whole_limits"),
                       .real_limits = read_each(field["real_limits"], read_real),
                       .distinct = field["distinct"].flag(),
                       .optional = field["optional"].flag(),
                       .differentiated = field["differentiated"].flag(),
                       .mutated = field["mutated"].flag(),
                       .overwritable = field["overwritable"].flag()};
    if (field.has("dtype")) {
      form.dtype = read_dtype(field["dtype"]);
    }
    field.require(
        !form.has_limits() || form.whole_limits.size() == 2 || form.real_limits.size() == 2,
        "a tensor with two limits or none");
    return form;
  }

  std::vector<std::string> names_;
};

}  // namespace

std::int64_t SizeLimits::at_least(std::int64_t size) const {
  if (!listed.empty()) {
    return *std::min(std::ranges::lower_bound(listed, size), listed.end() - 1);
  }
  return (std::clamp(size, least, most) + step - 1) / step * step;
}

std::int64_t SizeLimits::at_most(std::int64_t size) const {
  if (!listed.empty()) {
    return std::max(std::ranges::upper_bound(listed, size), listed.begin() + 1)[-1];
  }
  return std::clamp(size, least, most) / step * step;
}

bool KernelDescription::has_gradient() const {
  return std::ranges::any_of(parameters, [](const KernelParameter& parameter) {
    return parameter.tensor && parameter.tensor->differentiated;
  });
}

double KernelDescription::cost_at(const Sizes& sizes) const {
  double total = 0;
  for (const KernelParameter& parameter : parameters) {
    double elements = 1;
    for (const Formula& axis : parameter.axes()) {
      elements *= static_cast<double>(std::max(axis.at(sizes).value_or(1), 1L));
    }
    total += elements;
  }
  for (const CostTerm& term : cost) {
    double elements = term.factor;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      elements *= std::pow(static_cast<double>(std::max(sizes[i], 1L)), term.powers[i]);
    }
    total += elements;
  }
  return total;
}

KernelDescription read_description(const JsonField& field) {
  KernelDescription kernel = {
      .name = field["name"].text(),
      .dimensions = read_each(field["dimensions"], read_limits),
      .dtypes = read_each(field["dtypes"], read_dtype),
      .usual_values = field["needs_positive"].flag() ? Values::positive : Values::normal,
      .validates = field["validates"].flag(),
      .overwrites_cotangents = field["overwrites_cotangents"].flag(),
      .has_promises = field["has_promises"].flag()};
  const Reader reader(kernel.dimensions);
  kernel.parameters = read_each(field["parameters"], std::bind_front(&Reader::parameter, &reader));
  kernel.relations = read_each(field["relations"], std::bind_front(&Reader::relation, &reader));
  kernel.cost = read_each(field["cost"], std::bind_front(&Reader::cost_term, &reader));
  field.require(kernel.dimensions.size() <= most_dimensions &&
                    kernel.parameters.size() <= most_parameters && !kernel.dtypes.empty(),
                "a kernel with a dtype, and at most 16 dimensions and 32 parameters");
  return kernel;
}

}  // namespace assay::opinfo
