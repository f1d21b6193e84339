#include "operations/cutover.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "actors/running_job.h"
#include "cli/job_holder.h"
#include "cli/verify.h"
#include "connectors/precheck.h"
#include "operations/findings.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

/// For jobs in files, which another process may be running.
class FileCutover final : public CutoverHost {
 public:
  FileCutover(const JobArguments& arguments, const VerifyArguments& verify, const fs::path& reverse)
      : arguments_(&arguments),
        verify_(&verify),
        job_(arguments.load()),
        path_(arguments.state_path(job_)),
        back_{reverse, arguments.variables} {
    if (!reverse.empty()) reverse_.emplace(load_job_file(reverse, arguments.variables, job_grammar()));
  }

  Agreement run() { return cut_over(job_, path_, reverse_ ? &*reverse_ : nullptr, *this); }

 private:
  void run_until(const std::function<bool()>& is_drained) override {
    for (; is_held(path_); std::this_thread::sleep_for(100ms)) {
      if (is_drained()) return;
    }
    StateFolder state(path_, job_.file().name);
    Checkpoints checkpoints(&state.marks());
    require_passed(precheck(job_, state.marks().read()));
    forget_stop(letter_folder(path_));
    RunningJob running(job_, checkpoints, path_, letter_folder(path_));
    while (!running.wait_for(100ms)) {
      if (running.failure() || is_drained()) running.stop();
    }
    if (const std::optional<Failure> failure = running.failure()) throw offer_skip(*arguments_, path_, *failure);
  }

  Agreement compare() override { return verify_command(*arguments_, *verify_); }
  void stop_job() override { stop_holder(path_); }

  std::vector<std::string> hand_over(const PositionChoice& /*start*/,
                                     const std::function<void(const fs::path&)>& store) override {
    const fs::path folder = back_.state_path(*reverse_);
    if (is_held(folder)) return {};
    store(folder);
    return {"millrace run " + back_.file.string()};
  }

  void tell(const std::string& lines) override { print(lines); }

  const JobArguments* arguments_;
  const VerifyArguments* verify_;
  Job job_;
  fs::path path_;
  JobArguments back_;
  std::optional<Job> reverse_;
};

}  // namespace

Agreement cutover_command(const JobArguments& arguments, const VerifyArguments& verify, const fs::path& reverse) {
  if (arguments.is_on_node()) return compare_on_node(arguments, verify, "/cutover", {{"reverse", reverse.string()}});
  return FileCutover(arguments, verify, reverse).run();
}

}  // namespace millrace
