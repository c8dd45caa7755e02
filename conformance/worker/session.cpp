#include "assay/conformance/worker/session.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>

#include "assay/conformance/case/case.h"
#include "assay/conformance/worker/nursery.h"
#include "assay/platform/error.h"
#include "assay/platform/installation.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

constexpr std::size_t kept_output = 4000;
/// What a host prints before it does something slow for the first time, and how long that may take.
constexpr std::string_view slow_start_notice = "assay: compiling";
constexpr double slow_start_seconds = 1800;

constexpr const char* garbled = "the worker's reply was garbled";

/// False for a reply that a corrupted worker made up.
bool answers(const Reply& reply, const Request& request) {
  const auto is_whole = [](const Verdict& verdict) {
    if ((verdict.outcome == Outcome::failed) == verdict.failure.defects.empty()) {
      return false;
    }
    try {
      return verdict.failure.culprit.empty() || parse_id(verdict.failure.culprit).call.schema;
    } catch (const UserError&) {
      return false;
    }
  };
  return !reply.verdicts.empty() && reply.verdicts.size() <= request.items.size() &&
         std::ranges::all_of(reply.verdicts, is_whole);
}

/// Importing PyTorch is slow and touches no device. The host starts any device but these, and the
/// nursery looks for one that a user's module has started.
bool can_fork(const WorkerSettings& settings) {
  const std::string device = settings.backend.torch_device();
  return settings.backend.is_torch() && !settings.attached &&
         (device == "cpu" || device == "meta" || device.starts_with("cuda"));
}

/// The time of one case, without that in which a program that the backend has started is at work,
/// such as a compiler.
class CaseTimer {
 public:
  using Clock = std::chrono::steady_clock;

  double seconds(pid_t worker) {
    const Clock::time_point now = Clock::now();
    if (worker > 0 && now - sampled_ > sampling_period && excused_ < most_excused) {
      const double busy = seconds_of_neighbours(worker);
      excused_ += busy_ >= 0 && busy != busy_ ? now - sampled_ : Clock::duration();
      busy_ = busy;
      sampled_ = now;
    }
    return std::chrono::duration<double>(now - start_ - excused_).count();
  }

 private:
  static constexpr auto sampling_period = std::chrono::milliseconds(100);
  static constexpr auto most_excused = std::chrono::minutes(2);

  Clock::time_point start_ = Clock::now();
  Clock::time_point sampled_ = start_;
  Clock::duration excused_ = {};
  double busy_ = -1;  ///< Negative before the first sample.
};

}  // namespace

Session::Session(const WorkerSettings& settings)
    : attached_(settings.attached),
      memory_limit_(settings.memory_limit),
      on_notice_(settings.on_notice) {
  const Descriptor shared(::memfd_create("assay-progress", MFD_CLOEXEC));
  void* const mapped =
      shared && ::ftruncate(shared.get(), sizeof(Progress)) == 0
          ? ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED, shared.get(), 0)
          : MAP_FAILED;
  if (mapped == MAP_FAILED) {
    throw UserError("cannot share memory with a worker: {}", std::strerror(errno));
  }
  progress_.reset(static_cast<Progress*>(mapped));

  std::vector<std::string> flags;
  if (can_fork(settings)) {
    flags.emplace_back("--nursery");
  }
  if (settings.lists_its_overloads()) {
    flags.emplace_back("--listed");
  }
  for (const auto& [schema, terms] : settings.limits) {
    flags.push_back(fmt::format("{}{} {}", limit_flag, schema->name, fmt::join(terms, " ")));
  }
  // A worker for kernels must be the very library in which Python has registered them.
  const char* const library =
      settings.backend.kernels ? "libassay_library.so" : "libassay_worker.so";
  Command command =
      host_command(settings.installation, settings.backend, library, "assay_serve", flags);
  command.words.insert(command.words.begin(), settings.wrap.begin(), settings.wrap.end());
  command.foreground = attached_;
  // Workers take turns on the cores, so an idle thread must sleep rather than spin.
  for (const auto& [name, value] : {std::pair("OMP_NUM_THREADS", std::to_string(settings.threads)),
                                    std::pair("OMP_WAIT_POLICY", std::string("passive")),
                                    std::pair("OPENBLAS_THREAD_TIMEOUT", std::string("4"))}) {
    if (std::getenv(name) == nullptr) {
      command.environment[name] = value;
    }
  }
  Pipe requests = make_pipe();
  Pipe replies = make_pipe();
  Pipe output = make_pipe();
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  command.descriptors = {{request_descriptor, requests.read_end.get()},
                         {reply_descriptor, replies.write_end.get()},
                         {progress_descriptor, shared.get()}};
  if (!attached_) {
    command.descriptors.insert(
        {{0, nothing.get()}, {1, output.write_end.get()}, {2, output.write_end.get()}});
  }
  std::array<int, 2> ends = {-1, -1};
  if (can_fork(settings) &&
      ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw UserError("cannot connect to a worker: {}", std::strerror(errno));
  }
  nursery_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  if (far_end) {
    command.descriptors[nursery_descriptor] = far_end.get();
  }
  process_.emplace(command);
  requests_ = std::move(requests.write_end);
  replies_ = std::move(replies.read_end);
  output_ = std::move(output.read_end);
}

Session::~Session() {
  if (attached_) {
    // A debugger ends when its user says so.
    requests_.close();
    process_->wait();
  }
}

Greeting Session::greeting(double timeout) { return await<Greeting>(timeout); }

Reply Session::ask(const Request& request, double timeout) {
  progress_->finished = 0;
  printed_.clear();
  requests_.write_all(frame(request));
  Reply reply = await<Reply>(timeout);
  if (!answers(reply, request)) {
    throw crash(no_signal::connection, garbled);
  }
  return reply;
}

template <class Message>
Message Session::await(double timeout) {
  std::uint32_t finished = 0;
  for (CaseTimer timer; !interrupted();) {
    const bool alive = listen();
    watch_memory();
    try {
      if (std::optional<Message> message = unframe<Message>(received_)) {
        return std::move(*message);
      }
    } catch (const std::length_error&) {
      throw crash(no_signal::connection, garbled);
    }
    if (!alive) {
      throw death();
    }
    if (std::is_same_v<Message, Greeting> && pass_on_notice()) {
      timeout = slow_start_seconds;
    }
    if (const std::uint32_t now = progress_->finished; std::exchange(finished, now) != now) {
      timer = {};
    } else if (!attached_ && timer.seconds(progress_->process) > timeout) {
      const LostProcess how{.cause = fmt::format("no answer within {:g} seconds", timeout)};
      throw Lost{Symptom::timeout, how, progress_->finished};
    }
  }
  throw Interrupted();
}

bool Session::renew(double timeout) {
  if (nursery_ && !child_ending_) {
    try {
      ask({}, timeout);
    } catch (const Lost&) {
      received_.clear();
    }
  }
  if (!std::exchange(child_ending_, std::nullopt)) {
    return false;
  }
  try {
    nursery_.write_all("!");
    return await<Greeting>(timeout).error.empty();
  } catch (const Lost&) {
    return false;
  }
}

std::string_view Session::printed() const { return trim(printed_); }

/// Waits briefly for the worker to say or print something. False once it is gone.
bool Session::listen() {
  std::array<pollfd, 3> ready = {
      {{replies_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}, {nursery_.get(), POLLIN, 0}}};
  if (::poll(ready.data(), ready.size(), 50) <= 0) {
    return !process_->poll();
  }
  if (ready[1].revents != 0 && !output_.read_into(printed_)) {
    output_.close();
  }
  printed_.erase(0, printed_.size() - std::min(printed_.size(), kept_output));
  // A child's last words come before the news of its end.
  if (ready[2].revents != 0 && ready[0].revents == 0 && ready[1].revents == 0) {
    if (ExitStatus status; ::read(nursery_.get(), &status, sizeof status) == sizeof status) {
      child_ending_ = status;
      return false;
    }
    nursery_.close();
  }
  return ready[0].revents == 0 || replies_.read_into(received_);
}

void Session::watch_memory() {
  if (attached_ || memory_limit_ == 0 ||
      Clock::now() - memory_watched_ < std::chrono::milliseconds(40)) {
    return;
  }
  memory_watched_ = Clock::now();
  if (resident_bytes(progress_->process) > memory_limit_) {
    throw crash(no_signal::memory_limit,
                fmt::format("the process grew past {:.3g} GiB of memory; unless the backend leaks, "
                            "raise --memory-limit",
                            memory_limit_ / 0x1p30));
  }
}

bool Session::pass_on_notice() {
  const std::size_t start = printed_.find(slow_start_notice);
  const std::size_t end = printed_.find('\n', start);
  if (end == std::string::npos) {
    return false;
  }
  if (on_notice_) {
    on_notice_(printable(printed_.substr(start, end - start)));
  }
  printed_.erase(0, end);
  return true;
}

std::optional<ExitStatus> Session::await_ending() {
  // Its descriptors close a moment before it can be reaped, unless it closed them and lives on.
  replies_.close();
  for (int waited = 0; waited < 100 && (!process_->poll() || output_); ++waited) {
    output_ ? static_cast<void>(listen()) : static_cast<void>(::poll(nullptr, 0, 1 + waited / 4));
  }
  return process_->poll();
}

Lost Session::death() {
  const std::optional<ExitStatus> status = child_ending_ ? child_ending_ : await_ending();
  if (!status) {
    return crash(no_signal::connection, "the worker closed its connection");
  }
  if (status->signal == 0) {
    return crash(no_signal::exit, "the process ended with " + status->describe());
  }
  return crash(signal_name(status->signal), "the process died of " + status->describe());
}

Lost Session::crash(std::string_view signal, std::string cause) const {
  LostProcess how{std::string(signal), std::move(cause)};
  return {Symptom::crash, std::move(how), progress_->finished};
}

void Session::Unmap::operator()(Progress* progress) const { ::munmap(progress, sizeof *progress); }

}  // namespace assay::conformance
