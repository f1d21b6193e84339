#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/commands.h"
#include "cli/job_commands.h"
#include "node/operations/replies.h"
#include "operations/skipping.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A node tries most failures again without end. Past this, and without --timeout, one counts as lasting.
constexpr auto longest_failure = 30s;
/// The same for a service of which no node answers.
constexpr auto longest_silence = 60s;
/// A bounded job that has delivered all is given this long to say that it has finished.
constexpr auto longest_ending = 3s;

class Waiter {
 public:
  explicit Waiter(const ServiceArguments& arguments) : arguments_(&arguments), node_(arguments.node) {}

  /// Returns the job's status.
  Json wait() {
    const Clock::time_point began = Clock::now();
    // Silence now is more likely a wrong address than a node that restarts, so it is not waited out.
    node_.get(job_path(arguments_->name));
    const auto left = [&] { return Seconds(arguments_->timeout_seconds.value_or(1e9)) - (Clock::now() - began); };
    for (;;) {
      if (ask(std::clamp<Seconds>(left(), 0s, 5s))) return await_ending();
      if (left() <= 0s) throw timed_out();
      std::this_thread::sleep_for(100ms);
    }
  }

 private:
  /// Whether it has caught up. Throws if it will not.
  bool ask(Seconds time) {
    try {
      reply_ =
          node_.call("POST", job_path(arguments_->name, "/wait"), {{"goal", goal_}, {"timeout_seconds", time.count()}},
                     std::chrono::ceil<std::chrono::milliseconds>(time + 10s));
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient) throw;
      note_trouble(failure, longest_silence);
      return false;
    }
    goal_ = reply_.at("goal");
    if (reply_.at("caught_up") == true) return true;
    const Json& job = reply_.at("job");
    const std::string name = shell_word(arguments_->name);
    if (job.at("state") == "paused")
      throw Failure(Fault::blocked, fmt::format("the job {} is paused", name),
                    "run `millrace job resume " + name + '`');
    if (job.at("state") == "terminated") throw Failure(Fault::blocked, fmt::format("the job {} was terminated", name));
    if (job.at("state") != "failed") {
      trouble_.reset();
    } else if (job.at("retry_at").is_null()) {
      throw failure_of(job.at("failure"));
    } else {
      note_trouble(failure_of(job.at("failure")), longest_failure);
    }
    return false;
  }

  void note_trouble(const Failure& failure, Clock::duration patience) {
    if (!trouble_) trouble_since_ = Clock::now();
    trouble_ = failure;
    if (!arguments_->timeout_seconds && Clock::now() - trouble_since_ > patience) throw Failure(failure);
  }

  [[nodiscard]] Failure timed_out() const {
    const std::string cause =
        fmt::format("the job {} has not caught up within {} s", arguments_->name, *arguments_->timeout_seconds);
    if (trouble_) return trouble_->at(cause);
    return {Fault::transient, cause + ": " + reply_.at("waiting").get<std::string>(),
            "wait again, or see `millrace job status`"};
  }

  Json await_ending() {
    Json job = reply_.at("job");
    const auto deadline = Clock::now() + longest_ending;
    for (; reply_.at("bounded") == true && job.at("state") == "running" && Clock::now() < deadline;
         std::this_thread::sleep_for(20ms)) {
      job = node_.get(job_path(arguments_->name));
    }
    return job;
  }

  const ServiceArguments* arguments_;
  RemoteNode node_;
  std::string goal_;
  Json reply_;
  std::optional<Failure> trouble_;
  Clock::time_point trouble_since_;
};

}  // namespace

void job_wait_command(const ServiceArguments& arguments) {
  const Json job = Waiter(arguments).wait();
  arguments.json ? print_json(job)
                 : print(arguments.name + (job.at("state") == "finished" ? ": finished\n" : ": caught up\n"));
}

}  // namespace millrace
