#include "actors/running_job.h"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/logger.hpp>
#include <caf/send.hpp>
#include <caf/thread_hook.hpp>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "actors/scheduler.h"
#include "actors/spawn.h"
#include "connectors/spread/division.h"
#include "model/job_log.h"

namespace millrace {
namespace {

/// Gives the actors' threads the log of the one that makes it.
class SharedLog final : public caf::thread_hook {
 public:
  void init(caf::actor_system& /*system*/) override {}
  void thread_started() override { thread_log() = log_; }
  void thread_terminates() override {}

 private:
  std::shared_ptr<JobLog> log_ = thread_log();
};

caf::actor_system_config& configured(caf::actor_system_config& config) {
  config.module_factories.emplace_back([](caf::actor_system& system) { return new Scheduler(system); });
  return config.add_thread_hook<SharedLog>();
}

}  // namespace

class RunningJob::Actors {
 public:
  Actors(const Job& job, Checkpoints& checkpoints, const std::filesystem::path& spill_folder,
         const std::filesystem::path& letter_folder, std::deque<LaneStatus>& statuses, const RateLimit& limit)
      : running_(job.lanes().size()), system_(configured(config_)) {
    static_cast<Scheduler&>(system_.scheduler()).start_threads(job.file().engine.threads);
    const std::scoped_lock lock(mutex_);
    checkpoint_ = spawn_checkpoint(system_, checkpoints, [this](const Failure& failure) { fail(failure, true); });
    for (size_t index = 0; index < job.lanes().size(); ++index) {
      statuses[index].enter(LanePhase::starting);
      // The other lanes of a bounded job may as well finish.
      const auto on_end = [this, &job, index](const std::optional<Failure>& failure) {
        if (failure)
          fail(job.lanes().size() > 1 ? failure->at(job.lanes()[index].name) : *failure, !job.source().bounded());
        count_ended_lane();
      };
      supervisors_.push_back(spawn_supervisor(
          system_, {&job, index, &statuses[index], &limit, spill_folder, letter_folder, on_end}, checkpoint_));
      caf::anon_send(supervisors_.back(), StartAtom::value);
    }
    // Spawning has tied the system's logger to this thread, and the destructor, on any other, would wait for it
    // forever.
    CAF_SET_LOGGER_SYS(nullptr);
  }

  ~Actors() { close(); }

  void close() {
    stop();
    while (!wait_for(std::chrono::hours(1))) {
    }
    caf::anon_send_exit(checkpoint_, caf::exit_reason::user_shutdown);
    system_.await_all_actors_done();
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    for (const SupervisorActor& supervisor : supervisors_) caf::anon_send(supervisor, StopAtom::value);
  }

  bool wait_for(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return lane_ended_.wait_for(lock, time, [&] { return running_ == 0; });
  }

  std::optional<Failure> failure() {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

 private:
  void fail(const Failure& failure, bool stop_all) {
    if (const std::scoped_lock lock(mutex_); !failure_) failure_ = failure;
    if (stop_all) stop();
  }

  void count_ended_lane() {
    const std::scoped_lock lock(mutex_);
    --running_;
    lane_ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable lane_ended_;
  size_t running_;
  std::optional<Failure> failure_;
  caf::actor_system_config config_;
  caf::actor_system system_;
  CheckpointActor checkpoint_;
  std::vector<SupervisorActor> supervisors_;
};

std::shared_ptr<LaneStatuses> statuses_for(const Job& job, std::shared_ptr<LaneStatuses> earlier) {
  std::vector<std::string> names;
  names.reserve(job.lanes().size());
  // All parts of a spread job report a sink under one name.
  const std::string of_part = part_lane("", job.file().part);
  for (const Job::Lane& lane : job.lanes()) {
    names.push_back(lane.name.substr(0, lane.name.size() - (lane.name.ends_with(of_part) ? of_part.size() : 0)));
  }
  return LaneStatuses::of(std::move(names), std::move(earlier));
}

RunningJob::RunningJob(const Job& job, Checkpoints& checkpoints, const std::filesystem::path& spill_folder,
                       const std::filesystem::path& letter_folder, std::shared_ptr<LaneStatuses> statuses)
    : statuses_(statuses_for(job, std::move(statuses))),
      limit_({job.file().rows_per_second, job.file().bytes_per_second}),
      headroom_(job, statuses_->lanes),
      actors_(std::make_unique<Actors>(job, checkpoints, spill_folder, letter_folder, statuses_->lanes, limit_)) {}

RunningJob::~RunningJob() = default;

void RunningJob::stop() {
  actors_->stop();
}

void RunningJob::close() {
  actors_->close();
}

bool RunningJob::wait_for(std::chrono::milliseconds time) {
  return actors_->wait_for(time);
}

std::optional<Failure> RunningJob::failure() const {
  return actors_->failure();
}

}  // namespace millrace
