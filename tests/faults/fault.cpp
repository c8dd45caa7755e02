#include "faults/fault.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace assay::faults {

bool Fault::lives_in(const std::string& overload) const {
  std::istringstream patterns(overloads);
  for (std::string pattern; patterns >> pattern;) {
    if (fnmatch(pattern.c_str(), overload.c_str(), 0) == 0) {
      return true;
    }
  }
  return false;
}

std::string Fault::family() const {
  std::set<std::string> families;
  for (const Schema& schema : schemas()) {
    if (lives_in(schema.name)) {
      families.insert(schema.family);
    }
  }
  if (overloads != "*" && families.size() != 1) {
    throw std::logic_error(name + " does not live in exactly one family");
  }
  return overloads == "*" ? overloads : *families.begin();
}

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all = {
      {"strided input", strided_input_faults()},
      {"strided output", strided_output_faults()},
      {"offset, alignment", offset_faults()},
      {"memory format", memory_format_faults()},
      {"overlap", overlap_faults()},
      {"view semantics", view_faults()},
      {"size threshold", size_threshold_faults()},
      {"rank, broadcast", rank_faults()},
      {"vector tail", vector_tail_faults()},
      {"special values", special_value_faults()},
      {"precision", precision_faults()},
      {"promotion", promotion_faults()},
      {"empty, unwritten", unwritten_faults()},
      {"foreach lists", foreach_faults()},
      {"autograd", autograd_faults()},
      {"stale state", stale_state_faults()},
      {"missing error", missing_error_faults()},
      {"dropped argument", dropped_argument_faults()},
  };
  return all;
}

const Fault& find_fault(const std::string& name) {
  std::vector<const Faults*> tables = {&fatal_faults(), &correct_variants()};
  for (const Kind& kind : kinds()) {
    tables.push_back(&kind.faults);
  }
  for (const Faults* table : tables) {
    if (const auto found = std::ranges::find(*table, name, &Fault::name); found != table->end()) {
      return *found;
    }
  }
  throw Refusal(ASSAY_INVALID_ARGUMENT, "no fault is called '" + name + "'");
}

}  // namespace assay::faults
