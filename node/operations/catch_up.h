#pragma once

#include <chrono>
#include <string>

#include "node/http/message.h"
#include "node/jobs/job_record.h"
#include "node/node_parts.h"
#include "operations/source_end.h"

namespace millrace {

/// Tells when a job has delivered what its source held when this was first asked. It goes by the marks that the job's
/// units have stored, on whichever nodes they run.
class CatchUp {
 public:
  /// `goal` is empty, or what `goal` returned earlier, on any node. Throws a usage Failure for anything else.
  CatchUp(const NodeParts& node, const std::string& goal);

  /// Looks once. Trouble with a source or a node only makes it false.
  bool is_reached(const JobRecord& job);
  /// Why it was not.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// What is left. Empty while the source has not answered.
  [[nodiscard]] std::string goal() const;
  /// Whether the job ends by itself. Known once there is a goal.
  [[nodiscard]] bool is_bounded() const { return bounded_; }

  // What one node answers when another asks.
  static HttpResponse answer_source_end(const NodeParts& node, const std::string& job);
  static HttpResponse answer_passed(const NodeParts& node, const HttpRequest& request);

 private:
  void aim(const JobRecord& job);
  void drop_passed(const JobRecord& job);

  NodeParts node_;
  /// The job and the definition that `left_` is of.
  std::string subject_;
  SourceEnd left_;
  bool bounded_ = false;
  std::chrono::steady_clock::time_point aim_again_at_;
  std::string obstacle_;
};

}  // namespace millrace
