// Windows that slide over the planes of an image, for pooling, convolution and col2im.
#pragma once

#include "assay/opinfo/patterns/images.h"

namespace assay::opinfo {

/// One dimension of a window. At each of its `places`, each of its `kernel` taps lies on one of
/// the `size` elements, or on padding.
struct Window {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  bool ceil_mode = false;  ///< The last place may reach past the padding.
  std::int64_t size = 0;
  std::int64_t places = 0;

  std::int64_t span() const { return (kernel - 1) * dilation + 1; }
  std::int64_t element(std::int64_t place, std::int64_t tap) const {
    return place * stride + tap * dilation - padding;
  }
  /// The size that the places cover, to the last tap and without the padding.
  std::int64_t covered() const { return element(places - 1, kernel - 1) + 1 - padding; }

  /// Sets `size`, and the `places` that it has room for.
  void slide_over(std::int64_t new_size);
};

using Windows = std::vector<Window>;

/// One field of each dimension: `each(windows, &Window::places)`.
Shape each(const Windows& windows, std::int64_t Window::* field);

/// Reads `stride`, `padding`, `dilation` and `ceil_mode`, as far as the overload has them. One
/// number stands for all dimensions, and in pooling no stride for the kernel's size.
Windows read_windows(const Arguments& arguments, const Shape& kernel);

/// A list of one number for each dimension, or of one for all.
Shape per_dimension(const Arguments& arguments, std::string_view name, std::size_t dims);

/// Slides each dimension over its size, and requires room for one place.
void slide_over(Windows& windows, const Shape& space);

/// The windows of a pooling operator over an image, both checked.
Windows pooling_windows(const Arguments& arguments, const Array& image, std::size_t dims);

/// Makes the last axes of a tensor with an element for each place follow the image's `D`, `H` and
/// `W`. If `transposed`, it is the image that has an element for each place.
void follow_windows(Sites& sites, std::string_view parameter, const Windows& windows,
                    bool transposed = false);

/// Those of `image_dimensions`, for an operator whose windows have a fixed stride.
void pooling_dimensions(Sites& sites, std::size_t dims);

/// A tap of the window that lies on an element at some place. Each is a row-major index.
struct Contact {
  std::int64_t place = 0;
  std::int64_t tap = 0;
  std::int64_t element = 0;
};

/// Visits each contact that has one place, one tap or one element, as `fixed` says.
void for_each_contact(const Windows& windows, std::int64_t Contact::* fixed, std::int64_t index,
                      const std::function<void(const Contact&)>& visit);

/// Whether the window has a tap on the element when it is at this place.
bool covers(const Windows& windows, std::int64_t place, std::int64_t element);

/// Valid windows over the space. `cost` is how many times the oracle visits each contact.
Windows draw_windows(Draw& draw, const Shape& space, std::int64_t cost);

/// Sets the arguments that describe the windows. It may give them a flaw, but keeps their `places`.
void set_windows(Draw& draw, Windows& windows);

/// Sets a list of one number for each dimension, as one number if that is drawn and possible.
void set_per_dimension(Draw& draw, std::string_view name, const Shape& numbers);

}  // namespace assay::opinfo
