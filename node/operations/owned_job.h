#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "node/http/router.h"
#include "node/jobs/job_record.h"
#include "node/node_parts.h"

namespace millrace {

class HostedUnit;
class Job;

/// A job as the node that holds it sees it.
struct OwnedJob {
  JobRecord record;
  std::shared_ptr<HostedUnit> unit;
  /// Made anew, so that it shares nothing with a run.
  std::shared_ptr<const Job> job;

  [[nodiscard]] const std::filesystem::path& folder() const;
};

std::shared_ptr<const Job> load_job(const NodeParts& node, const JobRecord& record);

/// From the records if they answer, since another node may have changed it a moment ago. Throws a 404 HttpRefusal.
JobRecord newest_record(const NodeParts& node, const std::string& name);

/// Throws a transient Failure unless this node holds the job.
OwnedJob owned_job(const NodeParts& node, const std::string& name);

/// Returns once no node runs the job. Throws a transient Failure, and leaves it paused, if that takes long.
void pause_and_wait(const NodeParts& node, const std::string& name);

using OwnerHandler = std::function<HttpResponse(const OwnedJob&, const HttpRequest&)>;
/// A handler for a route with `{name}`, which has `work` answer on the job's node.
HttpHandler at_owner(const NodeParts& node, OwnerHandler work);

/// Lets only so many requests that may take long be at work, so that the server has handlers left for the others.
HttpHandler with_limit(std::ptrdiff_t most, HttpHandler handler);

}  // namespace millrace
