#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/file.h"
#include "node/definitions/definitions.h"
#include "node/http/server.h"
#include "node/jobs/job_book.h"
#include "node/jobs/job_host.h"
#include "node/node_parts.h"

namespace millrace {

/// A running node: its jobs, its server and its background work.
class Node {
 public:
  /// Takes the state folder, resumes the jobs and begins to serve.
  explicit Node(NodeFile file);
  ~Node();

  /// Stops the jobs, or hands them over. False if a source or sink keeps one from ending.
  bool stop();

 private:
  void assemble();

  NodeFile file_;
  File lock_;
  Router router_;
  std::optional<HttpServer> server_;
  std::unique_ptr<Cluster> cluster_;
  Definitions definitions_;
  JobHost host_;
  JobBook book_;
  NodeParts parts_;
  /// Objects with threads of their own. They outlive the server's handlers.
  std::vector<std::shared_ptr<void>> background_;
};

}  // namespace millrace
