#include "assay/callgrind/session.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "assay/callgrind/case.h"
#include "assay/callgrind/diagnosis.h"
#include "assay/callgrind/fingerprint.h"
#include "assay/callgrind/harness.h"
#include "assay/callgrind/windows.h"
#include "assay/platform/error.h"
#include "assay/platform/installation.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_log = std::size_t{1} << 28;
constexpr double start_up_allowance = 5;

constexpr std::string_view tunables =
    // Callgrind counts `rep movsb` once for each byte, which makes memcpy dearer than a slow loop.
    "glibc.cpu.x86_rep_movsb_threshold=0x7fffffffffff:"
    "glibc.cpu.x86_rep_stosb_threshold=0x7fffffffffff:"
    // When malloc goes to the kernel depends on all that came before. So it takes 64 MiB at a time.
    "glibc.malloc.top_pad=0x4000000:glibc.malloc.mmap_max=0";

/// Where python/assay/_bridge/counting.py lists the files of the modules, each followed by a NUL.
constexpr int modules_descriptor = 5;

struct TimedOut : std::exception {};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A file name for Valgrind, which replaces %p with the number of the process that writes it.
std::string name_pattern(const fs::path& directory, std::string_view kind) {
  std::string escaped;
  for (const char c : directory.string()) {
    escaped.append(c == '%' ? 2 : 1, c);
  }
  return fmt::format("{}/{}.%p", escaped, kind);
}

ExitStatus to_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? ExitStatus{.signal = WTERMSIG(wait_status)}
                                  : ExitStatus{.code = WEXITSTATUS(wait_status)};
}

/// Our value for a variable that is a list, followed by the user's.
std::string before_users(const char* variable, std::string_view ours) {
  const char* const theirs = std::getenv(variable);
  return theirs == nullptr || *theirs == '\0' ? std::string(ours)
                                              : fmt::format("{}:{}", ours, theirs);
}

Descriptor open_to_append(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
}

std::set<std::string> mapped_code(pid_t process) {
  std::set<std::string> paths;
  const std::string maps = read_file(fmt::format("/proc/{}/maps", process), largest_log);
  for (const std::string_view line : split(maps, '\n')) {
    if (line.find(" r-xp ") != line.npos && line.find('/') != line.npos) {
      paths.emplace(line.substr(line.find('/')));
    }
  }
  return paths;
}

}  // namespace

Session::Session(const Subject& subject, double timeout_seconds, std::stop_token stop)
    : timeout_seconds_(timeout_seconds), stop_(std::move(stop)) {
  start(subject);
  try {
    read_greeting(subject);
  } catch (const TimedOut&) {
    throw UserError("{} did not list its cases within {} s; --timeout sets a fifth of that{}",
                    subject.command.words.front(), start_up_allowance * timeout_seconds_,
                    evidence());
  }
  stop_ = {};
  objects_ = mapped_code(pid_);
  fingerprint_.merge(machine_fingerprint(objects_, read_file(file("log", pid_), largest_log)));
  // A fork copies only the measuring thread. The main one just waits, but any other may be needed.
  can_fork_ = std::distance(fs::directory_iterator(fmt::format("/proc/{}/task", pid_)), {}) <= 2;
}

void Session::start(const Subject& subject) {
  const Command& program = subject.command;
  std::string preload;
  for (const std::string_view name : {byte_counter_library, subject.preload}) {
    if (!name.empty()) {
      const fs::path library = own_installation().libraries() / name;
      if (!preloaded_.emplace_back(::open(library.c_str(), O_RDONLY | O_CLOEXEC))) {
        throw UserError("cannot open {}: {}", library.string(), std::strerror(errno));
      }
      // LD_PRELOAD cannot hold a path that has a blank or a colon. Slashes keep its length fixed.
      preload += fmt::format("/proc/{:/<8}/fd/{:/>6}:", ::getpid(), preloaded_.back().get());
    }
  }
  preload.pop_back();

  Command command = program;
  command.words = {"valgrind",
                   "--command-line-only=yes",
                   "--tool=callgrind",
                   "--verbose",
                   "--vgdb=no",
                   "--instr-atstart=no",
                   "--combine-dumps=yes",
                   "--collect-systime=yes",
                   "--dump-line=no",
                   "--log-file=" + name_pattern(directory_.path(), "log"),
                   "--callgrind-out-file=" + name_pattern(directory_.path(), "dump")};
  command.words.insert(command.words.end(), program.words.begin(), program.words.end());
  command.environment.insert({{"ASSAY_COUNT", "1"},
                              {"LD_BIND_NOW", "1"},
                              {"LD_PRELOAD", before_users("LD_PRELOAD", preload)},
                              {"GLIBC_TUNABLES", before_users("GLIBC_TUNABLES", tunables)},
                              {"OMP_NUM_THREADS", "1"},
                              {"MKL_NUM_THREADS", "1"},
                              {"OPENBLAS_NUM_THREADS", "1"},
                              {"DEBUGINFOD_URLS", ""}});

  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  output_ = open_to_append(directory_.path() / "output");
  const Descriptor modules = open_to_append(directory_.path() / "modules");
  Pipe requests = make_pipe();
  Pipe replies = make_pipe();
  command.descriptors = {{0, nothing.get()},
                         {1, output_.get()},
                         {2, output_.get()},
                         {counting::request_descriptor, requests.read_end.get()},
                         {counting::reply_descriptor, replies.write_end.get()},
                         {modules_descriptor, modules.get()}};
  try {
    process_ = std::make_unique<Process>(command);
  } catch (const UserError& error) {
    throw UserError("{}. Counting needs Valgrind: install the package 'valgrind'", error.what());
  }
  requests_ = std::move(requests.write_end);
  replies_ = std::move(replies.read_end);
}

void Session::read_greeting(const Subject& subject) {
  const std::string& program = subject.command.words.front();
  const double deadline = now() + start_up_allowance * timeout_seconds_;
  const auto next = [&] {
    if (std::optional<std::string> text = receive_text(deadline)) {
      return std::move(*text);
    }
    const ExitStatus status = process_->wait();
    if (status.ok()) {
      throw UserError("{} ended without listing any cases: {}", program, subject.if_silent);
    }
    throw UserError("{} ended with {} before it listed its cases{}", program, status.describe(),
                    evidence());
  };
  if (next() != counting::greeting) {
    throw UserError("{} was built with a case.h that this version of Assay does not know", program);
  }
  pid_ = std::stoi(next());
  fingerprint_["compiler"] = next();
  fingerprint_["flags"] = next();
  while (next() == "+") {
    case_names_.push_back(next());
  }
}

bool Session::receive(double deadline) {
  for (;;) {
    if (interrupted() || stop_.stop_requested()) {
      throw UserError("interrupted");
    }
    if (now() > deadline) {
      throw TimedOut();
    }
    const bool ended = process_->poll().has_value();
    pollfd ready = {replies_.get(), POLLIN, 0};
    if (::poll(&ready, 1, ended ? 0 : replies_ ? 50 : 1) > 0) {
      if (replies_.read_into(received_)) {
        return true;
      }
      replies_.close();
    } else if (ended) {
      return false;
    }
  }
}

std::optional<std::string> Session::receive_text(double deadline) {
  while (received_.find('\0') == std::string::npos) {
    if (!receive(deadline)) {
      return std::nullopt;
    }
  }
  std::string text = received_.substr(0, received_.find('\0'));
  received_.erase(0, text.size() + 1);
  return text;
}

CaseCount Session::count(std::size_t index) {
  const counting::Request request = {static_cast<std::int32_t>(index), can_fork_ ? 1 : 0};
  const double deadline = now() + timeout_seconds_;
  fs::resize_file(directory_.path() / "output", 0);
  requests_.write_all({reinterpret_cast<const char*>(&request), sizeof request});

  counting::Reply reply = {.process = pid_};
  try {
    while (received_.size() < sizeof reply && receive(deadline)) {
    }
  } catch (const TimedOut&) {
    process_->kill();
    process_->wait();
    throw UserError("it did not end within {} s; if it is only slow, raise --timeout",
                    timeout_seconds_);
  }
  const bool replied = received_.size() >= sizeof reply;
  if (replied) {
    std::memcpy(&reply, std::exchange(received_, {}).data(), sizeof reply);
  }
  const ExitStatus status = replied ? to_status(reply.wait_status) : process_->wait();
  const std::string said = status.ok() ? "" : evidence();
  fs::remove(file("log", reply.process));
  if (!status.ok()) {
    throw UserError("it ended with {}{}", status.describe(), said);
  }
  const Profile profile = read_profile(file("dump", reply.process));
  fs::remove(file("dump", reply.process));
  for (const Part& part : profile.parts) {
    for (const auto& [place, instructions] : part.self) {
      objects_.insert(place.object);
    }
  }
  CaseCount result = tally_windows(case_names_[index], profile);
  // Nothing is preloaded into a static program.
  if (std::ranges::none_of(objects_, is_harness)) {
    result.bytes.reset();
  }
  return result;
}

std::set<std::string> Session::loaded() const {
  std::set<std::string> paths = objects_;
  const std::string modules = read_file(directory_.path() / "modules", largest_log);
  for (const std::string_view path : split(modules, '\0')) {
    paths.emplace(path);
  }
  std::erase_if(paths, [](const std::string& path) { return !path.starts_with('/'); });
  return paths;
}

fs::path Session::file(std::string_view kind, pid_t process) const {
  return directory_.path() / fmt::format("{}.{}", kind, process);
}

std::string Session::evidence() const {
  std::string logs;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory_.path())) {
    if (entry.path().stem() == "log") {
      logs += read_file(entry.path(), largest_log);
    }
  }
  return diagnose(logs, read_file(directory_.path() / "output", largest_log));
}

}  // namespace assay::callgrind
