#include "node/operations/comparison_request.h"

#include "node/jobs/job_book.h"
#include "node/node_file.h"
#include "node/operations/owned_job.h"
#include "node/operations/request_body.h"
#include "operations/cutover.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

ComparisonChoice choice_in(const RequestBody& body) {
  ComparisonChoice choice{.sink = body.text("sink").value_or(""), .origin_sink = body.text("origin_sink").value_or("")};
  VerifyOptions& options = choice.options;
  options.tables = body.texts("tables");
  options.repair = body.flag("repair");
  options.threads = body.whole("threads", 1, 64).value_or(options.threads);
  options.rows_per_second = body.whole("rows_per_second", 0, 1'000'000'000).value_or(0);
  options.most_listed = body.whole("list", 0, 1'000'000).value_or(options.most_listed);
  if (const std::optional<double> seconds = body.seconds("wait_seconds", 86'400))
    options.patience = std::chrono::duration_cast<std::chrono::milliseconds>(*seconds * 1s);
  return choice;
}

std::shared_ptr<const Job> other_job(const NodeParts& node, const RequestBody& body, const char* member) {
  const std::string name = body.text(member).value_or("");
  return name.empty() ? nullptr : load_job(node, node.book->get(name));
}

}  // namespace

ComparisonRequest read_comparison(const NodeParts& node, const JobRecord& record, const Json& members,
                                  const std::string& trigger) {
  const RequestBody body(members, {"tables", "repair", "sink", "origin", "origin_sink", "threads", "rows_per_second",
                                   "list", "wait_seconds"});
  ComparisonRequest request{record, trigger, choice_in(body), load_job(node, record), other_job(node, body, "origin")};
  require_comparable(*request.job, request.origin.get(), request.choice);
  if (node.file->clustered && request.job->file().spread && (!request.origin || request.choice.options.repair)) {
    throw Failure(Fault::usage,
                  std::string(request.origin ? "a repair" : "a comparison with Vitess") +
                      " needs one position, and a spread job has one for each part",
                  "apply the job with env.spread = false, compare, and then spread it again");
  }
  return request;
}

ComparisonRequest read_cutover(const NodeParts& node, const JobRecord& record, const Json& members) {
  const RequestBody body(members, {"reverse", "threads", "rows_per_second", "list"});
  ComparisonRequest request{
      record, "cutover", choice_in(body), load_job(node, record), nullptr, other_job(node, body, "reverse")};
  require_migration(*request.job);
  return request;
}

}  // namespace millrace
