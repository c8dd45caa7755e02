#include "assay/opinfo/kernels/formula.h"

#include <algorithm>
#include <array>
#include <functional>

#include "assay/platform/error.h"
#include "assay/platform/numbers.h"

namespace assay::opinfo {
namespace {

using Value = std::optional<std::int64_t>;

/// Evaluation recurses, so this also limits its depth.
constexpr std::size_t most_words = 256;
/// Within this, sums and quotients cannot overflow.
constexpr std::int64_t largest = 1L << 61;

Value limited(std::int64_t value) {
  return value >= -largest && value <= largest ? Value(value) : std::nullopt;
}

template <class Function>
Value applied(std::int64_t a, std::int64_t b) {
  return limited(Function()(a, b));
}

Value product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  return __builtin_mul_overflow(a, b, &result) ? std::nullopt : limited(result);
}

Value quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) {
    return std::nullopt;
  }
  const bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return a / b - (was_rounded_up ? 1 : 0);
}

Value remainder(std::int64_t a, std::int64_t b) {
  const Value whole = quotient(a, b);
  return whole ? Value(a - *whole * b) : std::nullopt;
}

Value least(std::int64_t a, std::int64_t b) { return std::min(a, b); }
Value greatest(std::int64_t a, std::int64_t b) { return std::max(a, b); }

struct Symbol {
  std::string_view word;
  Value (*operation)(std::int64_t, std::int64_t);
};

constexpr auto symbols = std::to_array<Symbol>({
    {"+", applied<std::plus<>>},
    {"-", applied<std::minus<>>},
    {"*", product},
    {"//", quotient},
    {"%", remainder},
    {"&", applied<std::bit_and<>>},
    {"==", applied<std::equal_to<>>},
    {"!=", applied<std::not_equal_to<>>},
    {"<", applied<std::less<>>},
    {"<=", applied<std::less_equal<>>},
    {">", applied<std::greater<>>},
    {">=", applied<std::greater_equal<>>},
    {"&&", applied<std::logical_and<>>},
    {"||", applied<std::logical_or<>>},
    {"min()", least},
    {"max()", greatest},
});

}  // namespace

Formula Formula::parse(std::span<const std::string> words,
                       std::span<const std::string> dimensions) {
  if (words.size() > most_words) {
    throw UserError("a formula has more than {} terms and operators", most_words);
  }
  std::vector<Formula> stack;
  for (const std::string& word : words) {
    Formula next;
    const auto* const symbol = std::ranges::find(symbols, word, &Symbol::word);
    const auto dimension = std::ranges::find(dimensions, word);
    const Value number = read_number<std::int64_t>(word);
    if (symbol != symbols.end() && stack.size() >= 2) {
      next.operation_ = symbol->operation;
      next.operands_.assign(std::move_iterator(stack.end() - 2), std::move_iterator(stack.end()));
      stack.resize(stack.size() - 2);
    } else if (dimension != dimensions.end()) {
      next.dimension_ = dimension - dimensions.begin();
    } else if (number && limited(*number)) {
      next.number_ = *number;
    } else {
      throw UserError("'{}' is out of place in a formula, or too large", word);
    }
    stack.push_back(std::move(next));
  }
  if (stack.size() != 1) {
    throw UserError("a formula has {} values", stack.size());
  }
  return std::move(stack.front());
}

Value Formula::at(const Sizes& sizes) const {
  if (operands_.empty()) {
    return dimension_ ? sizes[*dimension_] : number_;
  }
  const Value first = operands_.front().at(sizes);
  const Value second = operands_.back().at(sizes);
  return first && second ? operation_(*first, *second) : std::nullopt;
}

bool Formula::uses(std::size_t dimension) const {
  return dimension_ == dimension ||
         std::ranges::any_of(operands_, [=](const Formula& part) { return part.uses(dimension); });
}

}  // namespace assay::opinfo
