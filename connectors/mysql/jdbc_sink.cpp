#include "connectors/mysql/jdbc_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/reverse/lane_origin.h"
#include "connectors/mysql/reverse/way_back.h"
#include "connectors/mysql/target/jdbc_options.h"
#include "connectors/mysql/target/resumption.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/mysql/target/target_writer.h"
#include "connectors/mysql/target_schema/target_schema.h"
#include "connectors/spread/spread_lane.h"

namespace millrace {
namespace {

class JdbcSink final : public Sink {
 public:
  explicit JdbcSink(TargetConfig config) : config_(std::move(config)) {}

  [[nodiscard]] const TargetConfig& config() const { return config_; }

  /// Without the server, so that a job keeps its mark when the address changes.
  [[nodiscard]] std::string destination() const override { return "Jdbc " + config_.names.of({"*", "*"}).dotted(); }

  void check(const SinkRequest& request, std::span<const TablePtr> tables, Report& report) const override {
    const bool resuming = resumes(request);
    const MysqlSourceConfig* const source = request.source == nullptr ? nullptr : mysql_config_of(*request.source);
    if (!resuming && source != nullptr && !check_way_back(*source, config_, tables, report)) return;
    check_target(config_, request, resuming, tables, report);
    if (request.stored.head.epoch == 0 && !tables.empty()) check_namesake(request, tables, report);
  }

  [[nodiscard]] Mark peek_mark(const SinkRequest& request) const override { return peek_target_mark(config_, request); }

  [[nodiscard]] bool keeps_letters() const override { return true; }

  void read_letters(const SinkRequest& request, const std::function<void(std::string_view)>& use) const override {
    MysqlConnection connection(config_.endpoint);
    TargetMarks(config_.own_database, request.job, request.lane).read_letters(connection, use);
  }

  [[nodiscard]] std::string remains(const std::string& job) const override {
    const std::string database = quote_name(config_.own_database);
    return fmt::format(
        "MySQL at {0} keeps the job's tables, and its position and dead letters in the database {1}, so a new job of "
        "this name asks whether to go on from there. To clear those, run there:\n"
        "DELETE FROM {1}.dead_letters WHERE id IN {2};\n"
        "DELETE FROM {1}.mark_entries WHERE id IN {2};\n"
        "DELETE FROM {1}.marks WHERE job = {3};",
        config_.endpoint.address(), database,
        fmt::format("(SELECT id FROM {}.marks WHERE job = {})", database, quote_text(job)), quote_text(job));
  }

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return std::make_unique<LeaveDecoded>(); }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    TargetConfig config = config_;
    // A commit that hangs must not hold up a pause. Whether or not it gets through, its mark goes with it.
    config.endpoint.stop = request.stop;
    config.endpoint.grace = std::chrono::seconds(8);
    return open_target_writer(config, request, timeouts_);
  }

 private:
  [[nodiscard]] bool resumes(const SinkRequest& request) const try {
    MysqlConnection connection(config_.endpoint);
    const auto head = TargetMarks(config_.own_database, request.job, request.lane).read_head(connection);
    return !head.value_or(request.stored.head).position.empty();
  } catch (const MysqlFailure&) {
    // The check meets the same failure, and has the remedy.
    return !request.stored.head.position.empty();
  }

  /// A job without state of its own goes on from the target's mark, which must not be that of another job.
  void check_namesake(const SinkRequest& request, std::span<const TablePtr> tables, Report& report) const try {
    MysqlConnection connection(config_.endpoint);
    const auto found = TargetMarks(config_.own_database, request.job, request.lane).read(connection);
    const std::string note(LaneOrigin::note);
    if (!found || !found->notes.contains(note)) return;
    const std::optional<LaneOrigin> origin = LaneOrigin::decode(found->notes.at(note));
    const auto was_selected = [&](const TablePtr& table) {
      return origin->selection.contains((table->origin ? table->origin : table)->name);
    };
    if (!origin || std::ranges::any_of(tables, was_selected)) return;
    report.fail("target",
                fmt::format("it has the mark of a job that is also called {}, but reads other tables, from {}",
                            request.job, origin->address),
                "give this job another job.name; if the other is gone for good, run `millrace state reset`");
  } catch (const MysqlFailure&) {
    // The check has met the same failure.
    return;
  }

  TargetConfig config_;
  mutable std::atomic<unsigned> timeouts_ = 0;
};

}  // namespace

const SinkPlugin& jdbc_sink_plugin() {
  static const SinkPlugin plugin{
      {"Jdbc",
       "Applies changes to MySQL or a compatible server, exactly once: see [MySQL as a target](mysql-target.md).",
       jdbc_options()},
      [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Sink> {
        TargetConfig config = read_jdbc_options(settings);
        config.sharded_source = job.source.declaration->name == "Vitess-CDC";
        config.unordered_tables = job.spread && !config.sharded_source;
        return std::make_unique<JdbcSink>(std::move(config));
      },
      nullptr};
  return plugin;
}

const TargetConfig* target_config_of(const Sink& sink) {
  const auto* jdbc = dynamic_cast<const JdbcSink*>(plain_sink(&sink));
  return jdbc == nullptr ? nullptr : &jdbc->config();
}

}  // namespace millrace
