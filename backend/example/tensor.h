/* The example's tensors: contiguous float32, in host memory. */
#ifndef EXAMPLE_TENSOR_H
#define EXAMPLE_TENSOR_H

#include "assay/api/abi.h"

enum { MAX_RANK = 8 };

/* Freed with the last of its users: the harness, and each tensor that lies on it. */
struct AssayBuffer {
  size_t users;
  size_t bytes;
  size_t guard;
  _Alignas(max_align_t) unsigned char block[]; /* guard + bytes + guard */
};

typedef struct Shape {
  int32_t rank;
  int64_t sizes[MAX_RANK];
} Shape;

struct AssayTensor {
  AssayBuffer* buffer;
  float* data;
  Shape shape;
  int64_t count;
  int64_t strides[MAX_RANK];
};

/* These three return NULL when memory runs out. */
AssayBuffer* buffer_new(size_t bytes, size_t guard);
AssayTensor* tensor_on(AssayBuffer* buffer, const Shape* shape);
AssayTensor* tensor_new(const Shape* shape);

void buffer_release(AssayBuffer* buffer);
void tensor_release(AssayTensor* tensor);

#endif /* EXAMPLE_TENSOR_H */
