// Lets the elements of an array share work, such as the sum of their row.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace assay::opinfo {

/// The same function of an index, computed once for each. Copies share what they remember, and the
/// references that they return last as long as one of them does.
template <class Function>
auto memoized(Function function) {
  using Value = std::invoke_result_t<Function, std::int64_t>;
  // A sample of a large result asks for a few indices that lie far apart.
  constexpr std::size_t page_length = 16;
  using Page = std::array<std::optional<Value>, page_length>;
  struct Memo {
    Function function;
    std::vector<std::unique_ptr<Page>> pages;
  };
  return
      [memo = std::make_shared<Memo>(Memo{std::move(function)})](std::int64_t i) -> const Value& {
        const std::size_t number = i / page_length;
        if (number >= memo->pages.size()) {
          memo->pages.resize(number + 1);
        }
        if (memo->pages[number] == nullptr) {
          memo->pages[number] = std::make_unique<Page>();
        }
        std::optional<Value>& known = (*memo->pages[number])[i % page_length];
        return known ? *known : known.emplace(memo->function(i));
      };
}

}  // namespace assay::opinfo
