#include "node/node.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <utility>

#include "model/log.h"
#include "node/api/access.h"
#include "node/api/job_routes.h"
#include "node/api/openapi.h"
#include "node/cluster/etcd_cluster.h"
#include "node/cluster/lone_node.h"
#include "node/console/console_routes.h"
#include "node/explore/explore_routes.h"
#include "node/operations/routes.h"
#include "node/watch/node_watch.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

/// Takes the state folder, and reads the token.
File move_in(NodeFile& node) {
  accept_watch_options(node);
  if (!fs::exists(node.state_dir)) {
    create_folder(node.state_dir);
    fs::permissions(node.state_dir, fs::perms::owner_all);
  }
  File lock = lock_folder(node.state_dir, "a node", "give this node another state_dir");
  if (!node.options.has("token_file")) make_token_file(node.token_file);
  try {
    node.token = read_token(node.token_file);
  } catch (const Failure& failure) {
    node.options.reject("token_file", failure.cause(),
                        "fill it with `openssl rand -hex 32`, or leave token_file out to have the node make one");
  }
  return lock;
}

/// The usual soft limit of 1,024 descriptors would do for only some dozens of jobs.
void allow_many_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::unique_ptr<Cluster> make_cluster(const NodeFile& node) {
  return node.clustered ? make_etcd_cluster(node) : make_lone_node(node);
}

}  // namespace

Node::Node(NodeFile file)
    : file_(std::move(file)),
      lock_(move_in(file_)),
      server_(file_.listen),
      cluster_(make_cluster(file_)),
      definitions_(file_, cluster_->records()),
      host_(file_, definitions_),
      book_(file_, *cluster_, definitions_),
      parts_{&file_, cluster_.get(), &definitions_, &book_, &host_} {
  allow_many_descriptors();
  file_.url = server_->url();
  cluster_->start(host_, definitions_, file_.url);
  assemble();
  server_->serve(router_);
  log_info(fmt::format("node {} is serving {}; its token is in {}", file_.id, file_.url, file_.token_file.string()));
}

void Node::assemble() {
  add_access(router_, file_);
  add_openapi_route(router_);
  add_console_routes(router_);
  add_job_routes(router_, parts_);
  add_explore_routes(router_, parts_);
  background_.push_back(add_operation_routes(router_, parts_));
  cluster_->add_routes(router_);
  background_.push_back(start_watching(router_, parts_));
}

Node::~Node() {
  server_.reset();
  background_.clear();
}

bool Node::stop() {
  return cluster_->leave();
}

}  // namespace millrace
