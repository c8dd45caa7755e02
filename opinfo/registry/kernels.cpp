#include "assay/opinfo/registry/kernels.h"

#include <fmt/format.h>

#include "assay/opinfo/kernels/calls.h"
#include "assay/opinfo/kernels/draw_kernel.h"
#include "assay/opinfo/kernels/solver.h"
#include "assay/platform/error.h"

namespace assay::opinfo {
namespace {

/// Not a word of it says what is written, since the checks of kernels read that in the description.
std::string schema_text(const KernelDescription& kernel) {
  std::vector<std::string> parameters;
  for (const auto& [name, tensor, words] : kernel.parameters) {
    const char* const type = tensor          ? (tensor->optional ? "Tensor?" : "Tensor")
                             : words.empty() ? "int"
                                             : "str";
    parameters.push_back(fmt::format("{} {}", type, name));
  }
  return fmt::format("{}{}({}) -> Tensor[]", kernel_prefix, kernel.name,
                     fmt::join(parameters, ", "));
}

/// A tensor with a dtype of its own counts as no data, and so keeps that dtype in every case.
Role role_of(const KernelParameter& parameter) {
  if (!parameter.tensor) {
    return Role::option;
  }
  return parameter.tensor->dtype ? Role::index : Role::data;
}

}  // namespace

const Schema& register_kernel(KernelDescription described) {
  const auto kernel = std::make_shared<const KernelDescription>(std::move(described));
  if (const double cost = kernel->cost_at(smallest_sizes(*kernel)); cost > most_kernel_cost) {
    throw UserError(
        "the smallest call of {} is too large: its operands and the steps of its reference have "
        "{:.2g} elements, and the limit is 2^31",
        kernel->name, cost);
  }
  OpInfo info = {
      .draw = [=](Draw& draw) { draw_kernel(draw, *kernel); },
      .meta = [=](const Arguments& arguments) { return kernel_meta(*kernel, arguments); },
      .dimensions = [=](Sites& sites) { kernel_dimensions(*kernel, sites); },
      .resize =
          [=](const Call& call, std::string_view dimension, std::int64_t size) {
            return resize_kernel_call(*kernel, call, dimension, size);
          },
      .description = kernel};
  for (const KernelParameter& parameter : kernel->parameters) {
    info.roles.push_back({parameter.name, role_of(parameter)});
  }
  return register_operator(schema_text(*kernel), std::move(info));
}

}  // namespace assay::opinfo
