#include "cli/verify.h"

#include <unistd.h>

#include "model/log.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// A live line on a terminal; elsewhere a line of the log now and then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show_live_line({}); }

  void show(const std::string& line) {
    if (::isatty(STDERR_FILENO) == 1) {
      show_live_line(line);
    } else if (const auto now = std::chrono::steady_clock::now(); now >= due_) {
      log_info(line);
      due_ = now + 10s;
    }
  }

 private:
  std::chrono::steady_clock::time_point due_;
};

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
  const Job job = arguments.load();
  const std::vector<SinkVerdicts> verdicts = compare_here(job, arguments, verify);
  print(verify.json ? verdicts_json(job.file().name, verdicts) : verdicts_text(verdicts));
  return worst_of(verdicts);
}

}  // namespace millrace
