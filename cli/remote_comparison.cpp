#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/progress_line.h"
#include "cli/raw_json.h"
#include "cli/verify.h"
#include "node/operations/replies.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Long enough for a node to restart, or for a cluster to see that one is lost.
constexpr auto longest_silence = 60s;

/// Holds SIGINT and SIGTERM back, so that the node can be told to stop.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  /// `time` is under a second. Once one has come, the next ends the process.
  [[nodiscard]] bool come_within(std::chrono::nanoseconds time) const {
    const timespec limit{0, time.count()};
    if (sigtimedwait(&signals_, nullptr, &limit) < 0) return false;
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    return true;
  }

 private:
  sigset_t signals_{};
};

/// Returns the reply that shows it ended.
std::string await_end(RemoteNode& node, const std::string& path, const StopSignals& signals) {
  ProgressLine line;
  Clock::time_point heard = Clock::now();
  for (auto pause = 20ms; !signals.come_within(pause); pause = std::min(pause * 3 / 2, 500ms)) {
    try {
      std::string reply = node.call_for_text("GET", path, nullptr, 15s);
      heard = Clock::now();
      if (raw_member(reply, "state") != R"("running")") return reply;
      if (const Json progress = Json::parse(raw_member(reply, "progress")); !progress.is_null())
        line.show(progress_text(progress.at("table"), progress.at("rows"), progress.at("estimated_rows")));
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient || Clock::now() - heard > longest_silence) throw;
    }
  }
  node.call("POST", path + "/stop", nullptr);
  throw Failure(Fault::transient, "interrupted; the node has been told to stop");
}

}  // namespace

Agreement compare_on_node(const JobArguments& arguments, const VerifyArguments& verify, std::string_view route,
                          Json members) {
  const VerifyOptions& options = verify.choice.options;
  members.update(
      Json{{"threads", options.threads}, {"rows_per_second", options.rows_per_second}, {"list", options.most_listed}});
  RemoteNode node = arguments.remote();
  const StopSignals signals;
  const Json started = node.call("POST", job_path(arguments.file, route), members);
  const std::string reply =
      await_end(node, job_path(arguments.file, "/comparisons/" + started.at("id").dump()), signals);
  const auto member = [&](const char* name) { return Json::parse(raw_member(reply, name)); };
  if (!verify.json) {
    print(member("report").get<std::string>());
  } else if (const std::string result = raw_member(reply, "result"); result != "null") {
    print(result + '\n');
  }
  if (const Json failure = member("failure"); !failure.is_null()) throw failure_of(failure);
  if (member("abridged") == true) log_warning("the node no longer has the whole result, so some of it is left out");
  const std::string state = member("state");
  if (state == name_of(Agreement::equal)) return Agreement::equal;
  return state == name_of(Agreement::differs) ? Agreement::differs : Agreement::not_compared;
}

}  // namespace millrace
