#pragma once

#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "assay/callgrind/counts.h"
#include "assay/callgrind/subject.h"
#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay::callgrind {

/// One run of a program of cases under callgrind: the other side of `assay::counting` in case.h.
/// It must not outlive the thread that made it.
class Session {
 public:
  /// Starts the program and waits for its list of cases. Throws UserError if that does not come,
  /// or if asked to `stop` first. The time limit is for one case; starting may take five times
  /// that.
  Session(const Subject& subject, double timeout_seconds, std::stop_token stop = {});

  const std::vector<std::string>& case_names() const { return case_names_; }
  const Fingerprint& fingerprint() const { return fingerprint_; }

  /// The programs, libraries and Python modules that it has loaded so far.
  std::set<std::string> loaded() const;

  /// Throws UserError with what went wrong, worded to follow the case's name.
  CaseCount count(std::size_t index);

  /// False once the process has ended: after a time-out, or one case of a program with threads.
  bool usable() { return !process_->poll(); }

 private:
  void start(const Subject& subject);
  void read_greeting(const Subject& subject);

  /// Waits for more of the reply. False if the process has ended instead.
  bool receive(double deadline);
  /// The text up to the next NUL, unless the process ends first.
  std::optional<std::string> receive_text(double deadline);

  std::filesystem::path file(std::string_view kind, pid_t process) const;
  /// What the program and Valgrind had to say about a failure.
  std::string evidence() const;

  double timeout_seconds_;
  std::stop_token stop_;
  TemporaryDirectory directory_;
  std::vector<Descriptor> preloaded_;
  Descriptor output_;
  Descriptor requests_;
  Descriptor replies_;
  std::unique_ptr<Process> process_;
  std::string received_;

  pid_t pid_ = 0;
  bool can_fork_ = true;
  std::vector<std::string> case_names_;
  Fingerprint fingerprint_;
  std::set<std::string> objects_;
};

}  // namespace assay::callgrind
