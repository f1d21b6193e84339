#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "operations/checking.h"
#include "state/state_folder.h"

namespace millrace {

void check_command(const JobArguments& arguments, bool json) {
  const Job job = arguments.load();
  const auto report = check_job(job, StateFolder::peek(arguments.state_path(job), job.file().name));
  json ? print_json(report) : print(check_text(report));
  if (report.at("passed") == false) throw Failure(Fault::precheck, "the pre-check failed");
}

}  // namespace millrace
