#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "operations/checking.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

Json report_for(const JobArguments& arguments) {
  if (!arguments.is_on_node()) {
    const Job job = arguments.load();
    return check_job(job, StateFolder::peek(arguments.state_path(job), job.file().name));
  }
  const bool is_draft = arguments.file.has_extension() && std::filesystem::is_regular_file(arguments.file);
  if (!is_draft || !arguments.state_dir.empty()) return arguments.call("POST", "/check", nullptr);
  return RemoteNode(arguments.node)
      .call("POST", "/api/v1/drafts/check", submission_of(arguments.file, arguments.variables), RemoteNode::no_limit);
}

}  // namespace

void check_command(const JobArguments& arguments, bool json) {
  const Json report = report_for(arguments);
  json ? print_json(report) : print(check_text(report));
  if (report.at("passed") == false) throw Failure(Fault::precheck, "the pre-check failed");
}

}  // namespace millrace
