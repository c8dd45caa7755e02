#include "assay/conformance/run/backlog.h"

#include <algorithm>

namespace assay::conformance {
namespace {

/// Keeps memory flat when the owner is slower than its helpers.
constexpr std::size_t most_waiting_cases = 16384;

}  // namespace

void JobPool::begin(int jobs, Clock::duration worker_start) {
  const std::scoped_lock lock(mutex_);
  owners_ = jobs;
  worker_start_ = worker_start;
}

void JobPool::retire_and_help(Worker& worker) {
  std::unique_lock lock(mutex_);
  --owners_;
  changed_.notify_all();
  while (owners_ > 0) {
    const auto found = std::ranges::find_if(backlogs_, &Backlog::has_work);
    if (found == backlogs_.end()) {
      changed_.wait(lock);
    } else if (worker.is_ready()) {
      (*found)->judge_ahead(lock, worker);
    } else if (const auto due = (*found)->opened_ + worker_start_; Clock::now() < due) {
      changed_.wait_until(lock, due);
    } else {
      // Nothing is claimed meanwhile, so that no owner waits for the start.
      lock.unlock();
      worker.restart_if_suspect();
      worker.greeting();
      lock.lock();
    }
  }
}

Backlog::Backlog(JobPool& pool, std::vector<CaseStream> streams,
                 std::function<bool(const Case&)> may_run_ahead)
    : pool_(pool), streams_(std::move(streams)), may_run_ahead_(std::move(may_run_ahead)) {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.backlogs_.push_back(this);
  pool_.changed_.notify_all();
}

Backlog::~Backlog() {
  stop_helping();
  Lock lock(pool_.mutex_);
  pool_.backlogs_.remove(this);
  pool_.changed_.wait(lock, [&] { return working_ == 0; });
}

/// The first stream is the owner's, so that a source of only one is never another thread's.
bool Backlog::has_work() const {
  return !stopped_ && claimed_ > 0 && claimed_ < streams_.size() &&
         waiting_cases_ < most_waiting_cases;
}

bool Backlog::visit_next(Worker& worker, const std::function<bool(DrawnCase)>& visit) {
  Lock lock(pool_.mutex_);
  if (visited_ == streams_.size()) {
    return false;
  }
  const std::size_t number = visited_++;
  std::optional<std::vector<DrawnCase>> cases;
  if (number == claimed_) {
    ++claimed_;
  } else {
    while (!judged_.contains(number)) {
      has_work() ? judge_ahead(lock, worker) : pool_.changed_.wait(lock);
    }
    cases = std::move(judged_.extract(number).mapped());
    waiting_cases_ -= cases ? cases->size() : 0;
  }
  pool_.changed_.notify_all();
  lock.unlock();

  if (cases) {
    return std::ranges::all_of(*cases, [&](DrawnCase& drawn) { return visit(std::move(drawn)); });
  }
  bool going = true;
  streams_[number].for_each([&](Case item) {
    std::string id = to_id(item);
    return going = visit({std::move(item), std::move(id)});
  });
  return going;
}

void Backlog::judge_ahead(Lock& lock, Worker& worker) {
  const std::size_t number = claimed_++;
  const auto hand_in = [&](std::optional<std::vector<DrawnCase>> cases) {
    lock.lock();
    --working_;
    waiting_cases_ += cases ? cases->size() : 0;
    judged_[number] = std::move(cases);
    pool_.changed_.notify_all();
  };
  ++working_;
  lock.unlock();
  std::vector<DrawnCase> cases;
  try {
    streams_[number].for_each([&](Case item) {
      std::string id = to_id(item);
      cases.push_back({std::move(item), std::move(id)});
      return true;
    });
    judge(cases, worker);
  } catch (...) {
    hand_in(std::nullopt);
    throw;
  }
  hand_in(std::move(cases));
}

void Backlog::judge(std::vector<DrawnCase>& cases, Worker& worker) {
  std::vector<DrawnCase*> chosen;
  std::vector<std::string> ids;
  for (DrawnCase& drawn : cases) {
    if (may_run_ahead_(drawn.item)) {
      chosen.push_back(&drawn);
      ids.push_back(drawn.id);
    }
  }
  for (std::size_t next = 0; next < ids.size() && !stopped_;) {
    const auto batch = std::span(ids).subspan(next, std::min(batch_size, ids.size() - next));
    for (Verdict& verdict : worker.judge(batch)) {
      if (verdict.shows(Symptom::crash) || verdict.shows(Symptom::timeout)) {
        stop_helping();
      }
      chosen[next++]->verdict = std::move(verdict);
    }
  }
}

}  // namespace assay::conformance
