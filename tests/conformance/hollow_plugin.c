/* A plug-in with memory but no kernels. Its one option, `flaw=NAME`, makes it misbehave. */
#include <stdlib.h>
#include <string.h>

#include "assay/api/abi.h"

struct AssayBuffer {
  size_t bytes;
  size_t guard;
  char data[];
};

struct AssayTensor {
  AssayBuffer* buffer;
  AssayGeometry geometry;
  int64_t sizes[16];
  int64_t strides[16];
};

static const char* flaw = "";

static int has_flaw(const char* name) { return strcmp(flaw, name) == 0; }

static AssayStatus open_backend(const char* const* options, size_t count, AssayBackend** backend) {
  flaw = count > 0 ? strchr(options[0], '=') + 1 : "";
  if (has_flaw("dies_on_opening")) {
    abort();
  }
  *backend = NULL;
  return ASSAY_OK;
}

static void close_backend(AssayBackend* backend) { (void)backend; }

static const char* last_error(AssayBackend* backend) {
  (void)backend;
  return "nothing \x1b[2Jhere \xff";
}

static const AssayInfo* info(AssayBackend* backend) {
  (void)backend;
  static const AssayInfo answer = {sizeof answer, "hollow", "1", "cpu", 0, 0, 0, 0};
  return &answer;
}

static AssayStatus allocate(AssayBackend* backend, size_t bytes, size_t guard, AssayDevice device,
                            AssayBuffer** buffer) {
  (void)backend, (void)device;
  *buffer = calloc(1, sizeof **buffer + bytes + 2 * guard);
  (*buffer)->bytes = bytes;
  (*buffer)->guard = guard;
  return ASSAY_OK;
}

static void release_buffer(AssayBackend* backend, AssayBuffer* buffer) {
  (void)backend;
  free(buffer);
}

static AssayStatus upload(AssayBackend* backend, AssayBuffer* buffer, size_t offset,
                          const void* source, size_t bytes) {
  (void)backend;
  memcpy(buffer->data + (has_flaw("upload_ignores_offset") ? 0 : offset), source, bytes);
  return ASSAY_OK;
}

static AssayStatus download(AssayBackend* backend, AssayBuffer* buffer, size_t offset, void* target,
                            size_t bytes) {
  (void)backend;
  memcpy(target, buffer->data + offset, bytes);
  return ASSAY_OK;
}

static AssayStatus make_tensor(AssayBackend* backend, AssayBuffer* buffer,
                               const AssayGeometry* geometry, AssayTensor** tensor) {
  (void)backend;
  *tensor = calloc(1, sizeof **tensor);
  (*tensor)->buffer = buffer;
  (*tensor)->geometry = *geometry;
  for (int32_t axis = 0; axis < geometry->rank; ++axis) {
    (*tensor)->sizes[axis] = geometry->sizes[axis];
    (*tensor)->strides[axis] = geometry->strides[axis];
  }
  return ASSAY_OK;
}

static void release_tensor(AssayBackend* backend, AssayTensor* tensor) {
  (void)backend;
  free(tensor);
}

static AssayStatus describe(AssayBackend* backend, AssayTensor* tensor, AssayTensorInfo* answer) {
  (void)backend;
  answer->dtype = tensor->geometry.dtype;
  answer->rank = has_flaw("absurd_rank") ? 1000000 : tensor->geometry.rank;
  answer->sizes = tensor->sizes;
  answer->strides = tensor->strides;
  answer->offset = tensor->geometry.offset;
  answer->storage_id = (uintptr_t)tensor->buffer;
  answer->storage_bytes = tensor->buffer->bytes;
  return ASSAY_OK;
}

static AssayStatus read_tensor(AssayBackend* backend, AssayTensor* tensor, size_t offset,
                               void* target, size_t bytes) {
  return download(backend, tensor->buffer, tensor->buffer->guard + offset, target, bytes);
}

static AssayStatus lookup(AssayBackend* backend, const char* name, const AssayOperator** op) {
  (void)backend;
  *op = (const AssayOperator*)name;
  return has_flaw("") ? ASSAY_UNSUPPORTED : ASSAY_OK;
}

static AssayStatus call(AssayBackend* backend, const AssayOperator* op, const AssayValue* arguments,
                        size_t argument_count, const AssayValue** results, size_t* result_count) {
  (void)backend, (void)op, (void)arguments, (void)argument_count;
  *results = NULL;
  *result_count = 1;
  return has_flaw("null_results") ? ASSAY_OK : ASSAY_FAILED;
}

const AssayPlugin* assay_plugin(void) {
  /* It ends before the optional entries, as an older plug-in's table would. */
  static const AssayPlugin table = {
      .struct_size = offsetof(AssayPlugin, sync),
      .abi_version = ASSAY_ABI_VERSION,
      .open = open_backend,
      .close = close_backend,
      .last_error = last_error,
      .info = info,
      .allocate = allocate,
      .release_buffer = release_buffer,
      .upload = upload,
      .download = download,
      .make_tensor = make_tensor,
      .release_tensor = release_tensor,
      .describe = describe,
      .read = read_tensor,
      .lookup = lookup,
      .call = call,
  };
  return &table;
}
