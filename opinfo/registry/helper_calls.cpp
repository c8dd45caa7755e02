#include "assay/opinfo/registry/helper_calls.h"

#include <algorithm>
#include <array>

namespace assay::opinfo {
namespace {

Call call_of(std::string_view overload, std::initializer_list<Argument> after_self = {}) {
  Call call = Call::with_defaults(*find_schema(overload));
  call.arguments.front() = TensorSpec();
  std::ranges::copy(after_self, call.arguments.begin() + 1);
  return call;
}

}  // namespace

Call clone_call() { return call_of("clone"); }

Call view_call(const Geometry& geometry) {
  return call_of("as_strided", {geometry.sizes, geometry.strides, Scalar(geometry.offset)});
}

Call transpose_call(std::int64_t dim0, std::int64_t dim1) {
  return call_of("transpose.int", {Scalar(dim0), Scalar(dim1)});
}

Call narrow_call(std::int64_t dim, std::int64_t start, std::int64_t length) {
  return call_of("narrow", {Scalar(dim), Scalar(start), Scalar(length)});
}

Call reshape_call(const Shape& sizes) { return call_of("reshape", {sizes}); }
Call multiply_call(std::int64_t factor) { return call_of("mul_.Scalar", {Scalar(factor)}); }
Call add_call(std::int64_t term) { return call_of("add_.Scalar", {Scalar(term)}); }

bool is_helper(const Schema& schema) {
  const std::array calls = {clone_call(),         view_call({}),    transpose_call(0, 0),
                            narrow_call(0, 0, 0), reshape_call({}), multiply_call(0),
                            add_call(0)};
  return std::ranges::count(calls, &schema, &Call::schema) > 0;
}

}  // namespace assay::opinfo
