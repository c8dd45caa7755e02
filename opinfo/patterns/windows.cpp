#include "assay/opinfo/patterns/windows.h"

#include <algorithm>

namespace assay::opinfo {
namespace {

bool is_pooling(const Arguments& arguments) { return arguments.has("ceil_mode"); }

/// The tap that lies on the element at this place, or -1.
std::int64_t tap_on(const Window& window, std::int64_t place, std::int64_t element) {
  const std::int64_t distance = element - window.element(place, 0);
  const bool hit = distance >= 0 && distance < window.span() && distance % window.dilation == 0;
  return hit ? distance / window.dilation : -1;
}

/// Goes through the dimensions from the last, and so takes the fixed index apart as it puts the
/// others together.
class Traversal {
 public:
  Traversal(const Windows& windows, std::int64_t Contact::* fixed,
            const std::function<void(const Contact&)>& visit)
      : windows_(windows), fixed_(fixed), visit_(visit) {}

  void run(std::size_t dims, std::int64_t index, const Contact& inner, const Contact& scale) const {
    if (dims == 0) {
      visit_(inner);
      return;
    }
    const Window& window = windows_[dims - 1];
    const Contact extent = {window.places, window.kernel, window.size};
    const Contact next_scale = {scale.place * extent.place, scale.tap * extent.tap,
                                scale.element * extent.element};
    const std::int64_t outer = index / extent.*fixed_;
    along(window, index % extent.*fixed_, [&](std::int64_t place, std::int64_t tap) {
      const std::int64_t element = window.element(place, tap);
      if (tap >= 0 && element >= 0 && element < window.size) {
        run(dims - 1, outer,
            {inner.place + place * scale.place, inner.tap + tap * scale.tap,
             inner.element + element * scale.element},
            next_scale);
      }
    });
  }

 private:
  template <class Meet>
  void along(const Window& window, std::int64_t coordinate, const Meet& meet) const {
    if (fixed_ == &Contact::place) {
      for (std::int64_t tap = 0; tap < window.kernel; ++tap) {
        meet(coordinate, tap);
      }
    } else if (fixed_ == &Contact::tap) {
      for (std::int64_t place = 0; place < window.places; ++place) {
        meet(place, coordinate);
      }
    } else {
      const std::int64_t padded = coordinate + window.padding;
      const std::int64_t end = std::min(window.places, padded / window.stride + 1);
      for (std::int64_t place = std::max(0L, padded - window.span()) / window.stride; place < end;
           ++place) {
        meet(place, tap_on(window, place, coordinate));
      }
    }
  }

  const Windows& windows_;
  std::int64_t Contact::* fixed_;
  const std::function<void(const Contact&)>& visit_;
};

}  // namespace

void Window::slide_over(std::int64_t new_size) {
  size = new_size;
  const std::int64_t slack = size + 2 * padding - span() + (ceil_mode ? stride - 1 : 0);
  places = slack < 0 ? 0 : slack / stride + 1;
  if (ceil_mode && (places - 1) * stride >= size + padding) {
    --places;  // It would start past the last element.
  }
}

Shape each(const Windows& windows, std::int64_t Window::* field) {
  Shape values(windows.size());
  std::ranges::transform(windows, values.begin(), field);
  return values;
}

Shape per_dimension(const Arguments& arguments, std::string_view name, std::size_t dims) {
  Shape numbers = arguments.integers(name);
  require(numbers.size() == 1 || numbers.size() == dims, "a list has the wrong length");
  // PyTorch narrows them to 32 bits in some kernels and not in others.
  specified_if(std::ranges::max(numbers) < 1L << 31);
  numbers.resize(dims, numbers.front());
  return numbers;
}

Windows read_windows(const Arguments& arguments, const Shape& kernel) {
  const std::size_t dims = kernel.size();
  const bool tiles = is_pooling(arguments) && arguments.get<Shape>("stride") == Shape{};
  const Shape stride = tiles ? kernel : per_dimension(arguments, "stride", dims);
  const Shape padding = per_dimension(arguments, "padding", dims);
  const Shape dilation =
      arguments.has("dilation") ? per_dimension(arguments, "dilation", dims) : Shape(dims, 1);
  Windows windows(dims);
  for (std::size_t d = 0; d < dims; ++d) {
    require(kernel[d] > 0, "the kernel is empty");
    require(stride[d] > 0, "a stride is not positive");
    require(padding[d] >= 0, "the padding is negative");
    require(dilation[d] > 0, "a dilation is not positive");
    windows[d] = {kernel[d], stride[d], padding[d], dilation[d], arguments.flag("ceil_mode")};
  }
  return windows;
}

void slide_over(Windows& windows, const Shape& space) {
  for (std::size_t d = 0; d < windows.size(); ++d) {
    windows[d].slide_over(space[d]);
    require(windows[d].places > 0, "the window is larger than the padded image");
  }
}

Windows pooling_windows(const Arguments& arguments, const Array& image, std::size_t dims) {
  require_image(image, dims, Batch::optional);
  require(channels_of(image.sizes, dims) > 0, "the image has no channels");
  Windows windows = read_windows(arguments, per_dimension(arguments, "kernel_size", dims));
  for (const Window& window : windows) {
    require(window.padding <= window.kernel / 2, "the padding exceeds half of the kernel");
  }
  slide_over(windows, space_of(image.sizes, dims));
  return windows;
}

void follow_windows(Sites& sites, std::string_view parameter, const Windows& windows,
                    bool transposed) {
  constexpr auto from_end = std::to_array<std::string_view>({"W", "H", "D"});
  for (std::int64_t back = 1; back <= std::ssize(windows); ++back) {
    const std::int64_t stride = windows.end()[-back].stride;
    sites.follow(from_end[back - 1], parameter, -back, transposed ? stride : 1,
                 transposed ? 1 : stride);
  }
}

void pooling_dimensions(Sites& sites, std::size_t dims) {
  image_dimensions(sites, dims);
  const Arguments& arguments = sites.arguments();
  if (arguments.has("grad_output")) {
    const Windows windows = pooling_windows(arguments, arguments.tensor("self"), dims);
    follow_windows(sites, "grad_output", windows);
    follow_windows(sites, "indices", windows);
  }
}

void for_each_contact(const Windows& windows, std::int64_t Contact::* fixed, std::int64_t index,
                      const std::function<void(const Contact&)>& visit) {
  Traversal(windows, fixed, visit).run(windows.size(), index, {}, {1, 1, 1});
}

bool covers(const Windows& windows, std::int64_t place, std::int64_t element) {
  for (auto window = windows.rbegin(); window != windows.rend() && element >= 0; ++window) {
    if (tap_on(*window, place % window->places, element % window->size) < 0) {
      return false;
    }
    place /= window->places;
    element /= window->size;
  }
  return element == 0;
}

}  // namespace assay::opinfo
