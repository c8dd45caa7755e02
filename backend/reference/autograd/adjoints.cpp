#include "assay/reference/autograd/adjoints.h"

#include "assay/reference/kernels/copy.h"
#include "assay/reference/kernels/reduce.h"
#include "assay/reference/operators.h"

namespace assay::reference {
namespace {

/// A vector that stands for the range of a storage that two geometries span.
class Frame {
 public:
  Frame(const Geometry& first, const Geometry& second)
      : start_(std::min(first.offset, second.offset)),
        length_(std::max(end_of(first), end_of(second)) - start_) {}

  Tensor window(const Tensor& vector, const Geometry& geometry) const {
    return as_strided(vector, geometry.sizes, geometry.strides, geometry.offset - start_);
  }

  /// Adds each value to its address, in a vector of zeros.
  Tensor spread(const Tensor& values, const Geometry& geometry) const {
    Tensor vector = zeros({length_}, values.dtype(), values.device());
    if (!may_overlap_itself(geometry.sizes, geometry.strides)) {
      copy_(window(vector, geometry), values);
      return vector;
    }
    const Tensor addresses = where(full({length_}, true, Dtype::boolean, values.device()))[0];
    return scatter_add(vector, 0, reshape(window(addresses, geometry), {-1}),
                       reshape(values, {-1}));
  }

  /// The inverse, for a gradient: elements that share an address get equal parts of it.
  Tensor collect(const Tensor& vector, const Geometry& geometry) const {
    if (!may_overlap_itself(geometry.sizes, geometry.strides)) {
      return window(vector, geometry);
    }
    const Tensor ones = full(geometry.sizes, 1, Dtype::int64, vector.device());
    const Tensor counts = window(spread(ones, geometry), geometry);
    return div(to(window(vector, geometry), compute_dtype(vector.dtype())), counts);
  }

 private:
  static std::int64_t end_of(const Geometry& geometry) {
    return geometry.offset + extent(geometry.sizes, geometry.strides);
  }

  std::int64_t start_;
  std::int64_t length_;
};

bool is_empty(const Geometry& geometry) { return checked_numel(geometry.sizes) == 0; }

}  // namespace

Tensor conj(const Tensor& tensor) {
  if (!is_complex(tensor.dtype())) {
    return tensor;
  }
  return tensor.is_number() ? wrap_number(conj(tensor.item())) : _conj_physical(tensor);
}

Tensor to(const Tensor& tensor, Dtype dtype) {
  return tensor.dtype() == dtype && !tensor.is_number() ? tensor : _to_copy(tensor, dtype);
}

Tensor sum_to_size(const Tensor& gradient, IntList sizes) {
  if (same(gradient.sizes(), sizes)) {
    return gradient;
  }
  if (!same(broadcast(gradient.sizes(), sizes), gradient.sizes())) {
    refuse("a gradient {} does not fit a tensor of shape {}", text(gradient), text(sizes));
  }
  const int leading = gradient.rank() - sizes.length();
  Dims dims(gradient.rank());
  std::size_t count = 0;
  for (int d = 0; d < gradient.rank(); ++d) {
    if (gradient.size(d) != (d < leading ? 1 : sizes[d - leading])) {
      dims[count++] = d;
    }
  }
  return reshape(count == 0 ? gradient : sum(gradient, IntList(dims.data(), count)), sizes);
}

Tensor unreduce(const Tensor& gradient, IntList sizes, ReducedDims dims) {
  return expand(dims.all() ? gradient : reshape(gradient, dims.apply(sizes, true)), sizes);
}

Tensor narrow_adjoint(const Tensor& gradient, IntList sizes, std::int64_t dim, std::int64_t start) {
  Tensor whole = zeros(sizes, gradient.dtype(), gradient.device());
  copy_(narrow(whole, dim, start, gradient.size(wrap_dim(dim, gradient.rank()))), gradient);
  return whole;
}

Tensor as_strided_adjoint(const Tensor& gradient, const Geometry& from, const Geometry& to) {
  if (is_empty(from) || is_empty(to)) {
    return zeros(to.sizes, gradient.dtype(), gradient.device());
  }
  const Frame frame(from, to);
  return frame.collect(frame.spread(gradient, from), to);
}

Tensor without_region(const Tensor& gradient, const Geometry& whole, const Geometry& hole) {
  if (is_empty(whole) || is_empty(hole)) {
    return gradient;
  }
  const Frame frame(whole, hole);
  const Tensor vector = frame.spread(gradient, whole);
  copy_(frame.window(vector, hole), zeros({}, vector.dtype(), vector.device()));
  return frame.collect(vector, whole);
}

}  // namespace assay::reference
