#ifndef EXAMPLE_OPERATORS_H
#define EXAMPLE_OPERATORS_H

#include "tensor.h"

/* Invalid arguments leave a reason. Without one, a null result means that memory ran out. */
typedef struct Outcome {
  AssayTensor* result;
  const char* invalid;
} Outcome;

struct AssayOperator {
  const char* name;
  Outcome (*run)(const AssayValue* arguments);
};

/* NULL if there is none of that name. */
const AssayOperator* find_operator(const char* name);

#endif /* EXAMPLE_OPERATORS_H */
