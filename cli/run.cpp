#include <optional>

#include "cli/commands.h"
#include "cli/foreground.h"
#include "connectors/precheck.h"
#include "model/job_log.h"
#include "node/watch/lane_report.h"
#include "node/watch/scrape.h"
#include "operations/findings.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {

void run_command(const JobArguments& arguments, const ListenSettings& listen) {
  if (arguments.node != NodeArguments()) {
    throw Failure(Fault::usage, "`run` keeps a job in this process, and not on a node",
                  "use `millrace job apply FILE` to put it on a node, or `millrace job resume NAME` if it is there");
  }
  catch_stop_signals();
  const Job job = arguments.load();
  thread_log() = std::make_shared<JobLog>(job.file().name, "", true);
  StateFolder state(arguments.state_path(job), job.file().name);
  Checkpoints checkpoints(&state.marks());
  std::optional<RunningJob> running;
  // Declared after the job that it reads, and bound before that starts.
  std::optional<ProbeServer> probes;
  if (!listen.address.empty()) probes.emplace(listen);
  require_passed(precheck(job, state.marks().read()));

  forget_stop(letter_folder(state.path()));
  RunningJob& started = running.emplace(job, checkpoints, state.path(), letter_folder(state.path()));
  const auto metrics = [&] {
    Scrape scrape;
    scrape.add_job(job.file().name, {}, running_state(started), &started.named_statuses());
    return scrape.text();
  };
  if (probes) probes->serve(metrics, [&] { return obstacles(job, started); });
  watch(job, started, [&](const Failure& failure) { return offer_skip(arguments, state.path(), failure); });
}

}  // namespace millrace
