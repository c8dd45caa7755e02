#include "assay/callgrind/tally.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/function_names.h"
#include "assay/platform/error.h"

namespace assay::callgrind {
namespace {

/// A body that the optimiser has removed still loads a constant and returns.
constexpr std::int64_t fewest_plausible_instructions = 8;
constexpr double linearity_tolerance = 0.01;

/// A weighted sum of dumps.
class Tally {
 public:
  void add(const Part& part, std::int64_t weight) {
    for (const auto& [place, instructions] : part.self) {
      functions_[stable_name(place)] += weight * instructions;
    }
    for (const auto& [edge, calls] : part.calls) {
      // operator new calls malloc, and that is one allocation.
      if (is_allocator(edge.second) && !is_allocator(edge.first)) {
        allocations_ += weight * calls.count;
      }
      if (enters_function(edge.first, edge.second)) {
        inclusive_[stable_name({.function = edge.second})] +=
            static_cast<double>(weight) * calls.instructions;
      }
    }
  }

  CaseCount per_call(std::string name, std::int64_t calls) const {
    const auto divide = [&](std::int64_t amount) { return (amount + calls / 2) / calls; };
    CaseCount result = {
        .name = std::move(name),
        .allocations = static_cast<double>(std::max<std::int64_t>(allocations_, 0)) /
                       static_cast<double>(calls)};
    std::int64_t total = 0;
    for (const auto& [function, instructions] : functions_) {
      // A function is negative if another thread ran it while the empty body was measured.
      total += std::max<std::int64_t>(instructions, 0);
      if (divide(instructions) > 0) {
        result.functions.push_back({function, divide(instructions)});
      }
    }
    result.instructions = divide(total);
    for (FunctionCost& function : result.functions) {
      if (const auto found = inclusive_.find(function.name); found != inclusive_.end()) {
        function.inclusive = std::llround(std::clamp(found->second / static_cast<double>(calls),
                                                     static_cast<double>(function.instructions),
                                                     static_cast<double>(result.instructions)));
      }
    }
    std::ranges::sort(result.functions, {}, [](const FunctionCost& each) {
      return std::pair(-each.instructions, each.name);
    });
    return result;
  }

 private:
  std::map<std::string, std::int64_t> functions_;
  std::map<std::string, double> inclusive_;
  std::int64_t allocations_ = 0;
};

}  // namespace

CaseCount tally_windows(std::string name, const Profile& profile) {
  constexpr std::string_view label = "Client Request: assay ";
  std::vector<const Part*> windows;
  for (const Part& part : profile.parts) {
    if (part.trigger.starts_with(label)) {
      windows.push_back(&part);
    }
  }
  if (windows.size() < 3) {
    throw UserError("it ended without having measured a body with meter.measure");
  }
  if (windows.size() > 3) {
    throw UserError("it called meter.measure more than once; make each body a case of its own");
  }
  const Part& empty = *windows[0];
  const Part& first = *windows[1];
  const Part& second = *windows[2];
  const std::int64_t calls = std::strtoll(empty.trigger.c_str() + label.size(), nullptr, 10);
  if (calls < 1) {
    throw UserError("it asked meter.measure for {} calls", calls);
  }

  Tally tally;
  tally.add(first, 1);
  tally.add(second, 1);
  tally.add(empty, -2);
  CaseCount result = tally.per_call(std::move(name), 2 * calls);
  if (result.instructions < fewest_plausible_instructions) {
    throw UserError(
        "it is implausibly empty, at {} a call: the optimiser has probably removed "
        "the "
        "work. Return the result from the body, and pass constants through assay::opaque",
        counted(result.instructions, "instruction"));
  }
  result.linear = static_cast<double>(std::abs(second.instructions - first.instructions)) <=
                  linearity_tolerance * static_cast<double>(first.instructions);
  return result;
}

Counts tally_file(const std::filesystem::path& path) {
  const Profile profile = read_profile(path);
  Tally tally;
  for (const Part& part : profile.parts) {
    tally.add(part, 1);
  }
  const CaseCount total = tally.per_call("total", 1);
  if (total.instructions == 0) {
    throw UserError("{} counts no instructions: was collection ever on?", path.string());
  }
  return {.fingerprint = {{"valgrind", profile.creator}}, .cases = {total}};
}

}  // namespace assay::callgrind
