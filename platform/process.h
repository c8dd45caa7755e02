// Starting other programs so that none outlives this one.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/platform/descriptor.h"

namespace assay {

struct Command {
  std::vector<std::string> words;  ///< The program, looked up in PATH, and its arguments.
  std::filesystem::path directory;
  std::map<std::string, std::string> environment;  ///< Set on top of this process's.
  std::map<int, int> descriptors;  ///< The child's number, and the descriptor of ours it gets.
  bool foreground = false;         ///< Stays in our process group, so it can use the terminal.
};

struct ExitStatus {
  int code = 0;    ///< Meaningful if `signal` is 0.
  int signal = 0;  ///< What ended the process, if anything did.

  bool ok() const { return code == 0 && signal == 0; }
  /// "exit status 3" or "SIGSEGV (Segmentation fault)".
  std::string describe() const;
};

/// "SIGSEGV", or "SIG34" for one that has no name.
std::string signal_name(int number);

/// A child process. It is killed when this object is destroyed, with its descendants unless it is
/// in the foreground, and also when the thread that started it dies.
class Process {
 public:
  /// Throws UserError if the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// The status, if the process has ended.
  std::optional<ExitStatus> poll();
  ExitStatus wait();
  void kill() const;

 private:
  std::optional<ExitStatus> reap(int flags);

  pid_t pid_ = 0;
  bool foreground_;
  std::optional<ExitStatus> status_;
};

/// The bytes of memory that a process holds, or 0 if it is gone.
double resident_bytes(pid_t process);

/// The processor time so far of the other living processes in this one's group.
double seconds_of_neighbours(pid_t process);

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

/// Neither end is inherited by a child, but through Command::descriptors.
Pipe make_pipe();

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
  bool timed_out = false;
};

/// Runs a command to its end with no input. Throws UserError if this process is interrupted.
Captured capture(Command command, std::optional<double> timeout_seconds = std::nullopt);

}  // namespace assay
