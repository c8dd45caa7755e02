#include "assay/conformance/trace/unseen.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace assay::conformance::trace {
namespace {

/// What an entry of a map is charged, beside its text.
constexpr std::size_t entry_bytes = 128;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

/// Old versions of PyTorch write "Operator", or no category.
bool is_host_call(std::string_view category) {
  return is_one_of(category, {"cpu_op", "Operator", "operator", ""});
}

bool is_compiled_region(std::string_view category, std::string_view name) {
  if (name.starts_with("## Call CompiledFxGraph")) {
    return category == "user_annotation" || is_host_call(category);
  }
  if (is_host_call(category)) {
    return name.starts_with("Torch-Compiled Region") ||
           is_one_of(name,
                     {"CompiledFunction", "CompiledFunctionBackward", "inductor_wrapper_call"});
  }
  return is_one_of(category, {"cuda_runtime", "cuda_driver"}) &&
         is_one_of(name, {"cudaGraphLaunch", "cuGraphLaunch", "hipGraphLaunch"});
}

/// Inductor may put the graph's number first, as in `graph_2_cpp_fused_add_0`.
bool is_compiled_kernel(std::string_view name) {
  return name.starts_with("triton_") || name.find("cpp_fused") != std::string_view::npos;
}

/// An operator is `namespace::name`. Autograd's nodes, such as `torch::autograd::AccumulateGrad`,
/// have more parts, and the operators of `profiler::` only mark annotations.
bool is_custom_operator(std::string_view name) {
  const std::size_t colons = name.find("::");
  return colons != std::string_view::npos && std::ranges::count(name, ':') == 2 &&
         name.find(' ') == std::string_view::npos &&
         !is_one_of(name.substr(0, colons), {"", "autograd", "profiler"});
}

struct Wording {
  const char* reason;
  const char* plural;
};

Wording wording_of(EventKind kind) {
  switch (kind) {
    case EventKind::compiled_region:
      return {"unseen, as a compiled region", "compiled regions"};
    case EventKind::compiled_kernel:
      return {"unseen, as a compiled kernel", "compiled kernels"};
    case EventKind::custom_operator:
      return {"unseen, as a custom operator", "custom operators"};
    default:
      return {"unseen, as its event could not be read", "events that could not be read"};
  }
}

}  // namespace

EventKind kind_of(std::string_view category, std::string_view name) {
  if (name.starts_with(aten_prefix)) {
    return EventKind::aten;
  }
  if (is_compiled_region(category, name)) {
    return EventKind::compiled_region;
  }
  if (is_host_call(category)) {
    return is_custom_operator(name)   ? EventKind::custom_operator
           : is_compiled_kernel(name) ? EventKind::compiled_kernel
                                      : EventKind::no_call;
  }
  return is_one_of(category, {"kernel", "Kernel"}) && is_compiled_kernel(name)
             ? EventKind::compiled_kernel_on_device
             : EventKind::no_call;
}

EventKind kind_of_unreadable(std::string_view category) {
  return is_host_call(category) ? EventKind::unreadable_call : EventKind::unreadable_other;
}

std::size_t UnseenTally::add(const ScannedEvent& scanned) {
  const EventKind kind = scanned.kind;
  if (kind == EventKind::unreadable_call || kind == EventKind::unreadable_other) {
    ++unreadable_events_;
  }
  if (kind == EventKind::unreadable_other) {
    return 0;
  }
  std::size_t bytes = 0;
  if (kind == EventKind::compiled_region) {
    // Each layer of the compiler marks the region again, and only the outermost counts.
    const auto [place, fresh] = latest_regions_.try_emplace(scanned.thread);
    Interval& latest = place->second;
    if (latest.start <= scanned.start && scanned.start < latest.end) {
      return 0;
    }
    latest = {scanned.start, scanned.end};
    bytes += fresh ? entry_bytes + scanned.thread.size() : 0;
  }
  const bool on_device = kind == EventKind::compiled_kernel_on_device;
  const auto [place, fresh] =
      occurrences_.try_emplace({on_device ? EventKind::compiled_kernel : kind, scanned.event.name});
  ++(on_device ? place->second.on_device : place->second.on_host);
  return bytes + (fresh ? entry_bytes + scanned.event.name.size() : 0);
}

std::vector<Count> UnseenTally::calls() const {
  Counter counter;
  for (const auto& [key, seen] : occurrences_) {
    counter.add(key.second, wording_of(key.first).reason, std::max(seen.on_host, seen.on_device));
  }
  return counter.most_first();
}

std::string UnseenTally::description() const {
  std::set<std::string_view> kinds;
  for (const auto& [key, seen] : occurrences_) {
    kinds.insert(wording_of(key.first).plural);
  }
  return fmt::format("{}", fmt::join(kinds, " and "));
}

}  // namespace assay::conformance::trace
