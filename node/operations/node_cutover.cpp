#include "node/operations/node_cutover.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/jobs/job_status.h"
#include "node/node_file.h"
#include "node/operations/owned_job.h"
#include "node/operations/replies.h"
#include "operations/cutover.h"
#include "operations/skipping.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

class NodeCutover final : public CutoverHost {
 public:
  NodeCutover(const NodeParts& node, const ComparisonRequest& request, const std::function<Agreement()>& compare,
              std::stop_token stop, std::string& told)
      : node_(node), request_(&request), compare_(&compare), stop_(std::move(stop)), told_(&told) {}

  void run() { cut_over(*request_->job, node_.host->folder_of(request_->record), request_->reverse.get(), *this); }

 private:
  void run_until(const std::function<bool()>& is_drained) override {
    if (job().wish != JobWish::run) node_.book->ask(name(), JobWish::run);
    for (; !is_drained(); std::this_thread::sleep_for(100ms)) {
      const Json status = job_status(node_, job());
      if (status.at("state") == "finished") return;
      if (status.at("state") == "paused" || status.at("state") == "terminated")
        throw Failure(Fault::blocked, "the job was stopped during the cutover", "cut over again");
      if (status.at("state") != "failed") continue;
      if (const Failure failure = failure_of(status.at("failure")); failure.fault() != Fault::transient)
        throw Failure(failure);
    }
  }

  Agreement compare() override { return (*compare_)(); }

  void stop_job() override {
    if (job().wish == JobWish::run) pause_and_wait(node_, name());
  }

  std::vector<std::string> hand_over(const PositionChoice& start,
                                     const std::function<void(const std::filesystem::path&)>& store) override {
    const std::string& back = request_->reverse->file().name;
    const Json lanes = job_status(node_, node_.book->get(back)).at("lanes");
    if (std::ranges::any_of(lanes, [](const Json& lane) { return lane.at("phase") != "stopped"; })) return {};
    const std::string job = fmt::format("{} --node {}", shell_word(back), node_.file->url);
    const std::string resume = "millrace job resume " + job;
    // A failover would lose a start in a state folder, and the job's target takes no mark while it is read-only.
    if (node_.file->clustered)
      return {fmt::format("millrace state set {} --file {} --pos {}", job, shell_word(*start.file), *start.offset),
              resume};
    const OwnedJob reverse = owned_job(node_, back);
    reverse.unit->while_stopped([&] { store(reverse.folder()); });
    return {resume};
  }

  void tell(const std::string& lines) override { *told_ += lines; }

  /// Throws if the cutover is to stop, or would no longer be of the job that was compared.
  [[nodiscard]] JobRecord job() const {
    if (stop_.stop_requested()) throw Failure(Fault::transient, "the cutover was stopped", "cut over again");
    JobRecord now = node_.book->get(name());
    const JobRecord& then = request_->record;
    const bool is_same =
        now.version == then.version || node_.definitions->same_but_for_limits(now.definition, then.definition);
    if (now.id != then.id || !is_same)
      throw Failure(Fault::blocked, "the job was changed during the cutover", "cut over again");
    return now;
  }

  [[nodiscard]] const std::string& name() const { return request_->record.name(); }

  NodeParts node_;
  const ComparisonRequest* request_;
  const std::function<Agreement()>* compare_;
  std::stop_token stop_;
  std::string* told_;
};

}  // namespace

void cut_over_on_node(const NodeParts& node, const ComparisonRequest& request,
                      const std::function<Agreement()>& compare, const std::stop_token& stop, std::string& told) {
  NodeCutover(node, request, compare, stop, told).run();
}

}  // namespace millrace
