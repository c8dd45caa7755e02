// Lets the jobs that have run out of overloads help the others. One job still owns each overload,
// and takes its cases in order, so findings do not depend on who judged what.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "assay/conformance/checks/generate.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// A case, with its verdict if it was judged ahead of its turn.
struct DrawnCase {
  Case item;
  std::string id;
  std::optional<Verdict> verdict;
};

/// The cases that go to a worker in one request.
inline constexpr std::size_t batch_size = 64;

class Backlog;

/// Where the idle jobs find the backlogs. Thread-safe.
class JobPool {
 public:
  using Clock = std::chrono::steady_clock;

  /// So many jobs begin. A helper starts a worker of its own only for an overload that has already
  /// taken as long as such a start does.
  void begin(int jobs, Clock::duration worker_start);

  /// The calling job owns nothing any more. It helps the others until none does.
  void retire_and_help(Worker& worker);

 private:
  friend class Backlog;

  std::mutex mutex_;  ///< Guards the backlogs too.
  std::condition_variable changed_;
  std::list<Backlog*> backlogs_;
  int owners_ = 0;
  Clock::duration worker_start_ = {};
};

/// The streams of one overload's cases that its owner has not got to yet.
class Backlog {
 public:
  /// Cases for which `may_run_ahead` is false are left to the owner. Any thread may call it.
  Backlog(JobPool& pool, std::vector<CaseStream> streams,
          std::function<bool(const Case&)> may_run_ahead);
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  /// Waits for the helpers to let go.
  ~Backlog();

  /// Visits the next stream's cases until `visit` returns false. False if that happens, or no
  /// stream is left. Rather than wait for a helper, it has the owner's `worker` judge a later
  /// stream.
  bool visit_next(Worker& worker, const std::function<bool(DrawnCase)>& visit);

  /// Nothing further is judged ahead. After a crash or a hang, the owner decides what still runs.
  void stop_helping() { stopped_ = true; }

 private:
  friend class JobPool;
  using Lock = std::unique_lock<std::mutex>;

  bool has_work() const;
  /// Claims the first stream that nobody has, and judges it while `lock` is released.
  void judge_ahead(Lock& lock, Worker& worker);
  void judge(std::vector<DrawnCase>& cases, Worker& worker);

  JobPool& pool_;
  const std::vector<CaseStream> streams_;
  const std::function<bool(const Case&)> may_run_ahead_;
  const JobPool::Clock::time_point opened_ = JobPool::Clock::now();
  std::atomic<bool> stopped_ = false;
  std::size_t visited_ = 0;
  std::size_t claimed_ = 0;
  std::size_t working_ = 0;  ///< The streams that are being judged ahead.
  /// By stream. One that was abandoned for an error has no value, and is the owner's to make again.
  std::map<std::size_t, std::optional<std::vector<DrawnCase>>> judged_;
  std::size_t waiting_cases_ = 0;  ///< In `judged_`.
};

}  // namespace assay::conformance
