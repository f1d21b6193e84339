#include "connectors/vitess/vitess_source.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "connectors/capture_options.h"
#include "connectors/replayable.h"
#include "connectors/vitess/keyspace_check.h"
#include "connectors/vitess/options/vitess_options.h"
#include "connectors/vitess/shard_parts.h"
#include "connectors/vitess/starts.h"
#include "connectors/vitess/vitess_reader.h"

namespace millrace::vitess {
namespace {

class VitessSource final : public Replayable, public Spreadable {
 public:
  explicit VitessSource(Config config) : config_(std::move(config)) {}

  [[nodiscard]] const Divisible& parts() const override { return parts_; }
  [[nodiscard]] bool bounded() const override { return config_.bounded || config_.start == Start::snapshot_only; }

  std::vector<TablePtr> check(const Mark& mark, Report& report) const override {
    std::optional<Keyspace> keyspace;
    const bool connected = report.attempt("Vitess", [&] {
      return fmt::format("keyspace {} at {}, {} TLS, has the shards {}", config_.keyspace, config_.endpoint.address,
                         config_.endpoint.tls.mode == TlsMode::disabled ? "without" : "with",
                         fmt::join(keyspace.emplace(config_).shards(), ", "));
    });
    if (!connected) return {};
    try {
      const bool is_first = mark.head.position.empty();
      return check_keyspace(*keyspace, is_first ? start_from(*keyspace, mark) : reselected(*keyspace, mark), is_first,
                            report);
    } catch (const Failure& failure) {
      report.fail("Vitess", failure.cause(), failure.remedy());
      return {};
    }
  }

  [[nodiscard]] std::string check_start(const Mark& mark) const override {
    Keyspace keyspace(config_);
    return fmt::format("{} at {}", mark.head.position.empty() ? "starts" : "resumes",
                       describe(start_from(keyspace, mark).head.position).brief);
  }

  [[nodiscard]] std::unique_ptr<SourceReader> open(const SourceRequest& request) const override {
    Keyspace keyspace(config_, request.stop);
    const Mark start = start_from(keyspace, request.mark);
    if (config_.is_part && start != request.mark) throw Failure(Fault::blocked, "the job selects other tables");
    return std::make_unique<VitessReader>(config_, request, start,
                                          end_after(keyspace, Bookmark::decode(start.head.position).vgtid));
  }

  [[nodiscard]] std::unique_ptr<SourceReader> open_until(const SourceRequest& request,
                                                         std::string_view end) const override {
    Keyspace keyspace(config_, request.stop);
    return std::make_unique<VitessReader>(config_, request, resumed(keyspace, request.mark),
                                          Bookmark::decode(end).vgtid);
  }

  void move(Mark& mark, const PositionChoice& choice) const override {
    if (!choice.gtids) throw Failure(Fault::usage, "a position in Vitess is a VGTID", "give --vgtid");
    Keyspace keyspace(config_);
    move_to(keyspace, mark, settled(keyspace, parse_vgtid(*choice.gtids, config_.keyspace)));
  }

  void copy_again(Mark& mark, const std::vector<std::string>& tables) const override {
    Keyspace keyspace(config_);
    mark_for_copying(keyspace, mark, tables);
  }

  [[nodiscard]] std::vector<std::pair<std::string, uint64_t>> unfinished_copies(const Mark& mark) const override {
    const CopyStates copies(mark.entries);
    std::vector<std::pair<std::string, uint64_t>> tables;
    for (const auto& [table, copy] : copies.unfinished())
      tables.emplace_back(config_.keyspace + '.' + table, copy.rows);
    return tables;
  }

  [[nodiscard]] PositionDescription describe(std::string_view position) const override {
    const Bookmark bookmark = Bookmark::decode(position);
    return {vgtid_json(bookmark.vgtid, bookmark.keyspace), std::string(position)};
  }

  [[nodiscard]] Headroom headroom(std::string_view position) const override {
    Keyspace keyspace(config_);
    return binlog_headroom(keyspace, position);
  }

 private:
  Mark start_from(Keyspace& keyspace, const Mark& mark) const {
    if (!mark.head.position.empty()) return resumed(keyspace, mark);
    // All lanes, and their retries, agree on where "latest" is.
    const std::scoped_lock lock(mutex_);
    if (!first_) first_ = first_mark(keyspace);
    return begun(*first_, mark.head);
  }

  std::optional<Vgtid> end_after(Keyspace& keyspace, const Vgtid& start) const {
    if (config_.start == Start::snapshot_only) return start;
    const std::scoped_lock lock(mutex_);
    if (config_.bounded && !end_) end_ = keyspace.newest_after(start);
    return end_;
  }

  Config config_;
  ShardParts parts_{config_};
  mutable std::mutex mutex_;
  mutable std::optional<Mark> first_;
  mutable std::optional<Vgtid> end_;
};

}  // namespace
}  // namespace millrace::vitess

namespace millrace {

const SourcePlugin& vitess_cdc_plugin() {
  static const SourcePlugin plugin{
      {"Vitess-CDC", "Streams the changes in a Vitess keyspace through vtgate.", vitess::source_options()},
      [](const Settings& settings, const JobFile& job) -> std::unique_ptr<Source> {
        return std::make_unique<vitess::VitessSource>(vitess::read_options(settings, job));
      },
      [](const Settings& settings, JobFile& job) {
        vitess::note_idle_options(settings, job);
        return read_capture_rules(settings, job);
      }};
  return plugin;
}

}  // namespace millrace
