// Images: tensors of shape [batch, channels, space...], whose batch some operators let be absent.
// A plane is the space of one channel, and has `dims` dimensions.
#pragma once

#include <functional>

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

enum class Batch : bool { optional, required };

/// An image with more elements than this is about a size threshold.
inline constexpr std::int64_t large_count = 16384;

Shape space_of(const Shape& sizes, std::size_t dims);
/// The same planes with another space.
Shape with_space(const Shape& sizes, const Shape& space);
std::int64_t plane_count(const Shape& sizes, std::size_t dims);
std::int64_t channels_of(const Shape& sizes, std::size_t dims);

/// The shape of an image, whose rank may be a flaw.
Shape draw_image_shape(Draw& draw, std::size_t dims, Batch batch);

/// Draws a tensor of the sample's dtype, unless another is the flaw.
TensorSpec draw_companion(Draw& draw, std::string_view name, const Shape& sizes);

/// The same for `grad_output`, whose shape may be a flaw too.
void draw_grad_output(Draw& draw, Shape sizes);

/// Requires the rank of an image, and a space that is not empty.
void require_image(const Array& image, std::size_t dims, Batch batch);

/// Requires that `other` has the dtype of `image`.
void require_same_dtype(const Result& image, const Array& other);

/// Requires that the argument `grad_output` is like the result of `image`, whose planes are
/// `space`.
void require_grad_output(const Arguments& arguments, const Result& image, const Shape& space);

/// An image with planes of `space`, each made from its own plane of `source`. `element` gets the
/// index at which that plane starts, and the place within the new one.
Array map_planes(const Array& source, const Shape& space,
                 std::function<Number(std::int64_t start, std::int64_t place)> element);

/// The memory format that PyTorch sees in an image's strides. Its guess for strides that merely
/// resemble channels-last ones is left open.
enum class MemoryFormat : std::uint8_t { contiguous, open, channels_last };
MemoryFormat memory_format_of(const Operand& image, std::size_t dims);

Result in_format(MemoryFormat format, Result result);

/// How kernels tile images, and which sizes models give them.
void tile_images(Sites& sites);

/// `N`, `C`, and as many of `D`, `H` and `W` as the image has dimensions of space. If the size of
/// the result is an argument, also `out_D`, `out_H` and `out_W`.
void image_dimensions(Sites& sites, std::size_t dims);

/// A family whose samples and oracle are written for any number of spatial dimensions.
OpInfo image_family(std::string_view family, DtypeSet dtypes, std::size_t dims,
                    void (*draw)(Draw&, std::size_t), Meta (*meta)(const Arguments&, std::size_t),
                    Expected (*eval)(const Arguments&, std::size_t));

}  // namespace assay::opinfo
