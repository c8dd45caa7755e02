// Derives the _foreach_ forms of a pointwise family. Each equals a loop over the members.
#pragma once

#include <vector>

#include "assay/reference/dispatch/forms.h"
#include "assay/reference/kernels/map_each.h"

namespace assay::reference::forms {

template <class Argument>
concept PerMember = std::same_as<Argument, TensorList> || std::same_as<Argument, ScalarList>;

template <class Argument>
const auto& member(const Argument& argument, [[maybe_unused]] std::size_t index) {
  if constexpr (PerMember<Argument>) {
    return argument[index];
  } else {
    return argument;
  }
}

template <class... Arguments>
void check_lists(TensorList self, const Arguments&... arguments) {
  if (self.empty()) {
    refuse("the list of tensors is empty");
  }
  [[maybe_unused]] const auto check = [&]<class Argument>(const Argument& argument) {
    if constexpr (PerMember<Argument>) {
      if (argument.size() != self.size()) {
        refuse("the lists have different lengths, {} and {}", self.size(), argument.size());
      }
    } else if constexpr (std::same_as<Argument, Tensor>) {
      if (argument.rank() != 0) {
        refuse("the tensor that goes with the whole list must be 0-dim, not {}", text(argument));
      }
    }
  };
  (check(arguments), ...);
}

/// Writes in place if `results` is empty.
template <class Family, class... Arguments>
void run_each(TensorList self, std::span<Tensor> results, const Arguments&... arguments) {
  check_lists(self, arguments...);
  for (std::size_t i = 0; i < self.size();) {
    const std::size_t count = (PerMember<Arguments> || ...) ? 1 : self.size() - i;
    if (count > 1) {
      i += map_each(Family::express(self[i], member(arguments, i)...), self.subspan(i),
                    results.empty() ? results : results.subspan(i));
      continue;
    }
    if (results.empty()) {
      InPlace<Family>::run(self[i], member(arguments, i)...);
    } else {
      results[i] = Functional<Family>::run(self[i], member(arguments, i)...);
    }
    ++i;
  }
}

template <class Family>
struct ForeachFunctional {
  template <class... Arguments>
  static std::vector<Tensor> run(TensorList self, const Arguments&... arguments) {
    std::vector<Tensor> results(self.size());
    run_each<Family>(self, results, arguments...);
    return results;
  }

  template <class... Arguments>
  static std::vector<Tensor> record(TensorList self, const Arguments&... arguments) {
    check_lists(self, arguments...);
    std::vector<Tensor> results(self.size());
    for (std::size_t i = 0; i < self.size(); ++i) {
      results[i] = record_if_tracked<Functional<Family>>(self[i], member(arguments, i)...);
    }
    return results;
  }
};

template <class Family>
struct ForeachInPlace {
  template <class... Arguments>
  static void run(TensorList self, const Arguments&... arguments) {
    run_each<Family>(self, {}, arguments...);
  }

  template <class... Arguments>
  static void record(TensorList self, const Arguments&... arguments) {
    check_lists(self, arguments...);
    for (std::size_t i = 0; i < self.size(); ++i) {
      record_if_tracked<InPlace<Family>>(self[i], member(arguments, i)...);
    }
  }
};

template <class Family>
struct ForeachOut {
  template <class... Arguments>
  static void run(TensorList out, TensorList self, const Arguments&... arguments) {
    check_lists(self, out, arguments...);
    for (std::size_t i = 0; i < self.size(); ++i) {
      Out<Family>::run(out[i], self[i], member(arguments, i)...);
    }
  }

  template <class... Arguments>
  static void record(const Arguments&...) {
    refuse_gradient_of_out();
  }
};

}  // namespace assay::reference::forms
