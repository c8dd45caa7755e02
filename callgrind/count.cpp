#include "assay/callgrind/count.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <set>
#include <thread>

#include "assay/callgrind/function_names.h"
#include "assay/callgrind/session.h"
#include "assay/callgrind/settings.h"
#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"

namespace assay::callgrind {
namespace {

struct Job {
  std::size_t index;  ///< In the program's list.
  CaseCount result;
  std::string failure;
};

bool matches_any(const std::vector<std::string>& globs, std::string_view name) {
  return std::ranges::any_of(globs, [&](const auto& glob) { return selects(glob, name); });
}

std::vector<Job> choose(const std::vector<std::string>& names, const CountOptions& options) {
  std::set<std::string_view> waiting;
  for (const std::string& name : names) {
    if (!waiting.insert(name).second) {
      throw UserError("two cases are named '{}'", name);
    }
  }
  std::vector<Job> jobs;
  for (const std::string& glob :
       options.only.empty() ? std::vector<std::string>{"*"} : options.only) {
    bool matched = false;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const std::string& name = names[index];
      matched = matched || selects(glob, name);
      if (selects(glob, name) && options.wants(name) && waiting.erase(name) != 0) {
        jobs.push_back({index});
      }
    }
    if (!matched && options.globs_must_match && !names.empty()) {
      throw UserError("{}", unknown_name("case", glob, names));
    }
  }
  if (jobs.empty()) {
    throw UserError("there is no case to count{}",
                    names.empty() ? "" : ": none is both chosen and switched on");
  }
  return jobs;
}

void leave_out_body(CaseCount& each) {
  const auto body = std::ranges::find(each.functions, case_body, &FunctionCost::name);
  if (body != each.functions.end()) {
    each.instructions -= body->instructions;
    each.functions.erase(body);
  }
}

/// Jobs that several threads, each with a session of its own, work through.
class Queue {
 public:
  Queue(const Subject& subject, const CountOptions& options, const Session& first)
      : subject_(subject),
        options_(options),
        names_(first.case_names()),
        jobs_(choose(names_, options)) {}

  std::size_t size() const { return jobs_.size(); }

  void work(std::optional<Session>& session) {
    for (std::size_t next = next_++; next < jobs_.size() && !interrupted(); next = next_++) {
      try {
        if (!session || !session->usable()) {
          session.emplace(subject_.command, options_.timeout_seconds);
        }
        if (session->case_names() != names_) {
          throw UserError("the program's list of cases changes from run to run");
        }
        jobs_[next].result = session->count(jobs_[next].index);
      } catch (const std::exception& error) {
        jobs_[next].failure = error.what();
      }
    }
  }

  /// Takes no job until it has started, which may be after the others have done them all.
  void help(const std::stop_token& stop) {
    std::optional<Session> session;
    try {
      session.emplace(subject_.command, options_.timeout_seconds, stop);
    } catch (const std::exception&) {
      return;  // The first session did start, and does this one's share.
    }
    work(session);
  }

  std::vector<CaseCount> results() const {
    if (interrupted()) {
      throw UserError("interrupted");
    }
    std::vector<CaseCount> results;
    std::string failures;
    for (const Job& job : jobs_) {
      if (job.failure.empty()) {
        results.push_back(job.result);
      } else {
        failures += fmt::format("\n  {}: {}", names_[job.index], job.failure);
      }
    }
    if (!failures.empty()) {
      throw UserError("{} of {} cases could not be counted:{}", jobs_.size() - results.size(),
                      jobs_.size(), failures);
    }
    return results;
  }

 private:
  const Subject& subject_;
  const CountOptions& options_;
  std::vector<std::string> names_;
  std::vector<Job> jobs_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace

bool CountOptions::wants(std::string_view name) const {
  return (only.empty() || matches_any(only, name)) && !matches_any(off, name);
}

Subject program_subject(const std::filesystem::path& program) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(program, ignored);
  if (is_folder || ::access(program.c_str(), X_OK) != 0) {
    throw UserError("cannot run {}: {}", program.string(),
                    std::strerror(is_folder ? EISDIR : errno));
  }
  return {.command = {.words = {std::filesystem::absolute(program)}}};
}

Counts count(const Subject& subject, const CountOptions& options) {
  std::optional<Session> first(std::in_place, subject.command, options.timeout_seconds);
  Counts counts = {.fingerprint = subject.fingerprint, .partial = !options.only.empty()};
  counts.fingerprint.insert(first->fingerprint().begin(), first->fingerprint().end());
  Queue queue(subject, options, *first);
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(options.jobs, queue.size())) {
      helpers.emplace_back([&](const std::stop_token& stop) { queue.help(stop); });
    }
    queue.work(first);
  }
  counts.cases = queue.results();
  if (!subject.counts_body) {
    std::ranges::for_each(counts.cases, leave_out_body);
  }
  return counts;
}

}  // namespace assay::callgrind
