#include "node/watch/node_watch.h"

#include <nlohmann/json.hpp>
#include <set>

#include "model/log_format.h"
#include "node/alerts/alert_routes.h"
#include "node/cluster/cluster.h"
#include "node/jobs/hosted_unit.h"
#include "node/node_file.h"
#include "node/probe_server.h"
#include "node/watch/scrape.h"
#include "node/watch/stopped_headroom.h"
#include "node/watch/throughput.h"
#include "node/watch/watch_routes.h"

namespace millrace {
namespace {

struct Watchers {
  explicit Watchers(const NodeParts& node)
      : throughput(*node.host), headroom(watch_stopped_headroom(*node.host)), alerter(node) {}

  Throughput throughput;
  std::jthread headroom;
  Alerter alerter;
};

/// A job on no node has its state in the metrics of the one that watches it. `placed` has the jobs on this node.
void add_cluster(Scrape& scrape, const Cluster& cluster, std::set<std::string> placed) {
  std::map<std::string, size_t> counts{{"ready", 0}, {"draining", 0}, {"unreachable", 0}};
  for (const Json& member : cluster.nodes()) {
    ++counts[member.at("state")];
    for (const Json& unit : member.at("units")) placed.insert(unit.at("job"));
  }
  for (const auto& [state, count] : counts) scrape.add(metrics::cluster_nodes, {{"state", state}}, count);
  for (const JobRecord& job : cluster.jobs()) {
    if (placed.contains(job.name()) || !cluster.watches(job.name())) continue;
    scrape.add_job(job.name(), {}, job.wish == JobWish::run ? "starting" : name_of(job.wish), nullptr);
  }
}

std::string node_metrics(const NodeParts& node, const Alerter& alerter) {
  Scrape scrape;
  std::set<std::string> placed;
  const auto units = node.host->units();
  for (const auto& hosted : units) {
    const UnitView unit = hosted->view();
    scrape.add_job(unit.name.job, unit.name.part, unit.state, unit.statuses.get());
    placed.insert(unit.name.job);
  }
  scrape.add(metrics::node_info, {{"node", node.file->id}}, 1);
  scrape.add(metrics::node_units, {}, units.size());
  scrape.add(metrics::node_capacity, {}, node.host->capacity());
  add_cluster(scrape, *node.cluster, std::move(placed));
  alerter.add_metrics(scrape);
  return scrape.text();
}

/// No job's trouble counts, since a load balancer would then cut off the console that mends it.
std::string node_obstacles(const Cluster& cluster) {
  for (const Json& member : cluster.nodes()) {
    if (member.at("self") == false) continue;
    return member.at("state") == "ready" ? "" : "the node is " + member.value("state", "") + '\n';
  }
  return "the node has not joined its cluster\n";
}

}  // namespace

std::vector<Option> watch_options() {
  const Option log_format{.name = "log_format",
                          .type = OptionType::choice,
                          .fallback = "text",
                          .help = "How log lines are written to standard error.",
                          .choices = {"text", "json"}};
  return joined({{log_format}, alert_options()});
}

void accept_watch_options(const NodeFile& node) {
  read_alert_settings(node.options);
  set_log_format(node.options.text("log_format") == "json" ? LogFormat::json : LogFormat::text);
}

std::shared_ptr<void> start_watching(Router& router, const NodeParts& node) {
  const auto watchers = std::make_shared<Watchers>(node);
  add_watch_routes(router, node, watchers->throughput);
  add_alert_routes(router, node, watchers->alerter);
  add_probe_routes(
      router, [node, &alerter = watchers->alerter] { return node_metrics(node, alerter); },
      [node] { return node_obstacles(*node.cluster); });
  return watchers;
}

}  // namespace millrace
