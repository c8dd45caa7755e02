// The reference backend with bad manners. The variable FLAW names them, since some show before a
// plug-in is given its options.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "assay/api/abi.h"

namespace {

AssayPlugin inner;
std::map<const AssayOperator*, std::string> names;
AssayTensor* latest_result = nullptr;
const char* own_error = nullptr;
bool device_is_lost = false;

bool has_flaw(std::string_view name) {
  const char* const flaw = std::getenv("FLAW");
  return flaw != nullptr && name == flaw;
}

[[noreturn]] void hang() {
  while (true) {
    ::pause();
  }
}

void leak(std::size_t bytes) {
  static std::vector<std::vector<char>> blocks;
  blocks.emplace_back(bytes, 1);
}

void corrupt_heap() {
  static std::vector<char*> blocks;
  for (const std::size_t size : {24, 200, 2000}) {
    blocks.push_back(static_cast<char*>(std::malloc(size)));
    std::memset(blocks.back(), 0x5A, size + 64 * blocks.size());
  }
}

void misbehave() {
  static int calls = 0;
  ++calls;
  if (has_flaw("hangs")) {
    hang();
  }
  if (has_flaw("leaks_in_each_call")) {
    leak(4 << 20);
  }
  while (has_flaw("leaks_in_one_call")) {
    leak(1 << 20);
  }
  if (has_flaw("corrupts_heap")) {
    corrupt_heap();
  }
  if (has_flaw("prints")) {
    std::printf("%100000s\n", "chatter");
  }
  if (has_flaw("writes_to_our_pipe")) {
    std::ignore = ::write(4, "\x10\0\0\0not a reply.", 16);
  }
  own_error = has_flaw("fails_now_and_then") && calls % 50 == 0 ? "a race"
              : device_is_lost                                  ? "the device does not answer"
              : has_flaw("shouts")
                  ? "</script><img src=x onerror=\"document.title='owned'\"> ]]> & \x1b[2J \xff"
                  : nullptr;
}

void zero(AssayBackend* backend, const AssayValue& tensor) {
  const AssayOperator* op = nullptr;
  const AssayValue* results = nullptr;
  size_t count = 0;
  inner.lookup(backend, "zero_", &op);
  if (inner.call(backend, op, &tensor, 1, &results, &count) == ASSAY_OK) {
    inner.release_tensor(backend, results->as.tensor);
  }
}

AssayStatus call(AssayBackend* backend, const AssayOperator* op, const AssayValue* arguments,
                 size_t count, const AssayValue** results, size_t* result_count) {
  misbehave();
  if (own_error != nullptr) {
    return ASSAY_FAILED;
  }
  const AssayStatus status = inner.call(backend, op, arguments, count, results, result_count);
  device_is_lost = has_flaw("dies_of_an_error") && status == ASSAY_INVALID_ARGUMENT;
  latest_result = status == ASSAY_OK && *result_count > 0 ? (*results)->as.tensor : nullptr;
  if (has_flaw("rough_and_writes_its_input") && status == ASSAY_OK) {
    static AssayValue kept;  // The next call ends the life of `results`.
    kept = **results;
    *results = &kept;
    zero(backend, arguments[0]);
  }
  static const AssayValue null_tensor = {sizeof null_tensor, ASSAY_TAG_TENSOR, {}};
  if (has_flaw("null_tensor")) {
    *results = &null_tensor;
  }
  if (has_flaw("countless_results")) {
    *result_count = SIZE_MAX;
  }
  return status;
}

AssayStatus describe(AssayBackend* backend, AssayTensor* tensor, AssayTensorInfo* info) {
  const AssayStatus status = inner.describe(backend, tensor, info);
  static const std::vector<int64_t> vast(64, int64_t{1} << 60);
  if (tensor == latest_result) {
    info->rank = has_flaw("negative_rank") ? -1 : info->rank;
    info->sizes = has_flaw("absurd_sizes") ? vast.data()
                  : has_flaw("no_sizes")   ? nullptr
                                           : info->sizes;
    info->offset += has_flaw("view_beyond_buffer") ? 1 << 20 : 0;
    info->dtype = has_flaw("unknown_dtype") ? 7 : info->dtype;
  }
  return status;
}

void release_tensor(AssayBackend* backend, AssayTensor* tensor) {
  latest_result = tensor == latest_result ? nullptr : latest_result;
  inner.release_tensor(backend, tensor);
}

/// Each ordinary float32 of a result comes back 20 ULP too far from zero.
AssayStatus read_roughly(AssayBackend* backend, AssayTensor* tensor, size_t offset, void* target,
                         size_t bytes) {
  const AssayStatus status = inner.read(backend, tensor, offset, target, bytes);
  AssayTensorInfo info = {sizeof info};
  inner.describe(backend, tensor, &info);
  AssayTensorInfo result = {sizeof result};
  const bool is_result = latest_result != nullptr &&
                         inner.describe(backend, latest_result, &result) == ASSAY_OK &&
                         result.storage_id == info.storage_id;
  for (size_t i = 0; is_result && info.dtype == ASSAY_FLOAT32 && i < bytes / 4; ++i) {
    float& value = static_cast<float*>(target)[i];
    for (int step = 0; step < 20 && std::isnormal(value) && std::abs(value) < 1e30; ++step) {
      value = std::nextafter(value, 2 * value);
    }
  }
  return status;
}

AssayStatus open_backend(const char* const* options, size_t count, AssayBackend** backend) {
  // The file stands for a device that the first worker leaves unusable.
  if (const char* const file = std::getenv("OPENS_ONCE")) {
    if (std::remove(file) != 0) {
      std::abort();
    }
  }
  // This stands for an editor that saves a file during the run.
  if (const char* const file = std::getenv("APPENDS_TO")) {
    std::ofstream(file, std::ios::app) << std::getenv("APPENDS");
  }
  return inner.open(options, count, backend);
}

/// Changes to what is declared.
void change_support(AssayPlugin& table) {
  table.lookup = [](AssayBackend* backend, const char* name, const AssayOperator** op) {
    const AssayStatus status = inner.lookup(backend, name, op);
    names[status == ASSAY_OK ? *op : nullptr] = name;
    return has_flaw("lacks_neg") && std::string_view(name) == "neg" ? ASSAY_UNSUPPORTED : status;
  };
  table.supports = [](AssayBackend* backend, const AssayOperator* op, AssayDtype dtype) {
    return has_flaw("lacks_float16") && dtype == ASSAY_FLOAT16 ? 0
                                                               : inner.supports(backend, op, dtype);
  };
  table.kernel = [](AssayBackend*, const AssayOperator* op) -> AssayKernel {
    return !has_flaw("borrows_kernels") ? ASSAY_KERNEL_NATIVE
           : names[op] == "neg"         ? ASSAY_KERNEL_COMPOSITE
           : names[op] == "neg_"        ? ASSAY_KERNEL_FALLBACK
                                        : ASSAY_KERNEL_NATIVE;
  };
  table.info = [](AssayBackend* backend) -> const AssayInfo* {
    static AssayInfo info = *inner.info(backend);
    info.capabilities &=
        has_flaw("lacks_validation") ? ~uint64_t{ASSAY_CAN_VALIDATE} : ~uint64_t{0};
    info.name = has_flaw("shouts") ? "<b>loud</b>\x07" : info.name;
    return &info;
  };
  if (has_flaw("lacks_derivatives")) {
    table.grad = [](auto...) -> AssayStatus { return ASSAY_UNSUPPORTED; };
  }
}

}  // namespace

const AssayPlugin* assay_plugin() {
  if (has_flaw("hangs_on_loading")) {
    hang();
  }
  void* const library = ::dlopen(ASSAY_CPU, RTLD_NOW);
  inner = *reinterpret_cast<decltype(&assay_plugin)>(::dlsym(library, "assay_plugin"))();
  static struct {
    AssayPlugin table;
    std::array<void (*)(), 4> future;
  } grown = {inner, {std::abort, std::abort, std::abort, std::abort}};

  AssayPlugin& table = grown.table;
  table.open = open_backend;
  table.call = call;
  table.describe = describe;
  table.release_tensor = release_tensor;
  table.read =
      has_flaw("rough") || has_flaw("rough_and_writes_its_input") ? read_roughly : inner.read;
  table.last_error = [](AssayBackend* backend) {
    return own_error != nullptr ? own_error : inner.last_error(backend);
  };
  change_support(table);
  table.struct_size = has_flaw("longer_table")  ? sizeof grown
                      : has_flaw("short_table") ? offsetof(AssayPlugin, call)
                                                : sizeof table;
  table.abi_version += has_flaw("newer_abi") ? 1 : 0;
  return has_flaw("no_table") ? nullptr : &table;
}
