#include "assay/callgrind/count.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>
#include <thread>

#include "assay/callgrind/elf.h"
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
    if (!matched && !options.may_lack_cases && !names.empty()) {
      throw UserError("{}", unknown_name("case", glob, names));
    }
  }
  if (jobs.empty() && !options.may_lack_cases) {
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

void add_scaling(Counts& counts, const std::map<std::string, Enlargement>& enlargements) {
  for (CaseCount& each : counts.cases) {
    const auto found = enlargements.find(each.name);
    const CaseCount* const small =
        found == enlargements.end() ? nullptr : counts.find(found->second.small_case);
    if (small == nullptr || found->second.elements <= found->second.small_elements) {
      continue;
    }
    const auto small_elements = static_cast<double>(found->second.small_elements);
    const auto small_cost = static_cast<double>(small->instructions);
    const double slope = std::max(static_cast<double>(each.instructions) - small_cost, 0.0) /
                         (static_cast<double>(found->second.elements) - small_elements);
    each.scaling = {std::max(std::round(small_cost - slope * small_elements), 0.0),
                    std::round(slope * 1000) / 1000};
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
        if (const auto known = subject_.failures.find(names_[jobs_[next].index]);
            known != subject_.failures.end()) {
          throw UserError("{}", known->second);
        }
        if (!session || !session->usable()) {
          note_loaded(session);
          session.emplace(subject_, options_.timeout_seconds);
        }
        if (session->case_names() != names_) {
          throw UserError("the program's list of cases changes from run to run");
        }
        jobs_[next].result = session->count(jobs_[next].index);
      } catch (const std::exception& error) {
        jobs_[next].failure = error.what();
      }
    }
    note_loaded(session);
  }

  /// Takes no job until it has started, which may be after the others have done them all.
  void help(const std::stop_token& stop) {
    std::optional<Session> session;
    try {
      session.emplace(subject_, options_.timeout_seconds, stop);
    } catch (const std::exception&) {
      return;  // The first session did start, and does this one's share.
    }
    work(session);
  }

  Counted results() const {
    if (interrupted()) {
      throw UserError("interrupted");
    }
    Counted result;
    for (const Job& job : jobs_) {
      if (job.failure.empty()) {
        result.counts.cases.push_back(job.result);
      } else {
        result.counts.uncounted.push_back({names_[job.index], job.failure});
      }
    }
    for (const std::filesystem::path path : loaded_) {
      const std::string& identity = result.files[path] = identity_of(path);
      if (glob_match("lib*.so*", path.filename().native())) {
        result.counts.libraries[path.filename()] = identity;
      }
    }
    return result;
  }

 private:
  void note_loaded(const std::optional<Session>& session) {
    if (session) {
      const std::scoped_lock lock(mutex_);
      loaded_.merge(session->loaded());
    }
  }

  const Subject& subject_;
  const CountOptions& options_;
  std::vector<std::string> names_;
  std::vector<Job> jobs_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::set<std::string> loaded_;
};

}  // namespace

bool CountOptions::wants(std::string_view name) const {
  return (only.empty() || matches_any(only, name)) && !matches_any(off, name);
}

Counted count(const Subject& subject, const CountOptions& options) {
  std::optional<Session> first(std::in_place, subject, options.timeout_seconds);
  Fingerprint fingerprint = subject.fingerprint;
  fingerprint.insert(first->fingerprint().begin(), first->fingerprint().end());
  Queue queue(subject, options, *first);
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(options.jobs, queue.size())) {
      helpers.emplace_back([&](const std::stop_token& stop) { queue.help(stop); });
    }
    queue.work(first);
  }
  Counted result = queue.results();
  Counts& counts = result.counts;
  counts.fingerprint = fingerprint;
  counts.left_out = subject.left_out;
  counts.partial = !options.only.empty();
  if (!subject.counts_body) {
    std::ranges::for_each(counts.cases, leave_out_body);
  }
  add_scaling(counts, subject.enlargements);
  return result;
}

}  // namespace assay::callgrind
