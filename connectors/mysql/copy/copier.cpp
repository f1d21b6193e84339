#include "connectors/mysql/copy/copier.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/mysql/binlog/logged_runs.h"
#include "connectors/mysql/copy/chunked_copy.h"
#include "connectors/mysql/copy/copy_order.h"
#include "connectors/mysql/copy/whole_copy.h"
#include "model/log.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

void drop_empty_runs(Batch& batch) {
  std::erase_if(batch.runs, [](const Run& run) { return run.count == 0; });
}

}  // namespace

Copier::Copier(MysqlServer& server, SchemaHistory& history, CopyMarks marks, CopySettings settings,
               const BatchSize& batch_bytes)
    : history_(&history),
      marks_(std::move(marks)),
      settings_(std::move(settings)),
      context_{.server = &server,
               .settings = &settings_,
               .piece = {batch_bytes, settings_.fetch_rows == 0 ? UINT32_MAX : settings_.fetch_rows}} {
  if (!active()) return;
  context_.horizon = server.log_end();
  for (const TableName& name : parents_first(marks_, history.catalog())) {
    const CopyMark mark = marks_.unfinished().at(name);
    waiting_.push_back(name);
    if (mark.again) to_truncate_.insert(name);
    if (!mark.frontier.empty()) follow_alteration(name);
  }
  learn_foreign_keys();
}

CopyStep Copier::step(Batch& batch, const BinlogPosition& position) {
  if (!to_truncate_.empty()) {
    deliver_truncates(batch);
    return CopyStep::filled;
  }
  const bool mid_table = !started_.empty() && started_.front().copy->holds_the_stream();
  if (!mid_table) read_ahead(position);
  if (graph_version_ != history_->catalog().cascades_version()) learn_foreign_keys();
  if (started_.empty() || position.place < horizon()) return active() ? CopyStep::again : CopyStep::filled;

  const CopyStep step = started_.front().copy->step(batch, position);
  if (step == CopyStep::filled) {
    drop_empty_runs(batch);
    note_delivery(started_.front());
  } else if (step == CopyStep::waited && !started_.front().copy->holds_the_stream() &&
             std::chrono::steady_clock::now() - horizon_moved_ > 50ms) {
    // A slow read must not hold back the tables that are streaming.
    context_.horizon = context_.server->log_end();
    horizon_moved_ = std::chrono::steady_clock::now();
  }
  return step;
}

void Copier::deliver_truncates(Batch& batch) {
  while (!to_truncate_.empty() && batch.weight < context_.piece.weight) {
    const TableName name = to_truncate_.extract(to_truncate_.begin()).value();
    const DefinitionPtr definition = history_->catalog().find(name);
    const auto record = std::make_shared<const SchemaRecord>(
        SchemaChange{Operation::truncate, make_table(name, definition ? *definition : TableDefinition())}, false);
    batch.runs.push_back({.decoder = record.get(), .count = 1, .operation = Operation::truncate});
    batch.decoders.push_back(record);
    batch.weight += SchemaRecord::weight_of({});
    marks_.put(name, {});
    abandon(name);
    waiting_.push_back(name);
  }
  if (!to_truncate_.empty()) return;
  // A table that has only been read ahead may have to wait for a parent now.
  started_.remove_if([this](const Started& table) { return holding(table.name) == Holding::nothing; });
  const std::vector<TableName> order = parents_first(marks_, history_->catalog());
  waiting_.assign(order.begin(), order.end());
}

void Copier::read_ahead(const BinlogPosition& position) {
  size_t room = 2 * settings_.readers;
  for (auto table = started_.begin(); room > 0; ++table) {
    if (table == started_.end()) {
      if (!start_next(position)) return;
      table = std::prev(started_.end());
    }
    room -= std::clamp<size_t>(table->copy->read_ahead(position, room), 1, room);
  }
}

bool Copier::start_next(const BinlogPosition& position) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const TableName& name = waiting_.front();
    if (!marks_.unfinished().contains(name) || find(name) != nullptr) continue;
    const DefinitionPtr definition = history_->best_definition(name);
    if (!definition) {
      marks_.forget(name);
    } else if (definition->known_empty) {
      marks_.finish(name);
    } else if (definition->trusted) {
      return start(name, *definition);
    } else {
      // DDL that the stream has yet to reach may explain it, but only the first table may move the horizon.
      if (!started_.empty()) return false;
      context_.horizon = context_.server->log_end();
      if (position.place < horizon()) return false;
      throw Failure(Fault::blocked,
                    fmt::format("cannot copy {}: it does not exist, or the user cannot read it", name.dotted()),
                    "GRANT SELECT on it, or leave it out of the job");
    }
  }
  return false;
}

bool Copier::start(const TableName& name, const TableDefinition& definition) {
  // Only the table's own key is in every image that is not FULL.
  const auto split = settings_.split_columns.find(name);
  const bool may_choose =
      split != settings_.split_columns.end() && context_.server->variable("binlog_row_image") == "FULL";
  std::optional<CopyKey> key = CopyKey::choose(definition, may_choose ? split->second : std::string());
  if (needs_one_piece(name)) key.reset();
  const CopyMark& mark = marks_.unfinished().at(name);
  if (!mark.frontier.empty() && (!key || key->signature() != mark.key)) return false;

  if (!readers_) context_.readers = &readers_.emplace(*context_.server, settings_.readers);
  const TablePtr table = make_table(name, definition);
  std::vector<TableName> companions = companions_of(name);
  const bool has_secret_key = key && settings_.hidden_keys.hides_any(table, key->positions());
  std::unique_ptr<TableCopy> copy;
  if (key) {
    copy = std::make_unique<ChunkedCopy>(table, std::move(*key), mark, context_);
  } else {
    std::vector<TablePtr> tables{table};
    for (const TableName& other : companions) tables.push_back(make_table(other, *history_->catalog().find(other)));
    copy = std::make_unique<WholeCopy>(tables, definition.engine.empty() || definition.engine == "innodb", context_,
                                       whole_session_);
  }
  started_.insert(mark.frontier.empty() ? started_.end() : started_.begin(),
                  {name, std::move(copy), std::move(companions), has_secret_key});
  interest_changed_ = true;
  return true;
}

void Copier::note_delivery(const Started& table) {
  const TableName name = table.name;
  CopyMark mark = table.copy->mark();
  mark.secret = table.has_secret_key;
  meter_.note(name, mark.rows, table.copy->estimated_rows(), marks_.unfinished().size() - 1, table.copy->finished());
  if (table.copy->finished()) {
    marks_.finish(name);
    for (const TableName& other : table.companions) marks_.finish(other);
    abandon(name);
  } else {
    marks_.put(name, mark);
  }
}

void Copier::review(Batch& batch) {
  // What has been read of these may no longer fit their rows in the log.
  for (const TableName& name : history_->take_passed_over()) {
    if (find(name) != nullptr) copy_again(name);
  }
  // A batch ends with the transaction that has a statement. Any rows after that belong to a table that it creates.
  const auto statement = std::ranges::find_if(batch.runs, is_statement, &Run::operation);
  if (active()) {
    const std::span rows(batch.runs.begin(), statement);
    std::vector<CascadingRuns> cascading = find_cascading_runs(batch, rows, graph_, context_.server->charsets());
    sift(batch, rows);
    follow_cascades(std::move(cascading), rows);
  }
  if (statement != batch.runs.end()) {
    follow_statement({statement, batch.runs.end()});
    learn_foreign_keys();
  }
  drop_empty_runs(batch);
}

void Copier::sift(Batch& batch, std::span<Run> runs) {
  std::map<TableName, std::vector<Run*>> by_table;
  for (Run& run : runs) {
    const auto* rows = dynamic_cast<const LoggedRows*>(run.decoder);
    if (rows != nullptr && marks_.unfinished().contains(rows->plan().table()->name)) {
      by_table[rows->plan().table()->name].push_back(&run);
    }
  }
  for (const auto& [name, of_table] : by_table) {
    const Started* started = find(name);
    const bool wanted = started != nullptr && !to_truncate_.contains(name);
    if (wanted && started->copy->sift(batch, of_table)) continue;
    for (Run* run : of_table) run->count = 0;
    if (!wanted) continue;
    log_warning(fmt::format("copying {} again: a change without a full image cannot be placed in it", name.dotted()));
    // The frontier stays until the truncate, since a transaction that is being delivered in parts is counted by it.
    CopyMark mark = marks_.unfinished().at(name);
    mark.again = true;
    marks_.put(name, mark);
    to_truncate_.insert(name);
  }
}

void Copier::follow_statement(std::span<const Run> runs) {
  std::map<TableName, const SchemaRecord*> records;
  bool names_unfinished = false;
  for (const Run& run : runs) {
    const auto* record = dynamic_cast<const SchemaRecord*>(run.decoder);
    if (record == nullptr) continue;
    records[record->change().table->name] = record;
    names_unfinished = names_unfinished || marks_.unfinished().contains(record->change().table->name);
  }
  for (const auto& [name, record] : records) {
    abandon(name);
    if (!history_->catalog().find(name) || !history_->catalog().captures(name)) {
      marks_.forget(name);
      to_truncate_.erase(name);
    } else if (!record->change().rows_changed.empty()) {
      log_info(fmt::format("copying {} again: {}", name.dotted(), record->change().rows_changed));
      copy_again(name);
    } else if (names_unfinished && records.size() > 1) {
      // Tables have changed names, and with them what has been copied of each.
      copy_again(name);
    } else if (!marks_.unfinished().contains(name) || (record->leaves_it_empty() && !to_truncate_.contains(name))) {
      marks_.finish(name);
    } else {
      follow_alteration(name);
    }
  }
}

void Copier::follow_echo(const TableName& name) {
  if (marks_.unfinished().contains(name)) {
    copy_again(name);
  } else if (history_->catalog().find(name)) {
    marks_.finish(name);
  } else {
    marks_.forget(name);
  }
}

// Once some of a table is copied, its changes must be sifted, so it is started at once.
void Copier::follow_alteration(const TableName& name) {
  waiting_.push_front(name);
  if (marks_.unfinished().at(name).frontier.empty()) return;
  const DefinitionPtr definition = history_->catalog().find(name);
  if (!definition || !definition->trusted || !start(name, *definition)) copy_again(name);
}

void Copier::copy_again(const TableName& name) {
  abandon(name);
  marks_.put(name, {.again = true});
  to_truncate_.insert(name);
}

void Copier::abandon(const TableName& name) {
  if (const Started* table = find(name); table != nullptr && !table->companions.empty()) {
    waiting_.insert(waiting_.begin(), table->companions.begin(), table->companions.end());
    waiting_.push_front(table->name);
  }
  started_.remove_if([&](const Started& table) { return table.covers(name); });
  interest_changed_ = true;
}

void Copier::report(Progress& progress) {
  add_changes(progress.entries, marks_.take_changes());
  if (active()) {
    progress.copy = meter_.reading(marks_.unfinished().size());
  } else {
    readers_.reset();
    whole_session_.reset();
    setbacks_.clear();
  }
}

bool Copier::ignores(const TableName& name) const {
  if (!marks_.unfinished().contains(name) || find(name) != nullptr) return false;
  // Such rows must be seen: the first in a table that was empty, and those that may cascade.
  const DefinitionPtr definition = history_->catalog().find(name);
  return !(definition && definition->known_empty) && !history_->cascades().on_update.contains(name) &&
         !graph_.acts_from(name);
}

bool Copier::drops_whole(const RunDecoder& run) const {
  if (!active() || dynamic_cast<const LoggedRows*>(&run) == nullptr) return false;
  const auto mark = marks_.unfinished().find(run.table_name());
  return mark != marks_.unfinished().end() && mark->second.frontier.empty();
}

const Copier::Started* Copier::find(const TableName& name) const {
  const auto found = std::ranges::find_if(started_, [&](const Started& table) { return table.covers(name); });
  return found == started_.end() ? nullptr : &*found;
}

}  // namespace millrace
