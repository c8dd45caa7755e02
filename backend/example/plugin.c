/* A whole plug-in in plain C11. abi.h has the contract of each function in its table.
 *
 *   cc -std=c11 -shared -fPIC -I PREFIX/share/assay/include operators.c plugin.c tensor.c -lm \
 *      -o example.so
 *   assay run --backend ./example.so
 */
#include <string.h>

#include "operators.h"

/* A process opens one backend at a time, and calls it from one thread. */
struct AssayBackend {
  const char* error;
  AssayValue result;
};
static AssayBackend state;

static AssayStatus refuse(AssayStatus status, const char* reason) {
  state.error = reason;
  return status;
}

static AssayStatus made(const void* object) {
  return object != NULL ? ASSAY_OK : refuse(ASSAY_FAILED, "out of memory");
}

static AssayStatus start(const char* const* options, size_t option_count, AssayBackend** backend) {
  *backend = &state;
  return option_count == 0 ? ASSAY_OK : refuse(ASSAY_INVALID_ARGUMENT, "there are no options");
}

static void stop(AssayBackend* backend) {}

static const char* last_error(AssayBackend* backend) { return state.error; }

static const AssayInfo* info(AssayBackend* backend) {
  static const AssayInfo offer = {.struct_size = sizeof offer,
                                  .name = "example",
                                  .version = "1",
                                  .device = "cpu",
                                  .capabilities = ASSAY_CAN_VALIDATE,
                                  .max_rank = MAX_RANK};
  return &offer;
}

static AssayStatus allocate(AssayBackend* backend, size_t bytes, size_t guard, AssayDevice device,
                            AssayBuffer** buffer) {
  *buffer = buffer_new(bytes, guard);
  return made(*buffer);
}

static void release_buffer(AssayBackend* backend, AssayBuffer* buffer) { buffer_release(buffer); }

static AssayStatus upload(AssayBackend* backend, AssayBuffer* buffer, size_t offset,
                          const void* source, size_t bytes) {
  memcpy(buffer->block + offset, source, bytes);
  return ASSAY_OK;
}

static AssayStatus download(AssayBackend* backend, AssayBuffer* buffer, size_t offset, void* target,
                            size_t bytes) {
  memcpy(target, buffer->block + offset, bytes);
  return ASSAY_OK;
}

/* Without ASSAY_CAN_STRIDED, every geometry is contiguous and at offset 0. */
static AssayStatus make_tensor(AssayBackend* backend, AssayBuffer* buffer,
                               const AssayGeometry* geometry, AssayTensor** tensor) {
  if (geometry->dtype != ASSAY_FLOAT32 || geometry->rank > MAX_RANK) {
    return refuse(ASSAY_UNSUPPORTED, "a tensor must be float32, with up to 8 dimensions");
  }
  Shape shape = {.rank = geometry->rank};
  for (int32_t dim = 0; dim < shape.rank; ++dim) {
    shape.sizes[dim] = geometry->sizes[dim];
  }
  *tensor = tensor_on(buffer, &shape);
  return made(*tensor);
}

static void release_tensor(AssayBackend* backend, AssayTensor* tensor) { tensor_release(tensor); }

static AssayStatus describe(AssayBackend* backend, AssayTensor* tensor, AssayTensorInfo* answer) {
  *answer = (AssayTensorInfo){.struct_size = answer->struct_size,
                              .dtype = ASSAY_FLOAT32,
                              .rank = tensor->shape.rank,
                              .sizes = tensor->shape.sizes,
                              .strides = tensor->strides,
                              .storage_id = (uintptr_t)tensor->buffer,
                              .storage_bytes = tensor->buffer->bytes,
                              .device = ASSAY_DEVICE_BACKEND};
  return ASSAY_OK;
}

static AssayStatus read_storage(AssayBackend* backend, AssayTensor* tensor, size_t offset,
                                void* target, size_t bytes) {
  return download(backend, tensor->buffer, tensor->buffer->guard + offset, target, bytes);
}

static AssayStatus lookup(AssayBackend* backend, const char* name, const AssayOperator** op) {
  *op = find_operator(name);
  return *op != NULL ? ASSAY_OK : refuse(ASSAY_UNSUPPORTED, "there is no such operator");
}

static int32_t supports(AssayBackend* backend, const AssayOperator* op, AssayDtype dtype) {
  return dtype == ASSAY_FLOAT32;
}

static AssayStatus call(AssayBackend* backend, const AssayOperator* op, const AssayValue* arguments,
                        size_t argument_count, const AssayValue** results, size_t* result_count) {
  const Outcome outcome = op->run(arguments);
  if (outcome.invalid != NULL) {
    return refuse(ASSAY_INVALID_ARGUMENT, outcome.invalid);
  }
  backend->result = (AssayValue){sizeof(AssayValue), ASSAY_TAG_TENSOR, {.tensor = outcome.result}};
  *results = &backend->result;
  *result_count = 1;
  return made(outcome.result);
}

const AssayPlugin* assay_plugin(void) {
  static const AssayPlugin table = {
      .struct_size = sizeof table,
      .abi_version = ASSAY_ABI_VERSION,
      .open = start,
      .close = stop,
      .last_error = last_error,
      .info = info,
      .allocate = allocate,
      .release_buffer = release_buffer,
      .upload = upload,
      .download = download,
      .make_tensor = make_tensor,
      .release_tensor = release_tensor,
      .describe = describe,
      .read = read_storage,
      .lookup = lookup,
      .supports = supports,
      .call = call,
  };
  return &table;
}
