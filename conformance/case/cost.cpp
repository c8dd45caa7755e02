#include "assay/conformance/case/cost.h"

#include <numeric>

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr double steps_per_element = 8;

/// The sizes may be too large for count_of.
double vast_count_of(const Shape& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

}  // namespace

Rehearsal::Rehearsal(const Call& call)
    : memory_(call), oracle_(call, operands_without_buffers(memory_)) {
  const auto add = [this](double count, Dtype dtype) {
    elements_ += count;
    bytes_ += count * static_cast<double>(element_size(dtype));
  };
  for (const Operand& tensor : oracle_.operands()) {
    add(static_cast<double>(std::max(tensor.count(), tensor.geometry.extent())), tensor.dtype);
  }
  for (const Result& result : meta().results) {
    const double count = vast_count_of(result.sizes);
    if (result.target && !result.view && oracle_.operands()[*result.target].count() > 0) {
      continue;
    }
    // A factory may ask for strides that take more memory than it has elements.
    const double extent =
        result.strides && count > 0
            ? std::inner_product(result.sizes.begin(), result.sizes.end(), result.strides->begin(),
                                 1.0, std::plus(), [](double n, double s) { return (n - 1) * s; })
            : 0;
    add(std::max(count, extent), result.dtype);
  }
}

double Rehearsal::cost() const {
  double steps = steps_per_element * elements_;
  for (const Result& result : meta().results) {
    steps +=
        result.opaque ? 0 : vast_count_of(result.sizes) * static_cast<double>(meta().work.terms);
  }
  return steps;
}

double oracle_bytes(const Meta& meta) {
  return (static_cast<double>(meta.work.line) + static_cast<double>(meta.work.kept)) *
         sizeof(Number);
}

double cost_of_one_element(const Meta& meta, const Result& result) {
  // A smaller result beside the first, such as the gradient of a weight, sums over all of that.
  const double share = vast_count_of(meta.sizes()) / std::max(vast_count_of(result.sizes), 1.0);
  return static_cast<double>(std::max(meta.work.terms, 1L)) *
         std::max({static_cast<double>(meta.work.line), share, 1.0});
}

}  // namespace assay::conformance
