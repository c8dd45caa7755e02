#include "assay/platform/streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"

namespace assay {
namespace {

struct Sink {
  int descriptor;
  std::atomic<int> error = 0;  ///< The errno of the first write that failed.
};

Sink output{STDOUT_FILENO};
Sink errors{STDERR_FILENO};

ssize_t write_to_sink(void* cookie, const char* bytes, std::size_t size) {
  Sink& sink = *static_cast<Sink*>(cookie);
  for (std::size_t done = 0; done < size && sink.error == 0;) {
    const ssize_t written = ::write(sink.descriptor, bytes + done, size - done);
    if (written >= 0) {
      done += written;
    } else if (errno != EINTR) {
      sink.error = errno;
    }
  }
  if (sink.error == EPIPE) {
    interrupt();
  }
  return static_cast<ssize_t>(size);
}

std::FILE* open_stream(Sink& sink, int buffering) {
  std::FILE* const stream = ::fopencookie(&sink, "w", {.write = write_to_sink});
  std::setvbuf(stream, nullptr, buffering, BUFSIZ);
  return stream;
}

}  // namespace

void guard_standard_streams() {
  // The number of a closed stream would go to the next file that is opened, and our text with it.
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) < 0) {
      ::open("/dev/null", O_RDONLY);
    }
  }
  // The GNU C library allows these two to be assigned.
  stdout = open_stream(output, ::isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
  stderr = open_stream(errors, _IONBF);
}

void end_if_reader_left() {
  std::fflush(stdout);
  if (output.error == EPIPE || errors.error == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
}

void finish_standard_streams() {
  end_if_reader_left();
  if (output.error != 0) {
    throw UserError("cannot write to standard output: {}", std::strerror(output.error));
  }
}

}  // namespace assay
