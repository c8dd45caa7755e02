#include "tensor.h"

#include <stdlib.h>

static int64_t count_of(const Shape* shape) {
  int64_t count = 1;
  for (int32_t dim = 0; dim < shape->rank; ++dim) {
    count *= shape->sizes[dim];
  }
  return count;
}

AssayBuffer* buffer_new(size_t bytes, size_t guard) {
  AssayBuffer* const buffer = malloc(sizeof *buffer + bytes + 2 * guard);
  if (buffer != NULL) {
    *buffer = (AssayBuffer){.users = 1, .bytes = bytes, .guard = guard};
  }
  return buffer;
}

AssayTensor* tensor_on(AssayBuffer* buffer, const Shape* shape) {
  AssayTensor* const tensor = malloc(sizeof *tensor);
  if (tensor == NULL) {
    return NULL;
  }
  ++buffer->users;
  *tensor = (AssayTensor){.buffer = buffer,
                          .data = (float*)(buffer->block + buffer->guard),
                          .shape = *shape,
                          .count = count_of(shape)};
  int64_t stride = 1;
  for (int32_t dim = shape->rank - 1; dim >= 0; --dim) {
    tensor->strides[dim] = stride;
    stride *= shape->sizes[dim] > 1 ? shape->sizes[dim] : 1;
  }
  return tensor;
}

AssayTensor* tensor_new(const Shape* shape) {
  AssayBuffer* const buffer = buffer_new((size_t)count_of(shape) * sizeof(float), 0);
  if (buffer == NULL) {
    return NULL;
  }
  AssayTensor* const tensor = tensor_on(buffer, shape);
  buffer_release(buffer);
  return tensor;
}

void buffer_release(AssayBuffer* buffer) {
  if (--buffer->users == 0) {
    free(buffer);
  }
}

void tensor_release(AssayTensor* tensor) {
  buffer_release(tensor->buffer);
  free(tensor);
}
