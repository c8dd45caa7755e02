// What a small call costs. The same source builds against the reference backend and libtorch;
// ci/budgets.txt holds the reference to its counts.
#include <assay/case.h>

#ifdef ASSAY_LIBTORCH
#include "dispatch_libtorch.h"
#else
#include "dispatch_reference.h"
#endif

namespace {

using assay::Meter;
using assay::opaque;
using namespace library;

Tensor matrix() { return ones({2, 2}, float32); }

/// Declares view, add and add_ for one kind of operand. The twins show that no fast path is tied
/// to a shape or a dtype.
bool add_twins(const std::string& suffix, Tensor (*make)()) {
  assay::add_case("dispatch/view" + suffix, [=](Meter& meter) {
    const Tensor x = make();
    meter.measure([&, all = opaque(-1)] { return view(x, {all}); });
  });
  assay::add_case("dispatch/add" + suffix, [=](Meter& meter) {
    const Tensor x = make();
    const Tensor y = make();
    meter.measure([&] { return add(x, y); });
  });
  return assay::add_case("dispatch/add_" + suffix, [=](Meter& meter) {
    const Tensor x = make();
    const Tensor y = make();
    meter.measure([&] { add_(x, y); });
  });
}

const bool twins_added = add_twins("", matrix) &&
                         add_twins("/rank3", [] { return ones({2, 2, 2}, float32); }) &&
                         add_twins("/float64", [] { return ones({2, 2}, float64); });

ASSAY_CASE("dispatch/reshape") {
  const Tensor x = matrix();
  meter.measure([&, all = opaque(-1)] { return reshape(x, {all}); });
}

ASSAY_CASE("dispatch/reshape_copy") {
  const Tensor x = transpose(matrix(), 0, 1);
  meter.measure([&, all = opaque(-1)] { return reshape(x, {all}); });
}

ASSAY_CASE("dispatch/as_strided") {
  const Tensor x = matrix();
  meter.measure([&, size = opaque(4), one = opaque(1)] { return as_strided(x, {size}, {one}); });
}

ASSAY_CASE("dispatch/transpose") {
  const Tensor x = matrix();
  meter.measure([&, zero = opaque(0), one = opaque(1)] { return transpose(x, zero, one); });
}

ASSAY_CASE("dispatch/narrow") {
  const Tensor x = matrix();
  meter.measure([&, zero = opaque(0), one = opaque(1)] { return narrow(x, zero, zero, one); });
}

ASSAY_CASE("dispatch/narrow_copy") {
  const Tensor x = matrix();
  meter.measure([&, zero = opaque(0), one = opaque(1)] { return narrow_copy(x, zero, zero, one); });
}

ASSAY_CASE("dispatch/narrow_copy_out") {
  const Tensor x = matrix();
  Tensor out = ones({1, 2}, float32);
  meter.measure(
      [&, zero = opaque(0), one = opaque(1)] { narrow_copy_out(out, x, zero, zero, one); });
}

ASSAY_CASE("dispatch/narrow_copy_out/transposed") {
  const Tensor x = transpose(matrix(), 0, 1);
  Tensor out = ones({1, 2}, float32);
  meter.measure(
      [&, zero = opaque(0), one = opaque(1)] { narrow_copy_out(out, x, zero, zero, one); });
}

ASSAY_CASE("dispatch/empty") {
  meter.measure([two = opaque(2)] { return empty({two, two}); });
}

ASSAY_CASE("dispatch/add_scalar") {
  const Tensor x = matrix();
  meter.measure([&, one = opaque(1)] { return add(x, one); });
}

ASSAY_CASE("dispatch/add_out") {
  const Tensor x = matrix();
  const Tensor y = matrix();
  Tensor out = matrix();
  meter.measure([&] { add_out(out, x, y); });
}

ASSAY_CASE("dispatch/sum") {
  const Tensor x = matrix();
  meter.measure([&] { return sum(x); });
}

ASSAY_CASE("dispatch/mm") {
  const Tensor x = matrix();
  const Tensor y = matrix();
  meter.measure([&] { return mm(x, y); });
}

ASSAY_CASE("dispatch/add_boxed") {
  const Tensor x = matrix();
  const Tensor y = matrix();
  const Handle handle = find_handle("add_", "Tensor");
  meter.measure([&, one = opaque(1)] { return call_boxed(handle, x, y, one); });
}

ASSAY_CASE("dispatch/add_by_name") {
  const Tensor x = matrix();
  const Tensor y = matrix();
  meter.measure([&, name = opaque(std::string_view("add_"))] { return call_by_name(name, x, y); });
}

std::vector<Tensor> thousand_numbers() {
  std::vector<Tensor> tensors(1000);
  std::ranges::generate(tensors, [] { return ones({}, float32); });
  return tensors;
}

ASSAY_CASE("dispatch/foreach_scalar") {
  const std::vector<Tensor> tensors = thousand_numbers();
  meter.measure([&, one = opaque(1)] { _foreach_add_(tensors, one); }, 2);
}

ASSAY_CASE("dispatch/foreach_tensor") {
  const std::vector<Tensor> tensors = thousand_numbers();
  const Tensor one = ones({}, float32);
  meter.measure([&] { _foreach_add_(tensors, one); }, 2);
}

ASSAY_CASE("dispatch/backward_view") {
  const Tensor x = require_grad(matrix());
  meter.measure(
      [&, four = opaque(4), all = opaque(-1)] { backward(mean(view(pow(x, four), {all}))); });
}

ASSAY_CASE("dispatch/backward_reshape") {
  const Tensor x = require_grad(matrix());
  meter.measure(
      [&, four = opaque(4), all = opaque(-1)] { backward(mean(reshape(pow(x, four), {all}))); });
}

ASSAY_CASE("dispatch/add_profiled") {
  const Tensor x = matrix();
  const Tensor y = matrix();
  const Profiling recording;
  // Enough calls to include their share of a new block.
  meter.measure([&] { return add(x, y); }, 1024);
}

#ifndef ASSAY_LIBTORCH

/// The ways in which resolving by name could come to depend on the tensors' size, at two sizes.
/// The call that succeeds is a view, whose own cost does not.
bool add_resolution_cases(const std::string& suffix, std::int64_t size) {
  assay::add_case("resolve/match" + suffix, [=](Meter& meter) {
    const Tensor x = ones({size, size}, float32);
    meter.measure([&] { return call("view", {x, float32}); });
  });
  return assay::add_case("resolve/mismatch" + suffix, [=](Meter& meter) {
    const Tensor x = ones({size, size}, float32);
    meter.measure([&] {
      try {
        call("add_", {x, "text"});
      } catch (const Error& error) {
        assay::keep(error);
      }
    });
  });
}

const bool resolution_added = add_resolution_cases("", 2) && add_resolution_cases("/large", 512);

#endif

}  // namespace
