#include "assay/conformance/worker/nursery.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "assay/platform/process.h"

namespace assay::conformance {
namespace {

namespace fs = std::filesystem;

ExitStatus wait_for(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                             : ExitStatus{.code = WEXITSTATUS(status)};
}

bool has_other_threads() {
  std::error_code error;
  return std::distance(fs::directory_iterator("/proc/self/task", error), {}) != 1;
}

/// A library that can survive a fork ends its threads just before one, as NumPy's OpenBLAS does.
bool keeps_other_threads() {
  if (has_other_threads()) {
    if (const pid_t child = ::fork(); child == 0) {
      ::_exit(0);
    } else if (child > 0) {
      wait_for(child);
    }
  }
  return has_other_threads();
}

bool has_opened_device_or_connection() {
  const std::set<fs::path> harmless = {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"};
  const fs::path inherited = fmt::format("/proc/{}/fd", ::getppid());
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", error)) {
    const fs::path number = entry.path().filename();
    const fs::path target = fs::read_symlink(entry, error);
    if (std::stoi(number) > nursery_descriptor && !entry.is_regular_file(error) &&
        !entry.is_directory(error) && !harmless.contains(target) &&
        target != fs::read_symlink(inherited / number, error)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void fork_workers() {
  const Descriptor harness(nursery_descriptor);
  if (has_opened_device_or_connection() || keeps_other_threads()) {
    return;
  }
  std::fflush(nullptr);
  for (pid_t child = 0; (child = ::fork()) > 0;) {
    const ExitStatus status = wait_for(child);
    char go_on = 0;
    if (::write(harness.get(), &status, sizeof status) != sizeof status ||
        ::read(harness.get(), &go_on, 1) != 1) {
      ::_exit(0);
    }
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

}  // namespace assay::conformance
