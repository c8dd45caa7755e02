// Derives the _foreach_ forms of a family. Each equals a loop over the members, so an error in one
// member leaves those before it written.
#pragma once

#include <vector>

#include "assay/reference/dispatch/forms.h"
#include "assay/reference/kernels/batch.h"
#include "assay/reference/kernels/map_each.h"

namespace assay::reference::forms {

/// Refuses lists that are empty or differ in length, and a tensor that is not 0-dim.
class ListCheck {
 public:
  void add(TensorList list);
  void add(ScalarList list) { add_length(list.size()); }
  static void add(const Tensor& shared);
  static void add(const auto& /*option*/) {}

  std::size_t length() const { return length_; }

  /// That of a first member. Other members may be elsewhere.
  Device device() const { return device_; }

 private:
  void add_length(std::size_t length);

  std::size_t length_ = 0;
  Device device_ = Device::cpu;
};

template <class... Arguments>
ListCheck check_lists(const Arguments&... arguments) {
  ListCheck check;
  (check.add(arguments), ...);
  return check;
}

/// The elements of a vector that stands for a list of Scalars. Waits for the device.
std::vector<Scalar> unpack_scalars(const Tensor& vector);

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

/// Out of line, so that the overloads whose members have the same types share one copy.
template <class Form, class... Arguments>
[[gnu::noinline]] auto call_member(const Arguments&... arguments) {
  return record_if_tracked<Form>(arguments...);
}

/// Applies a per-tensor form, which does its own recording, to each member.
template <class Form>
struct Foreach {
  template <class... Arguments>
  static auto run(const Arguments&... arguments) {
    const ListCheck lists = check_lists(arguments...);
    if constexpr (std::is_void_v<decltype(Form::run(member(arguments, 0)...))>) {
      in_batch(lists.device(), [&] {
        for (std::size_t i = 0; i < lists.length(); ++i) {
          call_member<Form>(member(arguments, i)...);
        }
      });
    } else {
      std::vector<Tensor> results(lists.length());
      in_batch(lists.device(), [&] {
        for (std::size_t i = 0; i < lists.length(); ++i) {
          results[i] = call_member<Form>(member(arguments, i)...);
        }
      });
      return results;
    }
  }

  // After three lists, as in addcmul, a tensor is a vector of Scalars.

  static auto run(TensorList self, TensorList first, TensorList second, const Tensor& scalars) {
    return run(self, first, second, ScalarList(unpack_scalars(scalars)));
  }

  static void run(TensorList out, TensorList self, TensorList first, TensorList second,
                  const Tensor& scalars) {
    run(out, self, first, second, ScalarList(unpack_scalars(scalars)));
  }
};

/// The members share all other operands of a pointwise family, which can be converted once.
template <class Family, class... Shared>
concept MapsEach = !(PerMember<Shared> || ...) && requires(Tensor self, const Shared&... shared) {
  Family::express(self, shared...);
};

/// Writes in place if `results` is empty.
template <class Family, class... Shared>
void map_members(TensorList self, std::span<Tensor> results, const Shared&... shared) {
  in_batch(check_lists(self, shared...).device(), [&] {
    for (std::size_t i = 0; i < self.size();) {
      i += map_each(Family::express(self[i], shared...), self.subspan(i),
                    results.empty() ? results : results.subspan(i));
    }
  });
}

template <class Family>
struct ForeachFunctional {
  template <class First, class... Others>
  static std::vector<Tensor> run(const First& first, const Others&... others) {
    if constexpr (PerMember<First> && MapsEach<Family, Others...>) {
      if (tracked(first, others...) == 0) {
        std::vector<Tensor> results(first.size());
        map_members<Family>(first, results, others...);
        return results;
      }
    }
    return Foreach<Functional<Family>>::run(first, others...);
  }
};

template <class Family>
struct ForeachInPlace {
  template <class... Others>
  static void run(TensorList self, const Others&... others) {
    if constexpr (MapsEach<Family, Others...>) {
      if (tracked(self, others...) == 0) {
        map_members<Family>(self, {}, others...);
        return;
      }
    }
    Foreach<InPlace<Family>>::run(self, others...);
  }
};

template <class Family>
using ForeachOut = Foreach<Out<Family>>;

}  // namespace assay::reference::forms
