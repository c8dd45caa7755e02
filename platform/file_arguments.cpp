#include "assay/platform/file_arguments.h"

#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay {
namespace {

void refuse_clash(const FileArgument& output, const FileArgument& other) {
  for (const std::string& written : output.paths) {
    for (const std::string& path : other.paths) {
      if (!written.empty() && !path.empty() && would_replace(written, path)) {
        throw UserError("{} {} would overwrite {}, the file of {}; name another file", output.name,
                        written, path, other.name);
      }
    }
  }
}

}  // namespace

void refuse_overwriting(const std::vector<FileArgument>& outputs,
                        const std::vector<FileArgument>& inputs) {
  for (const FileArgument& output : outputs) {
    for (const FileArgument& input : inputs) {
      refuse_clash(output, input);
    }
  }
}

void require_distinct_files(const std::vector<FileArgument>& outputs,
                            const std::vector<FileArgument>& inputs) {
  refuse_overwriting(outputs, inputs);
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    refuse_overwriting({*output}, {outputs.begin(), output});
  }
}

}  // namespace assay
