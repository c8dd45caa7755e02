// The library that runs beside a plug-in for `assay count --backend`; see operator_subject.cpp.
#include <assay/case.h>
#include <dlfcn.h>

#include <deque>
#include <fstream>

#include "assay/conformance/judge/support.h"
#include "assay/conformance/plugin/staging.h"
#include "assay/conformance/worker/backend_spec.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/samples/draw.h"
#include "assay/platform/error.h"

namespace assay::perf {
namespace {

using conformance::Backend;

/// Enough warm-up for the leftovers of aligned allocations to fill the caches of glibc's malloc.
constexpr int calls_per_window = 16;

/// float32 if the backend takes it, else the first dtype that it does.
std::optional<Dtype> choose_dtype(conformance::Support& support, const Schema& schema) {
  if (support.takes(schema, Dtype::float32)) {
    return Dtype::float32;
  }
  for (const DtypeTraits& entry : dtype_table) {
    if (support.takes(schema, entry.dtype)) {
      return entry.dtype;
    }
  }
  return std::nullopt;
}

void write_survey(const conformance::HostArguments& arguments) {
  Backend backend(arguments.plugin, arguments.options);
  conformance::Support support(backend);
  std::ofstream survey(arguments.rest.at(0));
  survey << std::unitbuf << arguments.plugin << '\n'
         << backend.info().name << '\n'
         << backend.info().device << '\n';
  if (backend.info().device != "cpu") {
    return;
  }
  for (const std::string& overload : std::span(arguments.rest).subspan(1)) {
    // The name goes first, so that it is the last thing written if the backend crashes.
    survey << overload;
    if (const std::optional<Dtype> dtype = choose_dtype(support, *find_schema(overload))) {
      survey << '=' << name(*dtype);
    }
    survey << '\n';
  }
}

/// An overload's one small call, with the content of its tensors.
struct Sample {
  Sample(const Schema& schema, Dtype dtype) : call(opinfo::plain_call(schema, dtype).value()) {}

  opinfo::Call call;
  opinfo::Memory memory{call};
};

/// A sample laid into a backend.
struct Operands {
  Operands(Backend& backend, const Sample& sample)
      : staged(backend, sample.memory), arguments(sample.call, staged.tensors()) {}

  conformance::StagedCall staged;
  conformance::AbiArguments arguments;
};

/// Calls nothing but the plug-in, so that all of the harness's share is the body's own cost.
[[gnu::always_inline]] inline void call_and_release(const Backend& backend, const AssayOperator* op,
                                                    std::span<const AssayValue> arguments) {
  const AssayPlugin& plugin = backend.table();
  const AssayValue* results = nullptr;
  std::size_t count = 0;
  AssayStatus status =
      plugin.call(backend.handle(), op, arguments.data(), arguments.size(), &results, &count);
  if (status == ASSAY_OK && plugin.sync != nullptr) {
    status = plugin.sync(backend.handle());
  }
  if (status != ASSAY_OK) {
    throw std::runtime_error("a call failed after the same call had succeeded");
  }
  for (const AssayValue& result : std::span(results, count)) {
    const bool is_list = result.tag == ASSAY_TAG_LIST;
    for (const AssayValue& item :
         is_list ? std::span(result.as.list.items, result.as.list.count) : std::span(&result, 1)) {
      if (item.tag == ASSAY_TAG_TENSOR) {
        plugin.release_tensor(backend.handle(), item.as.tensor);
      }
    }
  }
}

void measure(Meter& meter, Backend& backend, const Sample& sample) {
  const AssayOperator* const op = backend.lookup(*sample.call.schema);
  // Once through the client that checks the plug-in's answers.
  if (const Operands first(backend, sample); returns_number(*sample.call.schema)) {
    backend.call_for_number(op, first.arguments.values());
  } else {
    backend.call(op, first.arguments.values());
  }

  // Every call has operands of its own: repeated in place, exp_ would soon be fed infinities.
  std::deque<Operands> operands;
  std::array<std::span<const AssayValue>, 3 * calls_per_window> arguments;
  for (auto& values : arguments) {
    values = operands.emplace_back(backend, sample).arguments.values();
  }
  meter.measure(
      [&, next = std::size_t{0}]() mutable { call_and_release(backend, op, arguments[next++]); },
      calls_per_window);
}

/// Valgrind spends most of a case translating code. What it translates before the forks, it need
/// not translate in each.
void rehearse(Backend& backend, const Sample& sample) {
  CALLGRIND_START_INSTRUMENTATION;
  try {
    std::deque<Operands>().emplace_back(backend, sample);
  } catch (const conformance::BackendError&) {
    return;  // A backend without float32 is merely slower to count.
  }
}

template <class Function>
Function* python(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

/// Imports into the Python that hosts this library, and leaves the thread its Python state.
void import_on_this_thread(const std::string& module) {
  python<int()>("PyGILState_Ensure")();
  if (python<void*(const char*)>("PyImport_ImportModule")(module.c_str()) == nullptr) {
    python<void()>("PyErr_Print")();
    throw UserError("cannot import '{}' on the measuring thread", module);
  }
  python<void*()>("PyEval_SaveThread")();
}

/// The arguments are OVERLOAD=DTYPE, import=MODULE, or OVERLOAD for a case that is only listed.
void count_operators(const conformance::HostArguments& arguments) {
  std::optional<Backend> backend;
  std::deque<Sample> samples;
  std::vector<std::string> modules;
  for (const std::string& word : arguments.rest) {
    const std::string key = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(key.size() + 1, word.size()));
    if (key == "import") {
      modules.push_back(value);
    } else if (value.empty()) {
      add_case("op/" + key, nullptr);
    } else {
      const Sample& sample =
          samples.emplace_back(*find_schema(key), dtype_from_name(value).value());
      add_case("op/" + key, [&](Meter& meter) { measure(meter, *backend, sample); });
    }
  }
  // Made here, so that its length leaves no trace in the measuring thread's heap.
  const std::filesystem::path plugin = arguments.plugin;
  const Sample plainest(*find_schema("add.Tensor"), Dtype::float32);
  count_cases_if_asked([&] {
    std::ranges::for_each(modules, import_on_this_thread);
    backend.emplace(plugin, arguments.options);
    rehearse(*backend, plainest);
  });
  throw UserError("only 'assay count' can start the operator cases");
}

int run_entry(void (*entry)(const conformance::HostArguments&), int argc, char** argv) {
  try {
    entry({argc, argv});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "assay: %s\n", error.what());
    return 2;
  }
}

}  // namespace
}  // namespace assay::perf

extern "C" [[gnu::visibility("default")]] int assay_survey_operators(int argc, char** argv) {
  return assay::perf::run_entry(assay::perf::write_survey, argc, argv);
}

extern "C" [[gnu::visibility("default")]] int assay_count_operators(int argc, char** argv) {
  return assay::perf::run_entry(assay::perf::count_operators, argc, argv);
}
