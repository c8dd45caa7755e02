// Numbers as people write and read them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace assay::callgrind {

/// "12,345" or "0.031": thousands separated, and at most three decimals.
std::string figure(double value);

/// "+20", "-1,500" or "0".
std::string signed_figure(double value);

/// "+20 (+6.7%)" or "0".
std::string change_between(double before, double after);

/// "1 case" or "1,200 cases".
std::string counted(double amount, std::string_view noun);

/// "a, b, c", with "and 5 more" in place of all after the first few.
std::string listed(std::span<const std::string> names);

/// Rounds down a product with a decimal factor, such that 1.15 x 100 is 115 and not 114.
double whole_part(double product);

}  // namespace assay::callgrind
