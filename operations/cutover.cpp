#include "operations/cutover.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/reverse/handover.h"
#include "connectors/mysql/reverse/lane_origin.h"
#include "connectors/mysql/server_check.h"
#include "connectors/mysql/verify/pending_changes.h"
#include "model/log.h"
#include "operations/comparing.h"
#include "operations/findings.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

const MysqlSourceConfig& mysql_source_of(const Job& job) {
  if (const MysqlSourceConfig* config = mysql_config_of(job.source())) return *config;
  throw Failure(Fault::usage, fmt::format("the job {} does not read MySQL", job.file().name),
                "cut over only jobs from MySQL to MySQL");
}

/// The job that takes the new server's changes back to the old one.
class ReverseJob {
 public:
  /// Throws unless it reads a target of `forward`, and its accounts work.
  ReverseJob(const Job& job, const Job& forward) : job_(job) {
    const std::unique_ptr<MysqlServer> source = reach_first(mysql_source_of(job_).endpoints);
    const auto feeds_it = [&](const Job::Lane* lane) {
      return MysqlConnection(target_config_of(*lane->sink)->endpoint).ask_identity() == source->identity();
    };
    if (std::ranges::none_of(mysql_lanes(forward, {}), feeds_it)) {
      throw Failure(Fault::usage,
                    fmt::format("the reverse job reads {}, which is not the target", source->endpoint().address()),
                    "give --reverse a job whose source is this job's target");
    }
    if (mysql_lanes(job_, {}).size() < job_.lanes().size()) {
      throw Failure(Fault::usage, "the reverse job has a sink other than Jdbc",
                    "give that sink a job of its own, or add it after the cutover");
    }
    if (job_.file().name == forward.file().name) {
      throw Failure(Fault::usage, "both jobs are called " + job_.file().name, "give the reverse job another job.name");
    }
    require_access(*source);
  }

  /// Notes where its source stands. Whatever is written there later gets back, and `verify` vouches for the rest.
  void note_start() {
    Report report;
    job_.source().check({}, report);
    require_passed(report);
    const BinlogOffset end = reach_first(mysql_source_of(job_).endpoints)->log_end();
    place_ = {.file = end.file, .offset = end.offset};
    job_.source().move(start_, place_);
  }

  void set_start(CutoverHost& host) const {
    const std::vector<std::string> commands =
        host.hand_over(place_, [&](const std::filesystem::path& folder) { store_start(folder); });
    if (commands.empty()) {
      host.tell(fmt::format("The job {} is running, and goes on where it is.\n", job_.file().name));
      return;
    }
    host.tell(
        fmt::format("The job {} starts at {}, with no copy. Let its user write to the old server, then run:\n  {}\n",
                    job_.file().name, job_.source().describe(start_.head.position).brief, fmt::join(commands, "\n  ")));
  }

 private:
  /// Found out any later, a missing account would prolong the pause, and could not be made on a read-only server.
  void require_access(MysqlServer& source) const {
    Report report;
    check_server(source, std::nullopt, report);
    require_passed(report);
    for (const Job::Lane& lane : job_.lanes()) {
      SinkRequest request = job_.sink_request(lane, {});
      request.start_afresh = true;
      (void)lane.sink->peek_mark(request);
    }
  }

  /// Its target is read-only, so the marks wait in the state folder.
  void store_start(const std::filesystem::path& folder) const {
    StateFolder state(folder, job_.file().name);
    const Marks stored = state.marks().read();
    for (const Job::Lane& lane : job_.lanes()) {
      SinkRequest request = job_.sink_request(lane, stored);
      request.start_afresh = true;
      const MarkHead last = lane.sink->peek_mark(request).head;
      const MarkHead head{.epoch = std::max(last.epoch, request.stored.head.epoch) + 1,
                          .next_ordinal = last.next_ordinal,
                          .position = start_.head.position,
                          .sink_state = std::string(handed_over)};
      state.marks().write({{lane.name, {head, changes_between(request.stored.entries, start_.entries)}}});
    }
    forget_stop(letter_folder(folder));
  }

  const Job& job_;
  PositionChoice place_;
  Mark start_;
};

class Cutover {
 public:
  Cutover(const Job& job, std::filesystem::path folder, CutoverHost& host)
      : job_(job), path_(std::move(folder)), host_(host), source_(reach_first(mysql_source_of(job).endpoints)) {}

  MysqlServer& source() { return *source_; }

  void drain() {
    if (is_drained()) return;
    log_info("waiting for the job to deliver everything up to " + source_->log_end().text());
    host_.run_until([&] { return is_drained(); });
    if (!is_drained()) {
      throw Failure(Fault::blocked, "the job ends before it has delivered everything",
                    "take stop.mode and snapshot-only out of its source, and cut over again");
    }
  }

  /// Notes how far the sinks have come.
  void hold() { held_ = marks(); }

  /// Throws if the source has had changes since `hold`.
  void require_unchanged() {
    if (has_delivered_all(held_)) return;
    throw Failure(Fault::blocked, "the source was written to during the cutover",
                  "find the account or the replication channel that may write in spite of read_only, stop it, and cut "
                  "over again");
  }

  void raise_all_counters() const {
    for (const Job::Lane* lane : mysql_lanes(job_, {})) {
      for (const std::string& line : raise_counters(direct_replication(job_, *lane, {}))) host_.tell(line + '\n');
    }
  }

  void stop() const {
    host_.stop_job();
    for (const Job::Lane* lane : mysql_lanes(job_, {})) note_cutover(direct_replication(job_, *lane, {}));
  }

  /// For a target that was not found equal.
  [[nodiscard]] std::string advice(Agreement agreement) const {
    const auto is_done = [&](const Job::Lane* lane) { return was_cut_over(direct_replication(job_, *lane, {})); };
    if (std::ranges::any_of(mysql_lanes(job_, {}), is_done))
      return "The job was cut over before, and the target may have taken writes since. Nothing was changed now.\n";
    if (agreement == Agreement::not_compared)
      return "Nothing was cut over. Remove what keeps those tables from being compared, and cut over again.\n";
    return "Nothing was cut over. Add the tables and columns that the target lacks, if any, mend its rows with "
           "`millrace verify --repair`, and cut over again.\n";
  }

 private:
  [[nodiscard]] std::vector<Mark> marks() const {
    const Marks stored = StateFolder::peek(path_, job_.file().name);
    std::vector<Mark> all;
    all.reserve(job_.lanes().size());
    for (const Job::Lane& lane : job_.lanes()) all.push_back(lane.sink->peek_mark(job_.sink_request(lane, stored)));
    return all;
  }

  bool has_delivered_all(const std::vector<Mark>& all) {
    return std::ranges::equal(job_.lanes(), all, [&](const Job::Lane& lane, const Mark& mark) {
      return has_caught_up(lane_source(job_, lane), *source_, mark);
    });
  }

  bool is_drained() {
    const auto is_unfinished = [&](const Job::Lane* lane) {
      return awaits_indexes(direct_replication(job_, *lane, {}));
    };
    return has_delivered_all(marks()) && std::ranges::none_of(mysql_lanes(job_, {}), is_unfinished);
  }

  const Job& job_;
  std::filesystem::path path_;
  CutoverHost& host_;
  std::unique_ptr<MysqlServer> source_;
  std::vector<Mark> held_;
};

}  // namespace

void require_migration(const Job& job) {
  mysql_source_of(job);
  mysql_lanes(job, {});
}

Agreement cut_over(const Job& job, const std::filesystem::path& state_folder, const Job* reverse, CutoverHost& host) {
  require_migration(job);
  Cutover cutover(job, state_folder, host);
  std::optional<ReverseJob> back;
  if (reverse != nullptr) back.emplace(*reverse, job);
  require_frozen(cutover.source());
  cutover.drain();
  cutover.hold();
  if (back) back->note_start();
  if (const Agreement agreement = host.compare(); agreement != Agreement::equal) {
    host.tell(cutover.advice(agreement));
    return agreement;
  }
  cutover.raise_all_counters();
  cutover.require_unchanged();
  cutover.stop();
  if (back) back->set_start(host);
  host.tell(fmt::format("The job {} has stopped. Send the application's writes to the target.\n", job.file().name));
  return Agreement::equal;
}

}  // namespace millrace
