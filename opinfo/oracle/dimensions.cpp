#include "assay/opinfo/oracle/dimensions.h"

#include <algorithm>
#include <numeric>

namespace assay::opinfo {
namespace {

/// Null if the site is not in a tensor.
template <class AnyArgument>
auto* tensor_in(AnyArgument& argument, const Site& site) {
  auto* const list = std::get_if<std::vector<TensorSpec>>(&argument);
  return list != nullptr ? &(*list)[site.member] : std::get_if<TensorSpec>(&argument);
}

std::int64_t size_at(const Call& call, const Site& site) {
  const Argument& argument = call.arguments[call.schema->index_of(site.parameter).value()];
  if (const auto* const tensor = tensor_in(argument, site)) {
    return tensor->geometry.sizes[site.axis];
  }
  if (const auto* const list = std::get_if<Shape>(&argument)) {
    return (*list)[site.axis];
  }
  return std::get<std::int64_t>(std::get<Scalar>(argument));
}

void set_size_at(Call& call, const Site& site, std::int64_t size) {
  Argument& argument = call.arguments[call.schema->index_of(site.parameter).value()];
  if (auto* const tensor = tensor_in(argument, site)) {
    Shape sizes = tensor->geometry.sizes;
    sizes[site.axis] = size;
    tensor->geometry = tensor->geometry.resized(sizes);
  } else if (auto* const list = std::get_if<Shape>(&argument)) {
    (*list)[site.axis] = size;
  } else {
    argument = Scalar(size);
  }
}

/// Works out the size and the step from the sites.
void measure(NamedDimension& dimension, const Call& call) {
  for (const Site& site : dimension.sites) {
    if (site.is_equal && dimension.size == 1) {
      dimension.size = size_at(call, site);
    }
    dimension.step = std::lcm(dimension.step, site.per);
  }
  std::erase_if(dimension.sites, [&](const Site& site) {
    return site.is_equal && size_at(call, site) != dimension.size;
  });
}

/// Where a rule finds that the call has no result, `meta` will find the same.
void apply_rules_where(const OpInfo& info, Call& call, bool (*applies)(Role)) try {
  const Memory memory(call);
  const std::vector<Operand> operands = operands_without_buffers(memory);
  Random random(call.seed);
  for (const auto& slot : call.tensors()) {
    const ParameterRole role = info.role_of(*slot.parameter);
    if (role.rule != nullptr && !slot.parameter->is_out() && applies(role.role)) {
      slot.spec->fill = role.rule(Arguments(call, operands), random);
    }
  }
} catch (const Invalid&) {
  return;
} catch (const Unspecified&) {
  return;
}

/// Gives `read` the call's sites.
template <class Read>
auto read_sites(const OpInfo& info, const Call& call, const Read& read) {
  const Memory memory(call);
  const std::vector<Operand> operands = operands_without_buffers(memory);
  const Arguments arguments(call, operands);
  Sites sites(arguments);
  if (info.dimensions) {
    info.dimensions(sites);
  }
  return read(sites);
}

std::vector<NamedDimension> gather_dimensions(const Sites& sites) {
  std::vector<NamedDimension> dimensions;
  for (const Site& site : sites.all()) {
    const auto known = std::ranges::find(dimensions, site.dimension, &NamedDimension::name);
    if (known != dimensions.end()) {
      known->sites.push_back(site);
    } else if (site.is_equal) {
      dimensions.push_back(
          {.name = site.dimension, .tiling = sites.tiling_of(site.dimension), .sites = {site}});
    }
  }
  return dimensions;
}

}  // namespace

std::vector<NamedDimension> named_dimensions(const OpInfo& info, const Call& call) {
  std::vector<NamedDimension> dimensions = read_sites(info, call, gather_dimensions);
  for (NamedDimension& dimension : dimensions) {
    measure(dimension, call);
  }
  return dimensions;
}

std::set<std::string_view> dimension_names(const OpInfo& info, const Call& call) {
  return read_sites(info, call, [](const Sites& sites) { return sites.names(); });
}

Models models_of(const OpInfo& info, const Call& call) {
  return read_sites(info, call, [](const Sites& sites) { return sites.models; });
}

std::optional<Call> with_size(const OpInfo& info, Call call, const NamedDimension& dimension,
                              std::int64_t size) try {
  if (info.resize) {
    return info.resize(call, dimension.name, size);
  }
  const std::int64_t wanted = size - dimension.size;
  // Division rounds a negative change up as it is.
  const std::int64_t steps = (wanted + (wanted > 0 ? dimension.step - 1 : 0)) / dimension.step;
  const std::int64_t change = steps * dimension.step;
  for (const Site& site : dimension.sites) {
    const std::int64_t changed = size_at(call, site) + change / site.per * site.times;
    if (changed < 0) {
      return std::nullopt;
    }
    set_size_at(call, site, changed);
  }
  for (const auto& slot : call.tensors()) {
    if (info.role_of(*slot.parameter).into == dimension.name) {
      limit_indices(slot.spec->fill, dimension.size, dimension.size + change);
    }
  }
  apply_rules_where(info, call, [](Role role) { return role == Role::index; });
  return call;
} catch (const TooLarge&) {
  return std::nullopt;
}

void limit_indices(Fill& fill, std::int64_t old_size, std::int64_t size) {
  if (fill.kind == Values::range && fill.numbers[1] == Scalar(old_size)) {
    // A range that starts above 0 is one at the far end, and moves with that.
    const auto low = std::get<std::int64_t>(fill.numbers[0]);
    const std::int64_t moved = low > 0 ? std::max(low + size - old_size, 0L) : low;
    fill.numbers = {low == -old_size ? -size : moved, size};
  } else if (fill.kind == Values::distinct && fill.numbers[0] == Scalar(old_size)) {
    fill.numbers[0] = size;
  } else if (fill.kind == Values::listed || fill.kind == Values::lone) {
    std::ranges::replace(fill.numbers, Scalar(old_size - 1), Scalar(size - 1));
    std::ranges::replace(fill.numbers, Scalar(old_size), Scalar(size));
  }
}

void apply_fill_rules(const OpInfo& info, Call& call) {
  apply_rules_where(info, call, [](Role) { return true; });
}

}  // namespace assay::opinfo
