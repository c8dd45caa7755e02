// Keeps a command from writing over a file that it reads, or from writing one file twice.
#pragma once

#include <string>
#include <vector>

namespace assay {

/// The files that one argument names. An empty path stands for none.
struct FileArgument {
  FileArgument(std::string argument, std::vector<std::string> files)
      : name(std::move(argument)), paths(std::move(files)) {}
  FileArgument(std::string argument, const std::string& file)
      : name(std::move(argument)), paths{file} {}

  std::string name;  ///< Such as "--json".
  std::vector<std::string> paths;
};

/// Throws UserError if an output is the same file as an input.
void refuse_overwriting(const std::vector<FileArgument>& outputs,
                        const std::vector<FileArgument>& inputs);

/// The same, and also if two of the outputs are one file.
void require_distinct_files(const std::vector<FileArgument>& outputs,
                            const std::vector<FileArgument>& inputs);

}  // namespace assay
