#include "assay/callgrind/figures.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace assay::callgrind {

std::string figure(double value) {
  std::string text = fmt::format("{:.3f}", std::abs(value));
  for (std::size_t digits = text.find('.'); digits > 3; digits -= 3) {
    text.insert(digits - 3, ",");
  }
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) {
    text.pop_back();
  }
  return value < 0 ? "-" + text : text;
}

std::string signed_figure(double value) { return (value > 0 ? "+" : "") + figure(value); }

std::string counted(double amount, std::string_view noun) {
  return fmt::format("{} {}{}", figure(amount), noun, amount == 1 ? "" : "s");
}

double whole_part(double product) {
  return std::floor(product * (1 + 4 * std::numeric_limits<double>::epsilon()));
}

}  // namespace assay::callgrind
