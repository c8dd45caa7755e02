#include "assay/callgrind/harness.h"

#include <cmath>
#include <cstdlib>

namespace assay::callgrind {
namespace {

/// The harness's instructions in each function and in all that it calls.
class Overheads {
 public:
  explicit Overheads(const Part& part) : part_(part) {
    for (const auto& [place, instructions] : part.self) {
      if (is_harness(place.object)) {
        own_[place.function] += static_cast<double>(instructions);
      }
    }
    for (const auto& [edge, calls] : part.calls) {
      // The harness's malloc calls the real one, which has the same name.
      entries_[edge.second] += edge.first == edge.second ? 0 : static_cast<double>(calls.count);
    }
  }

  double of_calls(const std::string& callee, const Calls& calls) {
    const double entries = entries_[callee];
    return entries == 0 ? 0 : of_function(callee) * static_cast<double>(calls.count) / entries;
  }

 private:
  double of_function(const std::string& function) {
    // A recursion finds the 0 that is put here first.
    const auto [known, is_new] = totals_.try_emplace(function, 0);
    if (is_new) {
      double total = own_[function];
      for (auto edge = part_.calls.lower_bound({function, ""});
           edge != part_.calls.end() && edge->first.first == function; ++edge) {
        total += of_calls(edge->first.second, edge->second);
      }
      known->second = total;
    }
    return known->second;
  }

  const Part& part_;
  std::map<std::string, double> own_;
  std::map<std::string, double> entries_;
  std::map<std::string, double> totals_;
};

}  // namespace

bool is_harness(std::string_view object) {
  return object.ends_with(byte_counter_library) || object.ends_with(benchmark_library);
}

double bytes_allocated(const Part& part) {
  constexpr std::string_view marker = "void assay::allocated_power_of_two<";
  double bytes = 0;
  for (const auto& [edge, calls] : part.calls) {
    if (edge.second.starts_with(marker)) {
      const long exponent = std::strtol(edge.second.c_str() + marker.size(), nullptr, 10);
      bytes += std::ldexp(static_cast<double>(calls.count), static_cast<int>(exponent));
    }
  }
  return bytes;
}

Part without_harness(Part part) {
  Overheads overheads(part);
  for (auto& [edge, calls] : part.calls) {
    calls.instructions -= edge.first == edge.second ? 0 : overheads.of_calls(edge.second, calls);
  }
  std::erase_if(part.self, [&](const auto& entry) {
    const bool is_ours = is_harness(entry.first.object);
    part.instructions -= is_ours ? entry.second : 0;
    return is_ours;
  });
  return part;
}

}  // namespace assay::callgrind
