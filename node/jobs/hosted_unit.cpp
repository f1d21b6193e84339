#include "node/jobs/hosted_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "actors/running_job.h"
#include "model/job_log.h"
#include "model/remedy_text.h"
#include "node/definitions/definitions.h"
#include "node/jobs/lineage.h"
#include "node/jobs/start_check.h"
#include "node/watch/lane_report.h"
#include "operations/skipping.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds shortest_back_off = 250ms;
constexpr std::chrono::milliseconds longest_back_off = 30s;
constexpr auto stop_patience = 30s;

Rates rates_of(const JobFile& file) {
  return {file.rows_per_second, file.bytes_per_second};
}

/// Lets go of a lock for its own lifetime.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(&lock) { lock.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_->lock(); }

 private:
  std::unique_lock<std::mutex>* lock_;
};

}  // namespace

/// Views may keep it after its state folder has been closed.
struct HostedUnit::Run {
  std::shared_ptr<const Job> job;
  Checkpoints checkpoints;
  std::optional<RunningJob> running;
};

HostedUnit::HostedUnit(Setting setting, JobRecord record)
    : setting_(std::move(setting)),
      record_(std::move(record)),
      failure_(DisplacementNote(setting_.folder).read(record_)),
      waiting_(setting_.predecessor ? "an earlier run under this name has yet to finish its last commit" : ""),
      statuses_(LaneStatuses::of({})),
      log_(std::make_shared<JobLog>(setting_.name.job, setting_.name.part)),
      thread_([this] { live(); }) {}

HostedUnit::~HostedUnit() {
  release(false);
  thread_.join();
}

UnitView HostedUnit::view() const {
  const Lock lock(mutex_);
  const bool stopping = interrupted_ && running_;
  return {.name = setting_.name,
          .record = record_,
          .state = state(running_.get()),
          .failure = failure_,
          .retry_at = record_.wish == JobWish::run ? retry_at_ : 0,
          .waiting = stopping ? "it is finishing the commit in hand" : waiting_,
          .rates = rates_,
          .job = job_,
          .running = running_,
          .statuses = statuses_,
          .log = log_};
}

std::string_view HostedUnit::state(const RunningJob* running) const {
  if (record_.wish != JobWish::run) return name_of(record_.wish);
  if (failure_) return "failed";
  if (finished_) return "finished";
  if (running == nullptr || interrupted_) return "starting";
  // How a run has ended counts only once it is stored and can be acted on.
  const std::string_view state = running_state(*running);
  return state == "finished" || state == "failed" ? "running" : state;
}

void HostedUnit::follow(const JobRecord& record) {
  Lock lock(mutex_);
  bool differs = false;
  std::optional<Rates> rates;
  if (record.definition != record_.definition) {
    try {
      differs = !setting_.definitions->same_but_for_limits(record_.definition, record.definition);
      if (!differs) rates = rates_of(setting_.definitions->load(record.definition));
    } catch (const std::exception&) {
      // The next run reports it.
      differs = true;
    }
    job_is_stale_ = true;
  }
  if (differs || record.wish != JobWish::run) interrupt();
  if (record.starts != record_.starts) {
    try_again();
    // A run that is going well is what was asked for.
    owes_a_try_ = !running_ || interrupted_ || running_->failure().has_value();
  }
  record_ = record;
  if (rates) rates_ = *rates;
  if (rates && running_) running_->limit(rates_);
  changed_.notify_all();
}

void HostedUnit::allot(size_t memory) {
  const Lock lock(mutex_);
  if (std::exchange(memory_, memory) == memory) return;
  job_is_stale_ = true;
  if (job_ && job_->file().engine.memory > memory) interrupt();
  changed_.notify_all();
}

void HostedUnit::release(bool forget) {
  const Lock lock(mutex_);
  released_ = true;
  forget_ = forget_ || forget;
  interrupt();
  changed_.notify_all();
}

std::optional<int64_t> HostedUnit::wants_memory_since() const {
  const Lock lock(mutex_);
  return record_.wish == JobWish::run ? std::optional(record_.created_at) : std::nullopt;
}

bool HostedUnit::has_ended_by(std::chrono::steady_clock::time_point time) const {
  Lock lock(mutex_);
  return changed_.wait_until(lock, time, [&] { return ended_; });
}

void HostedUnit::while_stopped(const std::function<void()>& work) {
  Lock lock(mutex_);
  ++holds_;
  interrupt();
  const bool is_free = changed_.wait_for(lock, stop_patience, [&] { return !folder_in_use_ && !setting_.predecessor; });
  std::exception_ptr thrown;
  if (!is_free || released_) {
    thrown = std::make_exception_ptr(
        Failure(Fault::transient,
                released_ ? "the job has left this node" : "the job does not stop: a source or sink does not answer",
                "try again soon"));
  } else {
    folder_in_use_ = true;
    try {
      const Unlocked unlocked(lock);
      const LogScope scope(log_);
      work();
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
    folder_in_use_ = false;
    if (!thrown && record_.wish != JobWish::terminate) try_again();
  }
  --holds_;
  changed_.notify_all();
  if (thrown) std::rethrow_exception(thrown);
}

void HostedUnit::interrupt() {
  interrupted_ = true;
  if (running_) running_->stop();
}

void HostedUnit::try_again() {
  failure_.reset();
  retry_at_ = 0;
  back_off_ = {};
  finished_ = false;
  job_is_stale_ = true;
}

void HostedUnit::live() {
  const LogScope scope(log_);
  while (setting_.predecessor && !setting_.predecessor->has_ended_by(std::chrono::steady_clock::now() + 1h)) {
  }
  Lock lock(mutex_);
  setting_.predecessor = nullptr;
  changed_.notify_all();
  while (!released_) {
    if (job_is_stale_) {
      load_job(lock);
    } else if (finished_ && !finish_reported_) {
      report_finish(lock);
    } else if (may_start(lock)) {
      run_once(lock);
    }
  }
  changed_.wait(lock, [&] { return holds_ == 0; });
  {
    const bool forget = forget_;
    const Unlocked unlocked(lock);
    std::error_code error;
    if (forget) std::filesystem::remove_all(folder(), error);
    setting_.hooks->on_released(setting_.name);
  }
  ended_ = true;
  changed_.notify_all();
}

void HostedUnit::load_job(Lock& lock) {
  job_is_stale_ = false;
  const JobDefinition definition = record_.definition;
  const size_t memory = memory_;
  std::shared_ptr<const Job> job = job_;
  try {
    const Unlocked unlocked(lock);
    JobFile file = setting_.definitions->load(definition);
    file.part = setting_.name.part;
    if (memory > 0) file.limit_memory(memory);
    auto loaded = std::make_shared<const Job>(std::move(file));
    const Lock again(mutex_);
    rates_ = rates_of(loaded->file());
    statuses_ = statuses_for(*loaded, statuses_);
    job_ = std::move(loaded);
  } catch (const std::exception&) {
    job_ = nullptr;
    // What waits for a person must not give way to a failure that is tried again.
    if (!failure_ || retry_at_ != 0) note_failure(Failure::current());
  }
  // Ending a job's clients may take a while.
  const Unlocked unlocked(lock);
  job.reset();
}

bool HostedUnit::may_start(Lock& lock) {
  const bool is_wanted = record_.wish == JobWish::run && !finished_ && holds_ == 0 && (!failure_ || retry_at_ != 0);
  waiting_ = is_wanted && memory_ == 0 ? "the node's memory is taken; raise node.memory, or pause another job" : "";
  if (!is_wanted || memory_ == 0) {
    changed_.wait(lock);
    return false;
  }
  if (const int64_t left = retry_at_ - milliseconds_now(); left > 0) {
    changed_.wait_for(lock, std::min(std::chrono::milliseconds(left), longest_back_off));
    return false;
  }
  job_is_stale_ = !job_;
  return !job_is_stale_;
}

void HostedUnit::run_once(Lock& lock) {
  folder_in_use_ = true;
  interrupted_ = false;
  const auto began = std::chrono::steady_clock::now();
  const std::shared_ptr<const Job> job = job_;
  owes_a_try_ = false;
  std::optional<Failure> failure;
  try {
    const Unlocked unlocked(lock);
    run(job);
  } catch (const std::exception&) {
    failure = Failure::current();
  }
  if (std::chrono::steady_clock::now() - began > longest_back_off) back_off_ = {};
  if (failure && !owes_a_try_) note_failure(*failure);
  finished_ = !failure && !interrupted_;
  finish_reported_ = false;
  folder_in_use_ = false;
  job_is_stale_ = true;
  changed_.notify_all();
}

bool HostedUnit::wait_until_ours() {
  while (!setting_.hooks->is_ours(setting_.name)) {
    Lock lock(mutex_);
    waiting_ = "this node cannot be sure that the job is still its own, since it has lost etcd";
    if (changed_.wait_for(lock, 50ms, [&] { return interrupted_; })) return false;
  }
  return true;
}

bool HostedUnit::clear_for_start(const std::shared_ptr<const Job>& job, MarkStore& marks) {
  JobRecord record = view().record;
  const Lineage lineage(*setting_.hooks->records, setting_.node->clustered ? setting_.definitions : nullptr, record,
                        *job);
  const auto is_wanted = [&] {
    const Lock lock(mutex_);
    waiting_ = "the pre-check is still at work, or waits for a server";
    return !interrupted_;
  };
  lineage.recall_replaced_sinks(marks);
  if (!pass_precheck(job, marks.read(), is_wanted)) return false;
  lineage.require_own_position(marks.read());
  for (auto pause = 0ms;; pause = 50ms) {
    Lock lock(mutex_);
    if (changed_.wait_for(lock, pause, [&] { return interrupted_; })) return false;
    record = record_;
    lock.unlock();
    if (lineage.note_start()) return true;
  }
}

void HostedUnit::run(const std::shared_ptr<const Job>& job) {
  StateFolder state(folder(), job->file().name);
  DisplacementNote(folder()).remove();
  if (!wait_until_ours() || !clear_for_start(job, state.marks()) || !wait_until_ours()) return;
  forget_stop(letter_folder(folder()));
  const auto run = std::make_shared<Run>(job, Checkpoints(&state.marks()));
  Lock lock(mutex_);
  if (interrupted_) return;
  RunningJob& running = run->running.emplace(*job, run->checkpoints, folder(), letter_folder(folder()), statuses_);
  running.limit(rates_);
  running_ = {run, &running};
  failure_.reset();
  owes_a_try_ = false;
  retry_at_ = 0;
  waiting_.clear();
  lock.unlock();

  while (!running.wait_for(1h)) {
  }
  running.close();
  lock.lock();
  running_ = nullptr;
  lock.unlock();
  if (const std::optional<Failure> failure = running.failure()) {
    throw offer_skip(fmt::format("millrace skip {} --node {}", shell_word(job->file().name), setting_.node->url),
                     folder(), *failure);
  }
}

void HostedUnit::note_failure(const Failure& failure) {
  if (!failure_ || failure_->cause() != failure.cause()) {
    log_error(with_remedy(failure.at("the job " + record_.name() + " has failed")));
  }
  // Outside a cluster, whoever took the lane is no stale owner, and would only be fought.
  const bool is_displaced = failure.fault() == Fault::displaced && !setting_.node->clustered;
  if (is_displaced) DisplacementNote(folder()).write(record_, failure);
  const bool needs_a_person = is_displaced || failure.fault() == Fault::blocked;
  failure_ = failure;
  back_off_ = std::clamp(back_off_ * 2, shortest_back_off, longest_back_off);
  retry_at_ = needs_a_person ? 0 : milliseconds_now() + back_off_.count();
}

void HostedUnit::report_finish(Lock& lock) {
  const JobRecord record = record_;
  try {
    const Unlocked unlocked(lock);
    setting_.hooks->on_finish(record, setting_.name.part);
  } catch (const std::exception&) {
    changed_.wait_for(lock, 1s);
    return;
  }
  finish_reported_ = true;
}

}  // namespace millrace
