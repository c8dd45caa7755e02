#include "assay/callgrind/figures.h"

#include <fmt/format.h>

#include <algorithm>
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

std::string change_between(double before, double after) {
  const double change = after - before;
  return change == 0 || before == 0
             ? signed_figure(change)
             : fmt::format("{} ({:+.1f}%)", signed_figure(change), 100 * change / before);
}

std::string counted(double amount, std::string_view noun) {
  return fmt::format("{} {}{}", figure(amount), noun, amount == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most = 6;
  return fmt::format(
      "{}{}", fmt::join(names.first(std::min(names.size(), most)), ", "),
      names.size() > most ? fmt::format(" and {} more", figure(names.size() - most)) : "");
}

double whole_part(double product) {
  return std::floor(product * (1 + 4 * std::numeric_limits<double>::epsilon()));
}

}  // namespace assay::callgrind
