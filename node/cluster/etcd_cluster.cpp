#include "node/cluster/etcd_cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/log.h"
#include "model/text.h"
#include "node/cluster/adoption.h"
#include "node/cluster/cluster_options.h"
#include "node/cluster/etcd/etcd_records.h"
#include "node/cluster/load_survey.h"
#include "node/cluster/participant.h"
#include "node/jobs/job_book.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using View = ClusterMirror::View;

/// etcd may be starting at the same time.
std::string await_cluster(etcd::Client& client, const ClusterKeys& keys) {
  const auto deadline = std::chrono::steady_clock::now() + 15s;
  for (bool is_first = true;; is_first = false) {
    try {
      return find_or_found_cluster(client, keys);
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient || std::chrono::steady_clock::now() > deadline) throw;
      if (is_first) log_warning("waiting, since " + failure.cause());
      std::this_thread::sleep_for(200ms);
    }
  }
}

/// What a node must have acted on to answer for the job as the view has it.
int64_t revision_of(const ClusterView& view, const std::string& job) {
  int64_t revision = view.job(job) == nullptr ? 0 : view.job(job)->revision;
  for (const auto& [unit, claim] : view.held_of(job)) revision = std::max(revision, claim.revision);
  return revision;
}

/// A node that does not know the job yet, or is failing, is left out. A mistake in the request is not.
void join_reply(Json& all, const HttpResponse& reply) {
  const Json body = Json::parse(reply.body, nullptr, false);
  if (reply.status == 400 && body.contains("error")) {
    throw Failure(Fault::usage, body["error"].value("cause", ""), body["error"].value("remedy", ""));
  }
  if (reply.status == 200 && body.is_array()) all.insert(all.end(), body.begin(), body.end());
}

class EtcdCluster final : public Cluster {
 public:
  explicit EtcdCluster(const NodeFile& node)
      : node_(&node),
        options_(read_cluster_options(node.options)),
        keys_{options_.prefix},
        client_(options_.etcd),
        records_(client_, options_.prefix),
        id_(await_cluster(client_, keys_)),
        peers_(node.token, options_.ca_file),
        mirror_(client_, keys_, id_, [alarm = alarm_] { alarm->ring(); }) {
    check_lone_records(node.state_dir, records_);
  }
  EtcdCluster(const EtcdCluster&) = delete;
  EtcdCluster& operator=(const EtcdCluster&) = delete;
  ~EtcdCluster() override { client_.close(); }

  Records& records() override { return records_; }

  [[nodiscard]] std::vector<JobRecord> jobs() const override {
    const View view = mirror_.view();
    std::vector<JobRecord> all;
    all.reserve(view->jobs.size());
    for (const auto& [name, record] : view->jobs) all.push_back(*record);
    return all;
  }

  [[nodiscard]] std::optional<JobRecord> job(const std::string& name) const override {
    const View view = mirror_.view();
    return view->job(name) == nullptr ? std::nullopt : std::optional(*view->job(name));
  }

  void job_changed(const std::string& name) override {
    try {
      const std::optional<StoredRecord> stored = records_.get(std::string(JobRecord::prefix) + name);
      const auto is_shown = [&](const ClusterView& view) {
        if (!stored) return view.job(name) == nullptr;
        return view.revision >= stored->revision;
      };
      mirror_.wait_for(is_shown, 3s);
      std::ignore = view_with_holder(name, {}, 500ms);
    } catch (const Failure&) {
      // The change is stored, and shows when etcd is back.
      return;
    }
  }

  void start(JobHost& host, const Definitions& definitions, const std::string& url) override {
    host_ = &host;
    Member self = describe_self(*node_, id_);
    self.url = options_.advertise.empty() ? url : options_.advertise;
    self.lease_seconds = options_.lease.count();
    participant_.emplace(Participant::Setting{self, keys_, id_, &client_, &mirror_, alarm_, &host, &definitions,
                                              &peers_, [this] { return survey_of(load_reports()); }});
    try {
      if (has_served_only(node_->state_dir, id_) && mirror_.view()->unreadable.empty()) host.sweep(jobs());
      adopt_lone_records(node_->state_dir, node_->id, client_, keys_);
    } catch (const std::exception&) {
      participant_->leave();
      participant_.reset();
      throw;
    }
    host.connect(
        {.records = &records_,
         .is_ours = [this](const UnitName& unit) { return participant_->is_ours(unit); },
         // A spread job comes together in one part before it ends.
         .on_finish = [this, &definitions](const JobRecord& run,
                                           const std::string&) { JobBook(*node_, *this, definitions).finish(run); },
         .on_released = [this](const UnitName& unit) { participant_->note_released(unit); }});
    participant_->begin();
    mirror_.wait_for([&](const ClusterView& view) { return view.member(self.id) != nullptr; }, 3s);
  }

  bool leave() override { return participant_->leave(); }

  HttpResponse at_owner(const std::string& job, const HttpRequest& request, const HttpHandler& here) override {
    if (was_forwarded(request)) return here(request);
    if (mirror_.view()->job(job) == nullptr) job_changed(job);
    const View view = view_with_holder(job, request.parameter("part"), 3s);
    if (view->job(job) == nullptr) return here(request);
    const UnitName unit = view->unit_for(job, request.parameter("part"));
    const Member* holder = view->holder(unit);
    if (holder == nullptr) {
      throw Failure(Fault::transient, fmt::format("the job '{}' is on no node: {}", job, view->why_unheld(unit)),
                    "mend that, or try again in a few seconds");
    }
    if (holder->id != node_->id) return peers_.forward(*holder, request, revision_of(*view, job));
    participant_->catch_up(revision_of(*view, job));
    return here(request);
  }

  Json from_owners(const std::string& job, const HttpRequest& request, const HttpHandler& here) override {
    if (was_forwarded(request)) return Json::parse(here(request).body);
    return gather(job, request, here);
  }

  [[nodiscard]] std::string why_unplaced(const std::string& job) const override {
    const View view = mirror_.view();
    const UnitName unit = view->unit_for(job, {});
    const Member* holder = view->holder(unit);
    if (holder == nullptr) return view->why_unheld(unit);
    if (const std::optional<Failure> silence = peers_.silence_of(*holder)) return silence->cause();
    const PartList* parts = view->job(job) == nullptr ? nullptr : view->parts_of(*view->job(job));
    if (parts != nullptr && !parts->trouble.empty()) return "its parts cannot be listed: " + parts->trouble;
    return "it is starting on the node " + holder->id;
  }

  [[nodiscard]] bool watches(const std::string& job) const override {
    const View view = mirror_.view();
    return participant_->watches(*view, view->unit_for(job, {}));
  }

  [[nodiscard]] std::string why_missing(const std::string& job) const override {
    const View view = mirror_.view();
    const PartList* parts = view->job(job) == nullptr ? nullptr : view->parts_of(*view->job(job));
    for (const std::string& part : parts == nullptr ? std::vector<std::string>(1) : parts->names) {
      if (view->holder({job, part}) == nullptr)
        return (part.empty() ? "" : part + ": ") + view->why_unheld({job, part});
    }
    return {};
  }

  [[nodiscard]] Census census() const override {
    const View view = mirror_.view();
    Census census{.ready = 0, .reaches_records = !client_.away()};
    for (const Member* node : view->nodes()) {
      ++(node->draining ? census.draining : census.ready);
      if (node->id == node_->id) census.self_is_draining = node->draining;
    }
    return census;
  }

  [[nodiscard]] Json nodes() const override {
    const Json reports = load_reports();
    return nodes_json(*mirror_.view(), reports, node_->id);
  }

  void add_routes(Router& router) override {
    router.add("GET", std::string(load_route),
               [this](const HttpRequest&) { return json_response(load_reports_of(node_->id, *host_)); });
    router.add("POST", std::string(ReachWatch::route),
               [this](const HttpRequest& request) { return participant_->reach().answer(request); });
    router.add("GET", std::string(Hearsay::route), [this](const HttpRequest& request) {
      return json_response(Hearsay::tell(*mirror_.view(), request.parameter("node")));
    });
    for (const char* method : {"POST", "DELETE"})
      router.add(method, "/api/v1/nodes/{id}/drain", [this](const HttpRequest& request) { return drain(request); });
  }

 private:
  /// Then this node answers by itself, once it knows what the sender knew.
  [[nodiscard]] bool was_forwarded(const HttpRequest& request) const {
    const std::string revision = request.header(Peers::forwarded);
    if (!revision.empty()) participant_->catch_up(parse_number<int64_t>(revision).value_or(0));
    return !revision.empty();
  }

  /// Waits for a job that is on its way to a node.
  [[nodiscard]] View view_with_holder(const std::string& job, const std::string& part,
                                      std::chrono::milliseconds patience) const {
    const auto has_arrived = [&](const ClusterView& view) {
      const UnitName unit = view.unit_for(job, part);
      if (view.job(job) == nullptr) return true;
      if (const Member* holder = view.holder(unit))
        return !view.placed.contains(unit) || view.placed.at(unit).node == holder->id;
      return std::ranges::all_of(view.nodes(), [&](const Member* node) { return node->refused.contains(job); });
    };
    return mirror_.wait_for(has_arrived, client_.away() ? 0ms : patience);
  }

  [[nodiscard]] Json gather(const std::string& job, const HttpRequest& request, const HttpHandler& here) const {
    const View view = mirror_.view();
    std::set<std::string> owners;
    for (const auto& [unit, claim] : view->held_of(job)) owners.insert(claim.node);
    // Without etcd, the job may have moved unseen.
    const bool asks_all = job.empty() || client_.away();
    UnitPlacement::Nodes others = view->nodes();
    std::erase_if(
        others, [&](const Member* node) { return node->id == node_->id || !(asks_all || owners.contains(node->id)); });
    Json all = Json::array();
    const auto ask_here = [&] {
      if (owners.contains(node_->id)) participant_->catch_up(revision_of(*view, job));
      if (asks_all || owners.contains(node_->id) || !host_->units(job).empty()) join_reply(all, here(request));
    };
    for (const HttpResponse& reply : peers_.ask_all(others, request, revision_of(*view, job), ask_here))
      join_reply(all, reply);
    return all;
  }

  [[nodiscard]] Json load_reports() const {
    return gather({}, {.method = "GET", .target = std::string(load_route)},
                  [&](const HttpRequest&) { return json_response(load_reports_of(node_->id, *host_)); });
  }

  HttpResponse drain(const HttpRequest& request) {
    const std::string id = request.parameter("id");
    if (id != node_->id) {
      const View view = mirror_.view();
      if (view->member(id) == nullptr || was_forwarded(request)) {
        throw HttpRefusal(404, fmt::format("there is no node '{}'", id), "GET /api/v1/nodes shows the ids");
      }
      return peers_.forward(*view->member(id), request, 0);
    }
    participant_->drain(request.method == "POST");
    for (const Json& entry : nodes()) {
      if (entry["self"] == true) return json_response(entry);
    }
    throw Failure(Fault::transient, "this node has lost its lease", "try again once it reaches etcd");
  }

  const NodeFile* node_;
  ClusterOptions options_;
  ClusterKeys keys_;
  etcd::Client client_;
  EtcdRecords records_;
  std::string id_;
  mutable Peers peers_;
  std::shared_ptr<AlarmClock> alarm_ = std::make_shared<AlarmClock>();
  ClusterMirror mirror_;
  JobHost* host_ = nullptr;
  std::optional<Participant> participant_;
};

}  // namespace

std::unique_ptr<Cluster> make_etcd_cluster(const NodeFile& node) {
  return std::make_unique<EtcdCluster>(node);
}

}  // namespace millrace
