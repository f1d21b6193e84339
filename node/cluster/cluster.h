#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/http/router.h"
#include "node/jobs/job_record.h"

namespace millrace {

class Definitions;
class JobHost;

/// The nodes that act as one service, which may be this one alone. It decides what the host runs. Thread-safe.
class Cluster {
 public:
  struct Census {
    size_t ready = 1;
    size_t draining = 0;
    bool self_is_draining = false;
    bool reaches_records = true;
  };

  virtual ~Cluster() = default;

  virtual Records& records() = 0;
  /// Every job, by name, from memory: it answers while etcd is away.
  [[nodiscard]] virtual std::vector<JobRecord> jobs() const = 0;
  [[nodiscard]] virtual std::optional<JobRecord> job(const std::string& name) const = 0;
  /// This node has written or erased the job's record. On return, `jobs` shows that.
  virtual void job_changed(const std::string& name) = 0;

  /// Begins to place units. `url` is where the other nodes reach this one.
  virtual void start(JobHost& host, const Definitions& definitions, const std::string& url) = 0;
  /// Hands this node's units over, or stops them. False if some have not ended.
  virtual bool leave() = 0;

  /// Has the node that holds the job answer, which for this one means `here`. Of a spread job's nodes it picks the
  /// one with the parameter `part`, or else the one that holds the first.
  virtual HttpResponse at_owner(const std::string& job, const HttpRequest& request, const HttpHandler& here) = 0;
  /// Asks the nodes that hold units of `job`, or all if that is empty, and joins their replies, which are JSON arrays.
  /// A node that does not answer at once is left out.
  virtual Json from_owners(const std::string& job, const HttpRequest& request, const HttpHandler& here) = 0;
  /// Why the job is on no node, or on one that does not answer.
  [[nodiscard]] virtual std::string why_unplaced(const std::string& job) const = 0;
  /// Whether this node is the one that watches over the job: its alerts and its scheduled comparisons.
  [[nodiscard]] virtual bool watches(const std::string& job) const = 0;
  /// Why the job, or a part of it, is on no node; empty if all of it is on one. It asks no one, and nor does `census`.
  [[nodiscard]] virtual std::string why_missing(const std::string& /*job*/) const { return {}; }
  [[nodiscard]] virtual Census census() const { return {}; }
  /// For `GET /api/v1/nodes`.
  [[nodiscard]] virtual Json nodes() const = 0;
  virtual void add_routes(Router& /*router*/) {}
};

}  // namespace millrace
