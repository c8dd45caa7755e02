#include "assay/platform/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>

#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/numbers.h"

namespace assay {
namespace {

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// A copy numbered above any that a Command names, so that installing one cannot close another.
Descriptor high_copy(int descriptor) {
  return Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 64));
}

}  // namespace

// glibc has these names only from version 2.32 on.
std::string signal_name(int number) {
  static const std::map<int, std::string_view> names = {
      {SIGHUP, "HUP"},   {SIGINT, "INT"},       {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},
      {SIGTRAP, "TRAP"}, {SIGABRT, "ABRT"},     {SIGBUS, "BUS"},   {SIGFPE, "FPE"},
      {SIGKILL, "KILL"}, {SIGUSR1, "USR1"},     {SIGSEGV, "SEGV"}, {SIGUSR2, "USR2"},
      {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"},     {SIGTERM, "TERM"}, {SIGSTKFLT, "STKFLT"},
      {SIGCHLD, "CHLD"}, {SIGCONT, "CONT"},     {SIGSTOP, "STOP"}, {SIGTSTP, "TSTP"},
      {SIGTTIN, "TTIN"}, {SIGTTOU, "TTOU"},     {SIGURG, "URG"},   {SIGXCPU, "XCPU"},
      {SIGXFSZ, "XFSZ"}, {SIGVTALRM, "VTALRM"}, {SIGPROF, "PROF"}, {SIGWINCH, "WINCH"},
      {SIGPOLL, "POLL"}, {SIGPWR, "PWR"},       {SIGSYS, "SYS"}};
  const auto found = names.find(number);
  return found == names.end() ? fmt::format("SIG{}", number) : fmt::format("SIG{}", found->second);
}

std::string ExitStatus::describe() const {
  return signal == 0 ? fmt::format("exit status {}", code)
                     : fmt::format("{} ({})", signal_name(signal), ::strsignal(signal));
}

// posix_spawn cannot ask for a signal on the parent's death, hence fork and exec. The child makes
// only system calls in between, so other threads do no harm.
Process::Process(const Command& command) : foreground_(command.foreground) {
  const std::vector<std::string> environment = environment_of(command);
  const std::vector<char*> argv = pointers_to(command.words);
  const std::vector<char*> envp = pointers_to(environment);
  std::map<int, Descriptor> inherited;
  for (const auto& [number, ours] : command.descriptors) {
    inherited.emplace(number, high_copy(ours));
  }
  Pipe failure = make_pipe();
  failure.write_end = high_copy(failure.write_end.get());

  pid_ = ::fork();
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!foreground_) {
      ::setpgid(0, 0);
    }
    for (const auto& [number, ours] : inherited) {
      ::dup2(ours.get(), number);
    }
    if (command.directory.empty() || ::chdir(command.directory.c_str()) == 0) {
      ::execvpe(argv[0], argv.data(), envp.data());
    }
    const char error = static_cast<char>(errno);
    failure.write_end.write_all({&error, 1});
    ::_exit(127);
  }
  if (pid_ < 0) {
    throw UserError("cannot run {}: {}", command.words[0], std::strerror(errno));
  }
  failure.write_end.close();
  if (std::string error; failure.read_end.read_into(error)) {
    wait();
    throw UserError("cannot run {}: {}", command.words[0],
                    std::strerror(static_cast<unsigned char>(error[0])));
  }
}

Process::~Process() {
  kill();
  wait();
}

std::optional<ExitStatus> Process::reap(int flags) {
  if (status_) {
    return status_;
  }
  siginfo_t info = {};
  while (::waitid(P_PID, pid_, &info, WEXITED | WNOWAIT | flags) != 0 && errno == EINTR) {
  }
  if (info.si_pid == 0 && (flags & WNOHANG) != 0) {
    return std::nullopt;
  }
  // Until the child is reaped its number cannot be reused, so its group is safe to signal.
  kill();
  ::waitpid(pid_, nullptr, 0);
  status_ = info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                       : ExitStatus{.signal = info.si_status};
  return status_;
}

std::optional<ExitStatus> Process::poll() { return reap(WNOHANG); }

ExitStatus Process::wait() { return *reap(0); }

void Process::kill() const {
  if (!status_) {
    ::kill(foreground_ ? pid_ : -pid_, SIGKILL);
  }
}

double resident_bytes(pid_t process) {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped_pages >> resident_pages;
  return resident_pages * ::getpagesize();
}

double seconds_of_neighbours(pid_t process) {
  const pid_t group = ::getpgid(process);
  double seconds = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const pid_t other = read_number<pid_t>(entry.path().filename().native()).value_or(process);
    clockid_t clock = 0;
    timespec used = {};
    if (other != process && ::getpgid(other) == group &&
        ::clock_getcpuclockid(other, &clock) == 0 && ::clock_gettime(clock, &used) == 0) {
      seconds += static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
    }
  }
  return seconds;
}

Pipe make_pipe() {
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw UserError("cannot create a pipe: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Captured capture(Command command, std::optional<double> timeout_seconds) {
  const auto start = std::chrono::steady_clock::now();
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  command.descriptors.insert(
      {{0, nothing.get()}, {1, output.write_end.get()}, {2, errors.write_end.get()}});
  Process process(command);
  output.write_end.close();
  errors.write_end.close();

  Captured captured;
  for (bool ended = false; !ended || output.read_end || errors.read_end;) {
    if (interrupted()) {
      throw UserError("interrupted");
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (!ended && timeout_seconds && elapsed.count() > *timeout_seconds) {
      captured.timed_out = true;
      process.kill();
    }
    std::array<pollfd, 2> ready = {
        {{output.read_end.get(), POLLIN, 0}, {errors.read_end.get(), POLLIN, 0}}};
    const bool listening = output.read_end || errors.read_end;
    if (::poll(ready.data(), ready.size(), listening ? 50 : 1) == 0 && ended) {
      break;  // A daemon that the command left behind holds the pipes.
    }
    if (ready[0].revents != 0 && !output.read_end.read_into(captured.output)) {
      output.read_end.close();
    }
    if (ready[1].revents != 0 && !errors.read_end.read_into(captured.errors)) {
      errors.read_end.close();
    }
    ended = process.poll().has_value();
  }
  captured.status = process.wait();
  return captured;
}

}  // namespace assay
