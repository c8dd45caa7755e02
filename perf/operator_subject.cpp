#include "assay/perf/operator_subject.h"

#include <fmt/format.h>

#include <algorithm>

#include "assay/api/schema.h"
#include "assay/callgrind/diagnosis.h"
#include "assay/callgrind/elf.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"

namespace assay::perf {
namespace {

namespace fs = std::filesystem;
using conformance::BackendSpec;

/// A survey may begin with compiling the PyTorch adapter.
constexpr double survey_allowance = 10;

constexpr const char* case_library = "libassay_operator_cases.so";

void require_cpu(std::string_view device) {
  if (device != "cpu") {
    throw UserError(
        "this backend runs on {}, and callgrind counts only the CPU's instructions; time it with "
        "'assay bench' instead",
        device);
  }
}

/// What assay_survey_operators wrote.
struct Survey {
  std::string plugin;
  std::string name;
  std::vector<std::string> cases;  ///< OVERLOAD=DTYPE
};

Survey survey(const BackendSpec& backend, const std::vector<std::string>& overloads,
              double timeout_seconds, const fs::path& directory) {
  const TemporaryDirectory scratch;
  std::vector<std::string> arguments = {scratch.path() / "survey"};
  arguments.insert(arguments.end(), overloads.begin(), overloads.end());
  write_file(arguments.front(), "");
  Command command =
      host_command(own_installation(), backend, case_library, "assay_survey_operators", arguments);
  command.directory = directory;
  const Captured run = capture(command, timeout_seconds);

  const std::string text = read_file(arguments.front(), std::size_t{1} << 24);
  const std::vector<std::string_view> lines = split(text, '\n');
  constexpr std::size_t header_lines = 3;
  const bool started = lines.size() > header_lines;
  if (started) {
    require_cpu(lines[2]);
  }
  if (run.status.code == 2 && run.errors.starts_with("assay: ")) {
    throw UserError("{}",
                    trim(std::string_view(run.errors).substr(run.errors.rfind("assay: ") + 7)));
  }
  if (!run.status.ok() || !started || !lines.back().empty()) {
    throw UserError("the backend {} {}{}",
                    run.timed_out ? "did not answer" : "ended with " + run.status.describe(),
                    started ? fmt::format("when it was asked about op/{}", lines.back())
                            : "while it was starting",
                    callgrind::quote_end(run.errors, 10));
  }
  Survey result = {std::string(lines[0]), std::string(lines[1])};
  for (const std::string_view line : std::span(lines).subspan(header_lines)) {
    if (line.find('=') != std::string_view::npos) {
      result.cases.emplace_back(line);
    }
  }
  return result;
}

/// Valgrind does not follow a launcher, such as pyenv's, into the interpreter that it starts.
std::string real_python(const std::string& python, const fs::path& directory) {
  const Captured run = capture(
      {.words = {python, "-c", "import sys; print(sys.executable)"}, .directory = directory});
  const std::vector<std::string_view> lines = split(trim(run.output), '\n');
  return run.status.ok() && !lines.empty() ? std::string(lines.back()) : python;
}

}  // namespace

void refuse_accelerator(const BackendSpec& backend) {
  if (backend.name == "cuda" || backend.name.starts_with("torch:")) {
    require_cpu(backend.name.substr(backend.name.find(':') + 1));
  }
}

callgrind::Subject operator_subject(BackendSpec backend, const callgrind::CountOptions& options,
                                    const fs::path& directory) {
  refuse_accelerator(backend);
  // An overload that is not wanted is not even tried, so that one which crashes can be left out.
  std::vector<std::string> wanted;
  std::vector<std::string> arguments;
  for (const Schema& schema : schemas()) {
    (options.wants("op/" + schema.name) ? wanted : arguments).push_back(schema.name);
  }
  const Survey found =
      survey(backend, wanted, survey_allowance * options.timeout_seconds, directory);
  if (found.cases.empty() && !wanted.empty()) {
    throw UserError("the backend supports none of the overloads to be counted");
  }
  arguments.insert(arguments.end(), found.cases.begin(), found.cases.end());

  const callgrind::Fingerprint fingerprint = {
      {"backend", backend.masked(found.name)},
      {"options", fmt::format("{}", fmt::join(backend.recorded_options(), " "))},
      {"compiler", callgrind::compilers_of(found.plugin)},
      {"flags", "unknown"},
      {"harness", callgrind::build_id(own_installation().libraries() / case_library)}};
  if (backend.is_torch()) {
    // The host would import these on its main thread, and a dispatch mode belongs to one thread.
    const auto is_import = [](const std::string& option) { return option.starts_with("import="); };
    std::ranges::copy_if(backend.options, std::back_inserter(arguments), is_import);
    std::erase_if(backend.options, is_import);
  }
  Command command =
      host_command(own_installation(), backend, case_library, "assay_count_operators", arguments);
  command.directory = directory;
  if (backend.runs_in_python()) {
    command.words.front() = real_python(command.words.front(), directory);
    command.environment["PYTHONHASHSEED"] = "0";
  }
  return {.command = command, .fingerprint = fingerprint, .counts_body = false};
}

}  // namespace assay::perf
