#include "connectors/mysql/mysql_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "connectors/mysql/binlog/locate.h"
#include "connectors/mysql/binlog/retention.h"
#include "connectors/mysql/binlog/start_skip.h"
#include "connectors/mysql/binlog_reader.h"
#include "connectors/mysql/copy/copy_order.h"
#include "connectors/mysql/options/cdc_options.h"
#include "connectors/mysql/options/lane_options.h"
#include "connectors/mysql/options/redpanda_options.h"
#include "connectors/mysql/server_check.h"

namespace millrace {
namespace {

/// The part of a transaction that a sink has is counted in the changes of the tables that it took then.
void require_whole_transactions(const BinlogPosition& position, std::string_view change) {
  if (position.delivered_changes == 0) return;
  throw Failure(Fault::blocked,
                fmt::format("{}, but the sink has only a part of the transaction at {}", change, position.place.text()),
                "first run the job as it was until that is complete, or copy all tables with `millrace resnapshot`");
}

class MysqlSource final : public Source {
 public:
  explicit MysqlSource(MysqlSourceConfig config) : config_(std::move(config)) {}

  [[nodiscard]] const MysqlSourceConfig& config() const { return config_; }
  MysqlSourceConfig& config() { return config_; }

  [[nodiscard]] bool bounded() const override {
    return config_.stop != StopMode::never || config_.start == StartMode::snapshot_only;
  }

  std::vector<TablePtr> check(const Mark& mark, Report& report) const override {
    std::unique_ptr<MysqlServer> server;
    const bool connected = report.attempt("MySQL", [&] {
      server = on_first_fit({}, [](std::unique_ptr<MysqlServer> reached) { return reached; });
      return server->session().description();
    });
    if (!connected) return {};
    try {
      check_server(*server, config_.server_id, report);
      auto tables = check_tables(history_options(*server), mark.entries, server->session(), server->charsets(), report);
      check_log_filter(*server, tables, report);
      return tables;
    } catch (const Failure& failure) {
      // A missing grant that one item has reported also ends the later ones.
      if (!report.failed() || std::ranges::count(report.findings(), failure.cause(), &Finding::detail) == 0)
        report.fail("MySQL", failure.cause(), failure.remedy());
      return {};
    }
  }

  [[nodiscard]] std::string check_start(const Mark& mark) const override {
    const BinlogStart start = start_from(mark, {});
    const BinlogCursor finds_the_anchor(*start.server, start.position);
    return fmt::format("{} at {}", mark.head.position.empty() ? "starts" : "resumes", start.position.place.text());
  }

  [[nodiscard]] std::unique_ptr<SourceReader> open(const SourceRequest& request) const override {
    BinlogStart start = start_from(request.mark, request.stop);
    const BinlogEnd end = end_on(*start.server);
    std::optional<uint32_t> server_id = config_.server_id;
    if (server_id) *server_id += static_cast<uint32_t>(request.lane_index);
    CopySettings copy = config_.copy;
    copy.sink_has_foreign_keys = start.server->charsets().keeps_stored_values =
        config_.feeds_mysql.at(request.lane_index);
    start.target = config_.lane_targets.at(request.lane_index);
    return std::make_unique<BinlogReader>(std::move(start), end, server_id, copy, request);
  }

  void move(Mark& mark, const PositionChoice& choice) const override {
    BinlogStart start = start_afresh(mark, [&](MysqlServer& server) { return locate_choice(server, choice); });
    // Whoever chooses a position vouches for the rows before it, but a copy that was under way cannot go on.
    for (const auto& [name, table] : start.history->catalog().tables()) {
      const auto unfinished = start.copies.unfinished().find(name);
      if (unfinished == start.copies.unfinished().end()) {
        if (start.history->catalog().captures(name)) start.copies.finish(name);
      } else if (!unfinished->second.frontier.empty()) {
        start.copies.put(name, {.again = true});
      }
    }
    store(start, mark);
  }

  void copy_again(Mark& mark, const std::vector<std::string>& tables) const override {
    if (!tables.empty() && mark.head.position.empty()) {
      throw Failure(Fault::usage, "the job has not run yet", "run it, or leave out --tables");
    }
    BinlogStart start = tables.empty() ? start_afresh(mark, locate_end) : start_from(mark, {});
    require_whole_transactions(start.position, "tables are to be copied again");
    // A table that was being copied may since have left the job.
    std::vector<std::string> due = tables;
    const CopyMarks stored(mark.entries);
    for (const auto& [name, copy] : stored.unfinished()) {
      if (start.copies.was_left_out(name)) std::erase(due, name.dotted());
    }
    if (tables.empty() || !due.empty()) mark_for_copying_again(start.copies, start.history->catalog(), due);
    store(start, mark);
  }

  [[nodiscard]] std::vector<std::pair<std::string, uint64_t>> unfinished_copies(const Mark& mark) const override {
    const CopyMarks copies(mark.entries);
    std::vector<std::pair<std::string, uint64_t>> tables;
    for (const auto& [name, copy] : copies.unfinished()) tables.emplace_back(name.dotted(), copy.rows);
    return tables;
  }

  [[nodiscard]] PositionDescription describe(std::string_view position) const override {
    return {BinlogPosition::decode(position).place.text(), std::string(position)};
  }

  [[nodiscard]] Headroom headroom(std::string_view position) const override {
    return binlog_headroom(config_.endpoints, position);
  }

 private:
  /// What `use` returns for the first server that it does not fail on. If one may yet come back, so is the failure.
  template <typename Use>
  auto on_first_fit(const std::stop_token& stop, Use use) const -> decltype(use(nullptr)) {
    std::vector<Failure> failures;
    for (const MysqlEndpoint& endpoint : config_.endpoints) {
      try {
        return use(std::make_unique<MysqlServer>(endpoint, stop));
      } catch (const Failure& failure) {
        failures.push_back(failure);
      }
    }
    Fault fault = failures.back().fault();
    std::string causes;
    for (const Failure& failure : failures) {
      if (failure.fault() == Fault::transient) fault = Fault::transient;
      causes += (causes.empty() ? "" : "; ") + failure.cause();
    }
    throw Failure(fault, causes, failures.back().remedy());
  }

  BinlogStart start_from(const Mark& mark, const std::stop_token& stop) const {
    const bool first = mark.head.position.empty();
    BinlogStart start = on_first_fit(stop, [&](std::unique_ptr<MysqlServer> server) {
      if (!first && config_.stop_at.file) require_same_server(*server, BinlogPosition::decode(mark.head.position));
      const BinlogPosition position =
          first ? first_position(*server) : locate_stored(*server, BinlogPosition::decode(mark.head.position));
      return with_history(std::move(server), position, mark);
    });
    if (first) start.position = after_skip(*start.server, *start.history, start.position, config_.start_skip);
    if (!first && start.history->selection_is_new()) {
      require_whole_transactions(start.position, "the job selects other tables");
    }
    // After a reset the sink has rows. So it may of a table that is new to the marks although the job is unchanged.
    plan_copies(start.copies, start.history->catalog(),
                first ? mark.head.epoch > 1 : !start.history->selection_is_new());
    return start;
  }

  /// Forgets the definitions in `mark`, and reads those at another position.
  template <typename Locate>
  BinlogStart start_afresh(Mark& mark, Locate locate) const {
    std::erase_if(mark.entries, [](const auto& entry) { return !CopyMarks::is_copy_entry(entry.first); });
    return on_first_fit({}, [&](std::unique_ptr<MysqlServer> server) {
      const BinlogPosition position = locate(*server);
      return with_history(std::move(server), position, mark);
    });
  }

  BinlogStart with_history(std::unique_ptr<MysqlServer> server, const BinlogPosition& position,
                           const Mark& mark) const {
    auto history =
        std::make_unique<SchemaHistory>(history_options(*server), mark.entries, server->session(), server->charsets());
    if (history->adopt_missing_tables()) note_later_statements(*server, position, *history);
    CopyMarks copies(mark.entries);
    if (mark.head.position.empty() && config_.start <= StartMode::snapshot_only) copies.make_automatic();
    return {std::move(server), position, std::move(history), std::move(copies)};
  }

  static void store(BinlogStart& start, Mark& mark) {
    mark.head.position = start.position.encode();
    mark.apply({mark.head, start.history->take_changes()});
    mark.apply({mark.head, start.copies.take_changes()});
  }

  SchemaHistory::Options history_options(const MysqlServer& server) const {
    const bool lower_case_names = server.folds_names();
    return {.selection = lower_case_names ? config_.selection.in_lower_case() : config_.selection,
            .accept_unlogged_cascades = config_.accept_unlogged_cascades,
            .lower_case_names = lower_case_names,
            .sinks_cascade = config_.sinks_cascade,
            .hides_columns = config_.hides_columns};
  }

  BinlogPosition first_position(MysqlServer& server) const {
    if (config_.start == StartMode::earliest) return locate_earliest(server);
    if (config_.start == StartMode::chosen) return locate_choice(server, config_.start_at);
    return once_for(server, first_ends_, [&] { return locate_end(server); });
  }

  BinlogEnd end_on(MysqlServer& server) const {
    if (config_.start == StartMode::snapshot_only) return {.at_once = true};
    if (config_.stop == StopMode::latest)
      return {.place = once_for(server, log_ends_, [&] { return server.log_end(); })};
    const PositionChoice& choice = config_.stop_at;
    if (choice.file && choice.offset) return {.place = BinlogOffset{*choice.file, *choice.offset}};
    return {.time = choice.timestamp};
  }

  /// All lanes, and their retries, agree on where "latest" is.
  template <typename Value, typename Find>
  Value once_for(const MysqlServer& server, std::map<std::string, Value>& known, Find find) const {
    const std::scoped_lock lock(mutex_);
    const auto found = known.find(server.identity());
    return found != known.end() ? found->second : known.emplace(server.identity(), find()).first->second;
  }

  MysqlSourceConfig config_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, BinlogPosition> first_ends_;
  mutable std::map<std::string, BinlogOffset> log_ends_;
};

}  // namespace

const MysqlSourceConfig* mysql_config_of(const Source& source) {
  const auto* mysql = dynamic_cast<const MysqlSource*>(&source);
  return mysql == nullptr ? nullptr : &mysql->config();
}

MysqlSourceConfig* mysql_config_of(Source& source) {
  auto* mysql = dynamic_cast<MysqlSource*>(&source);
  return mysql == nullptr ? nullptr : &mysql->config();
}

std::unique_ptr<Source> make_mysql_source(MysqlSourceConfig config) {
  return std::make_unique<MysqlSource>(std::move(config));
}

const SourcePlugin& mysql_cdc_plugin() {
  static const SourcePlugin plugin{{"MySQL-CDC", "Streams the changes in a MySQL server's binlog.", cdc_options()},
                                   [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Source> {
                                     MysqlSourceConfig config = read_cdc_options(settings, job);
                                     JobFile amended = job;
                                     config.hides_columns |= !read_cdc_rules(settings, amended).shapes.columns.empty();
                                     return std::make_unique<MysqlSource>(std::move(config));
                                   },
                                   read_cdc_rules};
  return plugin;
}

const SourcePlugin& redpanda_cdc_plugin() {
  static const SourcePlugin plugin{
      {"mysql_cdc", "The same source as `MySQL-CDC`, under Redpanda Connect's names.", redpanda_options()},
      [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Source> {
        return std::make_unique<MysqlSource>(read_redpanda_options(settings, job));
      },
      read_redpanda_rules};
  return plugin;
}

}  // namespace millrace
