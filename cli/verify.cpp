#include "cli/verify.h"

#include <nlohmann/json.hpp>

#include "cli/progress_line.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

std::vector<SinkVerdicts> compare_here(const Job& job, const JobArguments& arguments, const VerifyArguments& verify) {
  std::optional<Job> origin;
  if (!verify.origin.empty()) origin.emplace(load_job_file(verify.origin, arguments.variables, job_grammar()));
  ProgressLine line;
  ComparisonChoice choice = verify.choice;
  choice.options.patience = std::chrono::duration_cast<std::chrono::milliseconds>(verify.wait_seconds * 1s);
  choice.options.show_progress = [&](const VerifyProgress& progress) {
    line.show(progress_text(progress.table.dotted(), progress.rows, progress.estimated_rows));
  };
  return compare(job, StateFolder::peek(arguments.state_path(job), job.file().name), origin ? &*origin : nullptr,
                 choice);
}

}  // namespace

Agreement verify_command(const JobArguments& arguments, const VerifyArguments& verify) {
  if (arguments.is_on_node()) {
    return compare_on_node(arguments, verify, "/comparisons",
                           {{"tables", verify.choice.options.tables},
                            {"repair", verify.choice.options.repair},
                            {"sink", verify.choice.sink},
                            {"origin", verify.origin.string()},
                            {"origin_sink", verify.choice.origin_sink},
                            {"wait_seconds", verify.wait_seconds}});
  }
  const Job job = arguments.load();
  const std::vector<SinkVerdicts> verdicts = compare_here(job, arguments, verify);
  print(verify.json ? verdicts_json(job.file().name, verdicts) : verdicts_text(verdicts));
  return worst_of(verdicts);
}

}  // namespace millrace
