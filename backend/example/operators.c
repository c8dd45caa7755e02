#include "operators.h"

#include <math.h>
#include <string.h>

static Outcome invalid(const char* reason) { return (Outcome){.invalid = reason}; }

/* exp(Tensor self) -> Tensor */
static Outcome exponential(const AssayValue* arguments) {
  const AssayTensor* const self = arguments[0].as.tensor;
  AssayTensor* const result = tensor_new(&self->shape);
  for (int64_t i = 0; result != NULL && i < result->count; ++i) {
    result->data[i] = expf(self->data[i]);
  }
  return (Outcome){.result = result};
}

/* A Tensor slot may hold a plain number. That is read as a 0-dim tensor, kept in `number`. */
static AssayTensor operand_of(const AssayValue* value, float* number) {
  if (value->tag == ASSAY_TAG_TENSOR) {
    return *value->as.tensor;
  }
  *number = value->tag == ASSAY_TAG_FLOAT ? (float)value->as.real : (float)value->as.integer;
  return (AssayTensor){.data = number, .count = 1};
}

/* Shapes are matched from the last dimension, and missing ones have size 1. */
static int64_t size_from_end(const Shape* shape, int32_t back) {
  return back <= shape->rank ? shape->sizes[shape->rank - back] : 1;
}

/* The operand's element for a row-major position in the shape that it is broadcast to. */
static float broadcast_element(const AssayTensor* operand, const Shape* shape, int64_t position) {
  int64_t source = 0;
  for (int32_t back = 1; back <= operand->shape.rank; ++back) {
    if (size_from_end(&operand->shape, back) > 1) {
      source +=
          position % size_from_end(shape, back) * operand->strides[operand->shape.rank - back];
    }
    position /= size_from_end(shape, back);
  }
  return operand->data[source];
}

/* mul.Tensor(Tensor self, Tensor other) -> Tensor, and mul.Scalar */
static Outcome multiply(const AssayValue* arguments) {
  float numbers[2];
  const AssayTensor self = operand_of(&arguments[0], &numbers[0]);
  const AssayTensor other = operand_of(&arguments[1], &numbers[1]);
  Shape shape = {.rank = self.shape.rank > other.shape.rank ? self.shape.rank : other.shape.rank};
  for (int32_t back = 1; back <= shape.rank; ++back) {
    const int64_t left = size_from_end(&self.shape, back);
    const int64_t right = size_from_end(&other.shape, back);
    if (left != right && left != 1 && right != 1) {
      return invalid("mul: the shapes do not broadcast");
    }
    shape.sizes[shape.rank - back] = left == 1 ? right : left;
  }
  AssayTensor* const result = tensor_new(&shape);
  for (int64_t i = 0; result != NULL && i < result->count; ++i) {
    result->data[i] = broadcast_element(&self, &shape, i) * broadcast_element(&other, &shape, i);
  }
  return (Outcome){.result = result};
}

/* mm(Tensor self, Tensor mat2) -> Tensor */
static Outcome matrix_product(const AssayValue* arguments) {
  const AssayTensor* const self = arguments[0].as.tensor;
  const AssayTensor* const mat2 = arguments[1].as.tensor;
  if (self->shape.rank != 2 || mat2->shape.rank != 2) {
    return invalid("mm: both operands must be matrices");
  }
  const int64_t inner = self->shape.sizes[1];
  const int64_t columns = mat2->shape.sizes[1];
  if (mat2->shape.sizes[0] != inner) {
    return invalid("mm: self must have as many columns as mat2 has rows");
  }
  AssayTensor* const result = tensor_new(&(Shape){2, {self->shape.sizes[0], columns}});
  for (int64_t i = 0; result != NULL && i < result->count; ++i) {
    float sum = 0;
    for (int64_t k = 0; k < inner; ++k) {
      sum += self->data[i / columns * inner + k] * mat2->data[k * columns + i % columns];
    }
    result->data[i] = sum;
  }
  return (Outcome){.result = result};
}

const AssayOperator* find_operator(const char* name) {
  static const AssayOperator operators[] = {
      {"exp", exponential},
      {"mm", matrix_product},
      {"mul.Scalar", multiply},
      {"mul.Tensor", multiply},
  };
  for (size_t i = 0; i < sizeof operators / sizeof *operators; ++i) {
    if (strcmp(operators[i].name, name) == 0) {
      return &operators[i];
    }
  }
  return NULL;
}
