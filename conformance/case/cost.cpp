#include "assay/conformance/case/cost.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "assay/opinfo/fill.h"
#include "assay/opinfo/oracle/memo.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::int64_t reads_for_shapes = 1 << 23;
constexpr std::int64_t reads_for_estimate = 1 << 21;
constexpr double steps_per_element = 8;

void read_from_pattern(Operand& operand, std::vector<Parts> pattern) {
  operand.at = [dtype = operand.dtype, pattern = std::make_shared<std::vector<Parts>>(
                                           std::move(pattern))](std::int64_t i) {
    const Parts& value = (*pattern)[i % pattern->size()];
    return exactly(dtype, value.re, value.im);
  };
  operand.load = [](Dtype dtype, std::int64_t) { return exactly(dtype, 1); };
}

}  // namespace

void ReadMeter::watch(Operand& operand) {
  operand.at = [this, at = std::move(operand.at)](std::int64_t i) {
    if (++reads_ > limit_) {
      throw Exceeded();
    }
    return at(i);
  };
}

Rehearsal::Rehearsal(const Call& call) : memory_(call) {
  const auto add = [this](double count, Dtype dtype) {
    elements_ += count;
    bytes_ += count * static_cast<double>(element_size(dtype));
  };
  std::vector<Operand> operands = operands_of(memory_);
  for (int i = 0; i < std::ssize(operands); ++i) {
    const TensorSpec& tensor = *memory_.slots()[i].spec;
    read_from_pattern(operands[i], fill_pattern(tensor, call.seed, i));
    meter_.watch(operands[i]);
    add(static_cast<double>(std::max(tensor.geometry.count(), tensor.geometry.extent())),
        tensor.dtype);
  }
  meter_.allow_only(reads_for_shapes);
  expected_ = expect(call, operands);
  for (const Result& result : expected_.results) {
    const double count = vast_count_of(result.sizes);
    if (result.target && !result.view && operands[*result.target].count() > 0) {
      continue;
    }
    // `empty_strided` may ask for more memory than it has elements.
    const double extent =
        result.strides && count > 0
            ? std::inner_product(result.sizes.begin(), result.sizes.end(), result.strides->begin(),
                                 1.0, std::plus(), [](double n, double s) { return (n - 1) * s; })
            : 0;
    add(std::max(count, extent), result.dtype);
  }
}

double Rehearsal::estimate(bool shared) {
  constexpr std::int64_t neighbours = 4;
  double steps = steps_per_element * elements_;
  meter_.allow_only(reads_for_estimate);
  for (const Result& result : expected_.results) {
    const std::int64_t count = result.count();
    if (result.opaque || count < 2) {
      continue;
    }
    try {
      // The first element pays for what its neighbours share with it, such as the sum of their row.
      // The very middle would be at the edge of an image.
      const std::int64_t first = count * 382 / 1000;
      const std::int64_t more = std::min(neighbours, count - 1 - first);
      result.at(first);
      std::int64_t least = reads_for_estimate;
      for (std::int64_t i = 1; i <= more; ++i) {
        const std::int64_t before = meter_.reads();
        memo_epoch += shared ? 0 : 1;
        result.at(first + i);
        least = std::min(least, meter_.reads() - before);
      }
      steps += static_cast<double>(least) * static_cast<double>(count);
    } catch (const ReadMeter::Exceeded&) {
      has_expensive_elements_ = true;
      // Only a product reads each element many times. Of the others, `elements_` says enough.
      const bool product = opinfo_of(*memory_.call().schema).matrix_product;
      const double each = product ? reads_for_estimate / (neighbours + 1.0) : 0;
      return std::max(steps + each * static_cast<double>(count), 2 * expensive_cost);
    }
  }
  return steps;
}

bool is_expensive(const Call& call) {
  try {
    Rehearsal rehearsal(call);
    return steps_per_element * rehearsal.elements() > expensive_cost ||
           rehearsal.cost() > expensive_cost;
  } catch (const ReadMeter::Exceeded&) {
    return true;
  }
}

double vast_count_of(const Shape& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

}  // namespace assay::conformance
