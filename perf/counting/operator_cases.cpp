// The library that runs beside a plug-in for `assay count --backend`; see operator_subject.cpp.
#include <assay/case.h>

#include <deque>
#include <fstream>

#include "assay/opinfo/call/call_text.h"
#include "assay/perf/counting/entry.h"
#include "assay/perf/counting/interpreter.h"
#include "assay/perf/paths/operands.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay::perf {
namespace {

using conformance::Backend;

/// Enough warm-up for the leftovers of aligned allocations to fill the caches of glibc's malloc.
constexpr int small_calls_per_window = 16;
/// Beside the work of a large call, those hardly matter.
constexpr int large_calls_per_window = 2;

/// What a call needs, in plain arrays that the measured body reads without calling a function.
struct Prepared {
  std::span<const AssayValue> arguments;
  std::span<AssayTensor* const> leaves;
};

/// Calls nothing but the plug-in, so that all of the harness's share is the body's own cost.
class Caller {
 public:
  Caller(Backend& backend, const Sample& sample)
      : plugin_(backend.table()),
        backend_(backend.handle()),
        op_(backend.lookup(*sample.call.schema)),
        gradients_(sample.differentiated.size()) {
    if (sample.path == Path::backward) {
      outputs_.resize(cotangents_.emplace(backend, sample).places().size());
    }
  }

  [[gnu::always_inline]] void call_and_release(const Prepared& call) {
    const AssayValue* results = nullptr;
    std::size_t count = 0;
    require(plugin_.call(backend_, op_, call.arguments.data(), call.arguments.size(), &results,
                         &count));
    // The plug-in's array is valid only until its next function call.
    std::size_t held = 0;
    for (const AssayValue& result : std::span(results, count)) {
      const bool is_list = result.tag == ASSAY_TAG_LIST;
      for (const AssayValue& item : is_list ? std::span(result.as.list.items, result.as.list.count)
                                            : std::span(&result, 1)) {
        results_.at(held++) = item.tag == ASSAY_TAG_TENSOR ? item.as.tensor : nullptr;
      }
    }
    if (cotangents_) {
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        outputs_[i] = results_[cotangents_->places()[i]];
      }
      require(plugin_.grad(backend_, outputs_.data(), cotangents_->handles().data(),
                           outputs_.size(), call.leaves.data(), call.leaves.size(), 0,
                           gradients_.data()));
    }
    if (plugin_.sync != nullptr) {
      require(plugin_.sync(backend_));
    }
    release(gradients_);
    release({results_.data(), held});
  }

 private:
  [[gnu::always_inline]] static void require(AssayStatus status) {
    if (status != ASSAY_OK) {
      throw std::runtime_error("a call failed after the same call had succeeded");
    }
  }

  [[gnu::always_inline]] void release(std::span<AssayTensor* const> tensors) const {
    for (AssayTensor* const tensor : tensors) {
      if (tensor != nullptr) {
        plugin_.release_tensor(backend_, tensor);
      }
    }
  }

  const AssayPlugin& plugin_;
  AssayBackend* backend_;
  const AssayOperator* op_;
  std::optional<Cotangents> cotangents_;
  std::array<AssayTensor*, 1 << 13> results_ = {};
  conformance::Handles outputs_;
  conformance::Handles gradients_;
};

void measure(Meter& meter, Backend& backend, const opinfo::Call& call, Path path) {
  const Sample sample(call, path);
  Caller caller(backend, sample);
  const int calls = path == Path::small ? small_calls_per_window : large_calls_per_window;
  // Every call has operands of its own: repeated in place, exp_ would soon be fed infinities.
  std::deque<Operands> operands;
  std::array<Prepared, 3 * small_calls_per_window> prepared;
  for (Prepared& each : std::span(prepared).first(3 * calls)) {
    const Operands& added = operands.emplace_back(backend, sample);
    each = {added.arguments.values(), added.leaves};
  }
  meter.measure([&, next = std::size_t{0}]() mutable { caller.call_and_release(prepared[next++]); },
                calls);
}

/// From "SEED/ARGUMENTS".
opinfo::Call parse_call(const Schema& schema, std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, '/');
  opinfo::Call call = opinfo::parse_arguments(schema, std::span(pieces).subspan(1));
  call.seed = std::stoul(std::string(pieces[0]));
  return call;
}

/// Valgrind spends most of a case translating code. What it translates before the forks, it need
/// not translate in each.
void rehearse(Backend& backend, const opinfo::Call& call) {
  // The specification is built when it is first asked, and a backend's table may be too.
  const Sample with_gradient(call, Path::backward);
  const AssayOperator* none = nullptr;
  backend.table().lookup(backend.handle(), "no_such_overload", &none);
  CALLGRIND_START_INSTRUMENTATION;
  try {
    const Sample sample(call, Path::small);
    std::deque<Operands>().emplace_back(backend, sample);
  } catch (const conformance::BackendError&) {
    return;  // A backend that cannot hold these operands is merely slower to count.
  }
}

/// The arguments are a file of cases, "python" if that is the host, and modules to import. A line
/// of the file is "NAME\tSEED/ARGUMENTS", or just the name of a case that is only listed.
void count_operators(const conformance::HostArguments& arguments) {
  const bool has_python = arguments.rest.at(1) == "python";
  std::optional<Backend> backend;
  std::ifstream lines(arguments.rest.at(0));
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string_view> fields = split(line, '\t');
    Case& added = cases().emplace_back(Case{std::string(fields[0])});
    if (fields.size() > 1) {
      const auto [schema, path] = parse_case_name(fields[0]);
      added.run = [&, call = parse_call(*schema, fields[1]), on_path = path](Meter& meter) {
        measure(meter, *backend, call, on_path);
        if (has_python) {
          ask_python("report_modules");
        }
      };
    }
  }
  // Made here, so that its length leaves no trace in the measuring thread's heap.
  const std::filesystem::path plugin = arguments.plugin;
  const opinfo::Call plain = parse_call(*find_schema("add.Tensor"),
                                        "0/self=float32:2x2:counts/other=float32:2x2:s4x2:counts");
  count_cases_if_asked([&] {
    if (has_python) {
      enter_python();
      for (const std::string& module : std::span(arguments.rest).subspan(2)) {
        ask_python("import_module", module.c_str());
      }
      python<void*()>("PyEval_SaveThread")();
    }
    backend.emplace(plugin, arguments.options);
    if (has_python) {
      ask_python("prepare");
    }
    rehearse(*backend, plain);
    if (has_python) {
      ask_python("rehearse");
      ask_python("report_modules");
    }
  });
  throw UserError("only 'assay count' can start the operator cases");
}

}  // namespace
}  // namespace assay::perf

extern "C" [[gnu::visibility("default")]] int assay_count_operators(int argc, char** argv) {
  return assay::perf::run_entry(assay::perf::count_operators, argc, argv);
}
