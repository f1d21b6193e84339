#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "codecs/ddl/shown_table.h"
#include "codecs/vstream/events.h"
#include "connectors/vitess/client/rpc.h"
#include "model/failure.h"

namespace millrace::vitess {

/// The events of one VStream, less its heartbeats.
class EventStream {
 public:
  explicit EventStream(std::unique_ptr<Call> call) : call_(std::move(call)) {}

  /// Empty if none came in that time. It lasts until the next call. An end of the stream is a transient Failure.
  std::optional<Event> next(std::chrono::milliseconds patience);
  /// Waits as long as vtgate is alive.
  Event next();

 private:
  std::unique_ptr<Call> call_;
  std::string_view rest_;
};

/// The rows of one query, as they come.
class RowStream {
 public:
  explicit RowStream(std::unique_ptr<Call> call) : call_(std::move(call)) {}

  /// Empty at the end. The values are padded, and last until the next call.
  std::optional<Values> next();

 private:
  std::unique_ptr<Call> call_;
  std::vector<std::string_view> rows_;
  size_t taken_ = 0;
};

/// The job's keyspace, behind its vtgate. Used by one thread; calls may block, and throw Failure.
class Keyspace final : public QueriedCharsets {
 public:
  /// `config` must outlive it.
  explicit Keyspace(const Config& config, const std::stop_token& stop = {})
      : config_(&config), channel_(config.endpoint, stop) {}

  [[nodiscard]] const Config& config() const { return *config_; }
  [[nodiscard]] const std::string& name() const { return config_->keyspace; }

  /// Where no type is given, these go to a tablet of the job's. Each must end before this does.
  EventStream stream(const StreamRequest& request, std::optional<TabletType> type = {});
  RowStream select(const std::string& shard, const std::string& sql, std::optional<TabletType> type = {});
  /// NULL is empty.
  TextRows ask(const std::string& shard, const std::string& sql, std::optional<TabletType> type = {});
  /// Asks any shard.
  TextRows query(const std::string& sql) override;
  /// What vtgate answers itself, for no keyspace.
  TextRows ask_vtgate(const std::string& sql);

  /// The shards that serve now. Throws a blocked Failure if there is no such keyspace.
  std::set<std::string> shards();
  std::string newest_position(const std::string& shard, std::optional<TabletType> type = {});
  /// Of every shard that serves, or of those that the job names.
  Vgtid newest_position();
  /// Of the same shards; after a reshard, of all that serve.
  Vgtid newest_after(const Vgtid& earlier);
  /// The newest position of a shard that need not serve, and so may answer no query.
  std::string end_of_log(const std::string& shard);
  /// Throws a blocked Failure if a shard that serves cannot be read from there.
  void require_readable(const Vgtid& vgtid);
  /// The failure of a stream from there, or a blocked one if it is known that no retry can help.
  Failure explained(const Failure& failure, const Vgtid& vgtid);

  /// As the shard has them now, by their names.
  std::map<std::string, TableDefinition> definitions(const std::string& shard, const Selection& selection);
  std::string default_collation_name();
  const Dialect& dialect();

 private:
  [[nodiscard]] std::string server_name() const override { return "keyspace " + name(); }

  const Config* config_;
  Channel channel_;
  /// For questions that any shard can answer.
  std::string any_shard_;
  std::optional<Dialect> dialect_;
};

}  // namespace millrace::vitess
