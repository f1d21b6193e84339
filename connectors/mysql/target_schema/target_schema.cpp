#include "connectors/mysql/target_schema/target_schema.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codecs/ddl/ddl_text.h"
#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/names.h"
#include "codecs/text/short_digest.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/mysql/target_schema/ddl_runner.h"
#include "connectors/mysql/target_schema/statement_planner.h"
#include "model/log.h"
#include "model/wait_note.h"

namespace millrace {
namespace {

/// Ordinals will not do: they differ from run to run while rows are copied.
std::string digest_of(std::span<const Change> statement) {
  std::string text(statement.front().sql);
  for (const Change& change : statement) {
    text += fmt::format("\n{} {}", name_of(change.operation), quoted(source_name_of(*change.table)));
    if (change.message != nullptr) text += fmt::format(" {} {}", change.message->partition, change.message->offset);
    if (!change.sql.empty()) text += fmt::format(" {}", change.commit_time);
  }
  return short_digest(text);
}

SchemaChange record_of(const Change& change) {
  SchemaChange record = change.statement != nullptr ? *change.statement : SchemaChange{};
  record.operation = change.operation;
  record.table = change.table->shared_from_this();
  record.sql = change.sql;
  return record;
}

uint32_t place_of(const TableDefinition& table, std::string_view column) {
  const ColumnDefinition* found = table.column(column);
  return found == nullptr ? TargetTable::no_column : static_cast<uint32_t>(found - table.columns.data());
}

class MysqlTargetSchema final : public TargetSchema {
 public:
  explicit MysqlTargetSchema(SchemaContext context)
      : config_(*context.config),
        first_start_(context.first_start),
        server_(*context.session),
        designer_(config_, server_),
        notes_(context.notes, std::move(context.save_notes)),
        runner_(server_, notes_, TargetMarks(config_.own_database, context.request->job, context.request->lane).id(),
                std::move(context.before_ddl)),
        parts_{&config_, &server_, &designer_, &notes_, declares_tables(*context.request)} {}

  void introduce(std::span<const TablePtr> tables, bool copying) override {
    if (first_start_ && !std::exchange(introduced_, true)) begin_save_modes();
    std::vector<TableName> names;
    for (const TablePtr& table : tables) names.push_back(designer_.name_of(table->name));
    server_.load(names);

    std::vector<TablePtr> unmet;
    for (size_t i = 0; i < tables.size(); ++i) {
      known_[source_name_of(*tables[i])] = tables[i];
      if (parts_.note_of(*tables[i]) == nullptr || (first_start_ && !server_.find(names[i]))) {
        unmet.push_back(tables[i]);
      } else if (!copying && !notes_.plan()) {
        // A copy may be about to rebuild the table, and a statement that was cut short has left it ahead.
        require_fit(*tables[i], names[i]);
      }
    }
    take_on(unmet, copying);
    // One by one, thousands would take long.
    server_.load(names);
  }

  void read_anew(std::span<const Table* const> tables) override {
    std::set<TableName> names;
    for (const Table* table : tables) {
      const TableNote* note = parts_.note_of(*table);
      names.insert(note == nullptr ? designer_.name_of(table->name) : note->target);
    }
    server_.read_anew(std::vector(names.begin(), names.end()));
  }

  TargetTable table_for(const Table& incoming) override {
    const TablePtr table = known_[source_name_of(incoming)] = incoming.shared_from_this();
    if (parts_.note_of(incoming) == nullptr) take_on({&table, 1}, false);
    const TableNote note = *parts_.note_of(incoming);
    TargetTable target{note.target, with_true_labels(require_fit(incoming, note.target), incoming),
                       server_.fingerprint(note.target)};
    for (const Column& column : incoming.columns) {
      std::string name = config_.names.of_column(column.name);
      for (const OwedAlteration& owed : note.owed) follow_renaming(name, owed.renamed_columns);
      target.columns.push_back(place_of(*target.definition, name));
    }
    target.is_own = !note.shape.empty();
    const TargetServer::Cascade cascade = server_.cascade_from(target.name);
    target.deletes_cascade = cascade.on_delete;
    if (config_.unordered_tables && (cascade.on_delete || !cascade.updated_columns.empty())) {
      throw Failure(Fault::usage,
                    "a foreign key of the target repeats changes of " + target.name.dotted() +
                        " in other rows, and a spread job keeps no order between partitions",
                    "remove env.spread");
    }
    server_.add_reached(target.name, target.reached);
    for (uint32_t i = 0; i < target.definition->columns.size(); ++i) {
      if (contains_name(cascade.updated_columns, target.definition->columns[i].name)) {
        target.updates_cascade.push_back(i);
      }
    }
    EntryChanges changes;
    if (note.untouched) touch(source_name_of(incoming), changes);
    notes_.keep(changes);
    return target;
  }

  void apply(std::span<const Change> statement) override {
    if (statement.empty()) return;
    try {
      const std::string digest = digest_of(statement);
      const bool resumes = notes_.plan() && notes_.plan()->digest == digest;
      DdlPlan plan = resumes ? *notes_.plan() : plan_for(statement);
      plan.digest = digest;
      runner_.run_once(plan);
    } catch (const Failure& failure) {
      server_.forget();
      if (failure.fault() != Fault::blocked) throw;
      throw failure.blaming(statement.front().ordinal);
    }
    for (const Change& change : statement) {
      const TableName source = source_name_of(*change.table);
      if (notes_.table(source) == nullptr) {
        known_.erase(source);
      } else if (!change.table->columns.empty()) {
        known_[source] = change.table->shared_from_this();
      }
    }
  }

  void accept_outside_change() override {
    server_.forget();
    EntryChanges changes;
    SchemaNotes::put_start(changes, FirstStart::none);
    notes_.save(changes);
  }

  [[nodiscard]] bool awaits_end_of_copy() const override {
    return !notes_.late_indexes().empty() || !notes_.untouched().empty();
  }

  void finish_copy() override {
    std::vector<TableName> names;
    for (const auto& [name, indexes] : notes_.late_indexes()) names.push_back(name);
    server_.read_anew(names);
    // Saved now, since no batch may follow.
    EntryChanges changes;
    for (const TableName& name : names) build_late_indexes(name, changes);
    server_.forget();
    for (const TableName& source : notes_.untouched()) touch(source, changes);
    notes_.save(changes);
  }

  EntryChanges take_notes() override { return notes_.take(); }

 private:
  [[nodiscard]] bool clears() const {
    return config_.data_save_mode == DataSaveMode::clear || config_.schema_save_mode == SchemaSaveMode::recreate;
  }

  void run_custom_sql() {
    if (server_.has_database(config_.names.database)) server_.query("USE " + quote_name(config_.names.database));
    runner_.run_custom(config_.custom_sql, config_.own_database);
  }

  void begin_save_modes() {
    if (config_.data_save_mode == DataSaveMode::custom) run_custom_sql();
    EntryChanges changes;
    // The job was reset, rather than killed during its first start.
    if (clears() && notes_.start() == FirstStart::done) {
      for (const auto& [source, note] : notes_.tables()) SchemaNotes::put_table(changes, source, std::nullopt);
    }
    SchemaNotes::put_start(changes, FirstStart::begun);
    SchemaNotes::put_plan(changes, std::nullopt);
    notes_.save(changes);
    changes.clear();
    SchemaNotes::put_start(changes, FirstStart::done);
    notes_.keep(changes);
  }

  void take_on(std::span<const TablePtr> tables, bool copying) {
    if (tables.empty()) return;
    // A set position vouches for the tables that the job then had. The copy of a later one must not remove rows
    // unasked.
    const bool guards_rows = copying && !notes_.tables().empty() && !clears();
    TableIntake intake(parts_, {.save_modes = notes_.start() != FirstStart::none || guards_rows, .copying = copying});
    DdlPlan plan;
    intake.plan(tables, plan);
    notes_.save(intake.late_indexes());
    if (!plan.steps.empty()) server_.forget();
    for (const DdlStep& step : plan.steps) runner_.run(step);
    notes_.save(plan.notes);
  }

  DefinitionPtr require_fit(const Table& incoming, const TableName& name) {
    DefinitionPtr found = server_.find(name);
    if (!found) throw vanished_table(name);
    parts_.require_fit(incoming, *found);
    return found;
  }

  static DefinitionPtr with_true_labels(const DefinitionPtr& found, const Table& incoming) {
    if (!found->has_labels_in_doubt()) return found;
    TableDefinition table = *found;
    for (const Column& column : incoming.columns) {
      const uint32_t place = place_of(table, column.name);
      if (place != TargetTable::no_column) restore_labels(table.columns[place], column);
    }
    return std::make_shared<const TableDefinition>(std::move(table));
  }

  void touch(const TableName& source, EntryChanges& changes) const {
    TableNote note = *notes_.table(source);
    note.untouched = false;
    SchemaNotes::put_table(changes, source, note);
  }

  DdlPlan plan_for(std::span<const Change> statement) {
    // Whoever altered a table since it was read has to be noticed now.
    server_.forget();
    std::vector<SchemaChange> changes;
    std::vector<DdlStep> clearings;
    for (const Change& change : statement) {
      SchemaChange& record = changes.emplace_back(record_of(change));
      if (record.operation == Operation::ddl) read_text(record, clearings);
      if (!record.table->name.table.empty()) {
        prepare_for(record);
      } else if (record.operation == Operation::truncate) {
        // Where DDL is ignored, a DROP arrives so.
        require_no_table_of(source_name_of(*record.table).database);
      }
    }
    const std::string tag =
        fmt::format("{}_{}", absl::FormatTime("%Y%m%d%H%M%S", absl::Now(), absl::UTCTimeZone()),
                    short_digest(runner_.lane_id() + std::to_string(statement.front().ordinal)).substr(0, 8));
    DdlPlan plan = StatementPlanner(parts_, known_, tag).plan(changes);
    plan.steps.insert(plan.steps.begin(), clearings.begin(), clearings.end());
    return plan;
  }

  /// Where the source has no definitions to compare, the text is read against the target's.
  void read_text(SchemaChange& record, std::vector<DdlStep>& clearings) {
    const bool vouched = record.effect != TableEffect::unknown;
    const bool in_the_dark = record.effect == TableEffect::altered && !is_declared(*record.table);
    if (in_the_dark &&
        (!record.rows_changed.empty() || (record.table->definition && record.table->definition->known_empty)) &&
        source_name_of(*record.before) == source_name_of(*record.table)) {
      // No row is lost by making it anew once its definition is known.
      record.effect = TableEffect::created;
      return;
    }
    const bool is_alter = in_the_dark && record.before->name == record.table->name && record.successor.table.empty();
    if (vouched && (!is_alter || record.table->origin)) return;
    if (!config_.evolves) {
      record.effect = TableEffect::none;
      return;
    }
    const TableName name = designer_.name_of(record.table->name);
    const DefinitionPtr present = record.table->name.table.empty() ? nullptr : server_.find(name);
    ReadDdl read = read_ddl_text(record, present, server_.dialect(), vouched);
    if (read.drops_database) require_no_table_of(source_name_of(*record.table).database);
    if (!read.clearing.empty()) {
      if (notes_.sources_of(name).size() > 1) {
        throw Failure(Fault::blocked, "a partition is emptied, but several tables share the target's " + name.dotted(),
                      "remove its rows from the target yourself if they should go");
      }
      clearings.push_back({fmt::format("ALTER TABLE {} {}", quoted(name), read.clearing)});
    }
    record = std::move(read.change);
  }

  void require_no_table_of(const std::string& database) const {
    for (const auto& [source, note] : notes_.tables()) {
      if (source.database != database) continue;
      throw Failure(
          Fault::blocked,
          fmt::format("a record drops the database {}, from which the job fills {}", database, note.target.dotted()),
          "empty its tables in the target yourself if their rows should go");
    }
  }

  void prepare_for(const SchemaChange& record) {
    const bool alters = record.operation == Operation::ddl && record.effect == TableEffect::altered;
    const TablePtr& table = alters ? record.before : record.table;
    const TableName name = designer_.name_of(table->name);
    const bool acts_on_old = (alters && table->name == record.table->name) || record.operation == Operation::truncate ||
                             record.effect == TableEffect::removed;
    // A queue's first word of a table may be a statement, but not one that lays claim to another table.
    if (acts_on_old && !parts_.typed && parts_.note_of(*table) == nullptr && server_.find(name)) {
      take_on({&table, 1}, false);
    }
    if (alters && notes_.late_indexes().contains(name)) {
      EntryChanges changes;
      build_late_indexes(name, changes);
      notes_.save(changes);
      server_.forget();
    }
  }

  /// Leaves out those that are there, so `changes` may be saved later.
  void build_late_indexes(const TableName& name, EntryChanges& changes) {
    const DefinitionPtr table = server_.find(name);
    std::vector<std::string> clauses;
    for (const auto& late : notes_.late_indexes().at(name)) {
      const auto is_built = [&](const Index& index) { return same_name(index.name, late.first); };
      if (table && std::ranges::none_of(table->indexes, is_built)) clauses.push_back("ADD " + late.second);
    }
    if (!clauses.empty()) {
      log_info("building the indexes of " + name.dotted());
      const WaitNote wait("the target is building the indexes of " + name.dotted());
      runner_.run({fmt::format("ALTER TABLE {} {}", quoted(name), fmt::join(clauses, ", "))});
    }
    SchemaNotes::put_late_indexes(changes, name, {});
  }

  const TargetConfig& config_;
  bool first_start_;
  bool introduced_ = false;
  TargetServer server_;
  TableDesigner designer_;
  SchemaNotes notes_;
  DdlRunner runner_;
  SchemaParts parts_;
  /// The latest version of each table, by the source's name.
  std::map<TableName, TablePtr> known_;
};

}  // namespace

std::unique_ptr<TargetSchema> make_target_schema(SchemaContext context) {
  return std::make_unique<MysqlTargetSchema>(std::move(context));
}

}  // namespace millrace
