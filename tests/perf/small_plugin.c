/* A plug-in with two overloads, which it passes on to the library at INNER. Its `call` costs a
 * known amount more. It reads SMALL_DEVICE, SMALL_CRASH, SMALL_PLAIN and SMALL_NO_GRAD from the
 * environment when it is loaded. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

static const AssayPlugin* inner;
static const char* device;
static const char* crashing;
static int is_plain;
static int fails_backward;

__attribute__((constructor)) static void read_environment(void) {
  device = getenv("SMALL_DEVICE");
  crashing = getenv("SMALL_CRASH");
  is_plain = getenv("SMALL_PLAIN") != NULL;
  fails_backward = getenv("SMALL_NO_GRAD") != NULL;
}

static const AssayInfo* small_info(AssayBackend* backend) {
  static AssayInfo info;
  info = *inner->info(backend);
  info.device = device != NULL ? device : "cpu";
  info.capabilities = is_plain ? 0 : info.capabilities;
  return &info;
}

static AssayStatus small_lookup(AssayBackend* backend, const char* name, const AssayOperator** op) {
  if (crashing != NULL && strcmp(name, crashing) == 0) {
    abort();
  }
  const int known = strcmp(name, "neg") == 0 || strcmp(name, "exp_") == 0;
  return known ? inner->lookup(backend, name, op) : ASSAY_UNSUPPORTED;
}

static AssayStatus small_call(AssayBackend* backend, const AssayOperator* op,
                              const AssayValue* arguments, size_t argument_count,
                              const AssayValue** results, size_t* result_count) {
  __asm__ volatile(".rept 100\nnop\n.endr");
  return inner->call(backend, op, arguments, argument_count, results, result_count);
}

static AssayStatus failing_require_grad(AssayBackend* backend, AssayTensor* tensor) {
  (void)backend;
  (void)tensor;
  return ASSAY_FAILED;
}

const AssayPlugin* assay_plugin(void) {
  static AssayPlugin table;
  inner = ((const AssayPlugin* (*)(void))dlsym(dlopen(INNER, RTLD_NOW), "assay_plugin"))();
  table = *inner;
  table.info = small_info;
  table.lookup = small_lookup;
  table.call = small_call;
  table.require_grad = fails_backward ? failing_require_grad : inner->require_grad;
  return &table;
}
