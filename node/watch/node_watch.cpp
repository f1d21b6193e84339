#include "node/watch/node_watch.h"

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

/// A job on no node has its state in the metrics of the one that watches it. `here` has the whole jobs on this node.
void add_cluster(Scrape& scrape, const Cluster& cluster, const std::set<std::string>& here) {
  const Cluster::Census census = cluster.census();
  scrape.add(metrics::cluster_nodes, {{"state", "ready"}}, census.ready);
  scrape.add(metrics::cluster_nodes, {{"state", "draining"}}, census.draining);
  scrape.add(metrics::records_up, {}, census.reaches_records);
  for (const JobRecord& job : cluster.jobs()) {
    if (here.contains(job.name()) || !cluster.watches(job.name()) || cluster.why_missing(job.name()).empty()) continue;
    scrape.add_job(job.name(), {}, job.wish == JobWish::run ? "starting" : name_of(job.wish), nullptr);
  }
}

std::string node_metrics(const NodeParts& node, const Alerter& alerter) {
  Scrape scrape;
  std::set<std::string> here;
  const auto units = node.host->units();
  for (const auto& hosted : units) {
    const UnitView unit = hosted->view();
    scrape.add_job(unit.name.job, unit.name.part, unit.state, unit.statuses.get());
    if (unit.name.part.empty()) here.insert(unit.name.job);
  }
  scrape.add(metrics::node_info, {{"node", node.file->id}}, 1);
  scrape.add(metrics::node_units, {}, units.size());
  scrape.add(metrics::node_capacity, {}, node.host->capacity());
  add_cluster(scrape, *node.cluster, here);
  alerter.add_metrics(scrape);
  return scrape.text();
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
  // Neither a job's trouble nor etcd's makes a node unready: a load balancer would cut off the console that shows it.
  add_probe_routes(
      router, [node, &alerter = watchers->alerter] { return node_metrics(node, alerter); },
      [node] { return node.cluster->census().self_is_draining ? "the node is draining\n" : ""; });
  return watchers;
}

}  // namespace millrace
