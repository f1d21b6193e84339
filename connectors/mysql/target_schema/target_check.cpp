#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/schema/some_of.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/mysql/target_schema/grants.h"
#include "connectors/mysql/target_schema/source_check.h"
#include "connectors/mysql/target_schema/target_schema.h"
#include "model/text.h"

namespace millrace {
namespace {

/// Gathers what is wrong with many tables into one finding for each remedy.
class Findings {
 public:
  void add(const Failure& failure) { causes_[failure.remedy()].push_back(failure.cause()); }
  [[nodiscard]] bool empty() const { return causes_.empty(); }

  void report(const std::string& item, bool fails, Report& report) const {
    for (const auto& [remedy, causes] : causes_) {
      if (fails) report.fail(item, some_of(causes), remedy);
      if (!fails) report.warn(item, some_of(causes), remedy);
    }
  }

 private:
  std::map<std::string, std::vector<std::string>> causes_;
};

/// Privileges by what they are needed on.
using Lacking = std::map<std::string, std::set<std::string>>;

class TargetCheck {
 public:
  TargetCheck(const TargetConfig& config, const SinkRequest& request, MysqlSession& session, bool resumes,
              Report& report)
      : config_(config),
        marks_(config.own_database, request.job, request.lane),
        session_(session),
        resumes_(resumes),
        report_(report),
        server_(session),
        designer_(config, server_),
        parts_{&config, &server_, &designer_, &no_notes_, declares_tables(request)} {
    for (const auto& row : server_.query("SHOW GRANTS")) grants_.add(row.at(0));
    for (const auto& row :
         server_.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('read_only', 'super_read_only', "
                       "'innodb_read_only', 'sql_require_primary_key') AND Value <> 'OFF'")) {
      switched_on_.insert(row.at(0));
    }
  }

  void run(const MysqlSourceConfig* source, std::span<const TablePtr> tables) {
    check_writable();
    // The remedies below would have the user empty the source's own tables.
    if (source != nullptr && !check_against_source(*source, parts_, tables, report_)) return;
    for (const TablePtr& table : tables) sharers_[designer_.name_of(table->name)].push_back(table.get());
    std::vector<TableName> names;
    names.reserve(sharers_.size());
    for (const auto& [name, sharers] : sharers_) names.push_back(name);
    server_.load(names);
    check_grants();
    check_tables();
    check_triggers();
    if (!resumes_) check_rows();
  }

 private:
  [[nodiscard]] bool recreates() const { return !resumes_ && config_.schema_save_mode == SchemaSaveMode::recreate; }

  void check_writable() {
    const bool exempt = grants_.allow("super") || grants_.allow("connection_admin") || grants_.allow("read_only admin");
    for (const std::string variable : {"innodb_read_only", "super_read_only", "read_only"}) {
      if (!switched_on_.contains(variable) || (variable == "read_only" && exempt)) continue;
      report_.fail("target", "the server is read-only: " + variable + " is ON",
                   "switch that off, or name the primary server in url");
      return;
    }
  }

  void check_grants() {
    Lacking needed;
    Lacking needed_later;
    const auto need = [&](Lacking& lacking, const TableName& name, std::initializer_list<std::string> privileges) {
      for (const std::string& privilege : privileges) {
        if (!grants_.allow(lower_case(privilege), name)) lacking[quote_name(name.database) + ".*"].insert(privilege);
      }
    };
    const TableName marks{config_.own_database, "marks"};
    need(needed, marks, {"SELECT", "INSERT", "UPDATE", "DELETE"});
    need(server_.find(marks) ? needed_later : needed, marks, {"CREATE"});
    if (config_.evolves) need(needed_later, marks, {"ALTER", "DROP"});
    for (const auto& [name, sharers] : sharers_) {
      need(needed, name, {"SELECT", "INSERT", "UPDATE", "DELETE"});
      const bool creates =
          !resumes_ && config_.schema_save_mode < SchemaSaveMode::require && (recreates() || !server_.find(name));
      if (creates) need(needed, name, {"CREATE", "ALTER"});
      const DefinitionPtr& definition = sharers.front()->definition;
      if (creates && definition && !definition->foreign_keys.empty()) need(needed, name, {"REFERENCES"});
      const bool clears = recreates() || (!resumes_ && config_.data_save_mode == DataSaveMode::clear);
      need(clears ? needed : needed_later, name, {"DROP"});
      if (config_.evolves) need(needed_later, name, {"CREATE", "ALTER", "REFERENCES"});
    }
    report_grants(needed, needed_later);
  }

  void report_grants(const Lacking& needed, const Lacking& needed_later) {
    const auto orders = [](const Lacking& lacking) {
      std::vector<std::string> list;
      list.reserve(lacking.size());
      for (const auto& [scope, names] : lacking)
        list.push_back(fmt::format("({} ON {})", fmt::join(names, ", "), scope));
      return some_of(list);
    };
    std::string remedy = "GRANT that to the target's user, or to one of its default roles";
    if (!grants_.allow("insert", {config_.own_database, "marks"}))
      remedy += "; or set marks_database to a database that it may write to";
    if (!needed.empty()) report_.fail("target grants", "the user lacks " + orders(needed), remedy);
    if (!needed_later.empty()) {
      report_.warn("target grants", "DDL or a TRUNCATE may stop the job, since the user lacks " + orders(needed_later),
                   remedy);
    }
    if (needed.empty() && needed_later.empty()) report_.pass("target grants", "enough for rows, tables and marks");
  }

  void check_tables() {
    Findings faults;
    Findings doubts;
    size_t existing = 0;
    for (const auto& [name, sharers] : sharers_) {
      try {
        DefinitionPtr found = recreates() ? nullptr : server_.find(name);
        existing += found ? 1 : 0;
        if (!found) found = check_creation(*sharers.front(), doubts);
        for (const Table* table : sharers) check_fit(*table, *found, doubts);
      } catch (const Failure& failure) {
        if (failure.fault() == Fault::transient) throw;
        faults.add(failure);
      }
    }
    // A job that resumes may be before or behind these definitions, and checks its own when it starts.
    // A queue's tables come from a sample, in which a stray record may be meant to become a dead letter.
    faults.report("target tables", !resumes_ && (parts_.typed || !config_.keeps_letters), report_);
    doubts.report("target tables", false, report_);
    if (faults.empty()) {
      report_.pass("target tables",
                   parts_.typed ? fmt::format("{} fit, and {} will be created", existing, sharers_.size() - existing)
                                : "each is checked when its first record arrives");
    }
  }

  DefinitionPtr check_creation(const Table& table, Findings& doubts) {
    const TableDesign design = designer_.design(table);
    if (config_.schema_save_mode >= SchemaSaveMode::require) throw missing_table(design.name);
    designer_.require_creatable(design);
    if (design.key.empty() && switched_on_.contains("sql_require_primary_key")) {
      throw Failure(Fault::blocked, design.name.dotted() + " has no key, and the target has sql_require_primary_key",
                    "switch that off, or name a key in primary_keys");
    }
    if (design.key.empty()) {
      doubts.add({Fault::blocked, design.name.dotted() + " has no key, so each update or delete may scan it",
                  "if it is large and has those, give it a key at the source, or name one in primary_keys"});
    }
    for (const std::string& omission : design.omissions) {
      doubts.add({Fault::blocked, fmt::format("{} will be without {}", design.name.dotted(), omission),
                  "use a target that supports that, if it matters"});
    }
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const std::string& charset = design.definition.columns[i].charset;
      if (charset == table.columns[i].charset || charset == "utf8mb4" || charset.empty()) continue;
      doubts.add({Fault::blocked,
                  fmt::format("{}.{} will be in {}, which may lack some of its characters", design.name.dotted(),
                              table.columns[i].name, charset),
                  "choose utf8mb4 in table_options"});
    }
    return std::make_shared<const TableDefinition>(designer_.to_create(design));
  }

  void check_fit(const Table& table, const TableDefinition& found, Findings& doubts) {
    const TableDesign design = designer_.design(table);
    parts_.require_fit(table, found);
    if (const auto tolerated = misfits_of(design, found, parts_.typed); !tolerated.empty()) {
      doubts.add({Fault::blocked, drift_failure(design.name, tolerated).cause(), "alter it to match the source"});
    }
  }

  void check_triggers() {
    std::set<std::string> databases;
    for (const auto& [name, sharers] : sharers_) databases.insert(quote_text(name.database));
    if (databases.empty() || recreates()) return;
    std::vector<std::string> triggers;
    for (const auto& row : server_.query(fmt::format("SELECT TRIGGER_SCHEMA, EVENT_OBJECT_TABLE, TRIGGER_NAME FROM "
                                                     "information_schema.TRIGGERS WHERE TRIGGER_SCHEMA IN ({})",
                                                     fmt::join(databases, ",")))) {
      if (sharers_.contains(server_.folded({row[0], row[1]})))
        triggers.push_back(fmt::format("{} on {}.{}", row[2], row[0], row[1]));
    }
    const std::string cause =
        "the source's rows already hold what its triggers did, and these would fire again: " + some_of(triggers);
    if (!triggers.empty() && config_.schema_save_mode != SchemaSaveMode::ignore) {
      report_.fail("target triggers", cause,
                   "drop them until the cutover, or set schema_save_mode = IGNORE to keep them");
    } else if (!triggers.empty()) {
      report_.warn("target triggers", cause, "drop them until the cutover, unless the source has no such triggers");
    } else {
      check_hidden_triggers();
    }
  }

  void check_hidden_triggers() {
    std::set<TableName> hidden;
    for (const auto& [name, sharers] : sharers_) {
      if (server_.find(name) && !grants_.allow("trigger", name)) hidden.insert(name);
    }
    if (hidden.empty()) return;
    const std::string cause = "the user cannot see whether these have triggers, which would fire twice: ";
    const std::string remedy = "GRANT TRIGGER on them to the target's user";
    std::set<TableName> others = hidden;
    if (const auto stored = resumes_ ? marks_.read(session_.connection()) : std::nullopt) {
      const SchemaNotes notes(stored->notes, {});
      for (const auto& [source, note] : notes.tables()) {
        if (!note.shape.empty()) others.erase(note.target);
      }
    }
    // The job makes its tables without triggers.
    if (others.empty() || config_.schema_save_mode == SchemaSaveMode::ignore) {
      report_.warn("target triggers", cause + some_tables(hidden), remedy);
    } else {
      report_.fail("target triggers", cause + some_tables(others), remedy + ", or set schema_save_mode = IGNORE");
    }
  }

  void check_rows() {
    if (config_.data_save_mode != DataSaveMode::refuse || recreates()) return;
    std::vector<TableName> existing;
    for (const auto& [name, sharers] : sharers_) {
      if (server_.find(name) && grants_.allow("select", name)) existing.push_back(name);
    }
    const std::vector<TableName> filled = server_.with_rows(existing);
    if (filled.empty()) return;
    const Failure failure = existing_rows(filled);
    report_.fail("target rows", failure.cause(), failure.remedy());
  }

  const TargetConfig& config_;
  TargetMarks marks_;
  MysqlSession& session_;
  bool resumes_;
  Report& report_;
  TargetServer server_;
  TableDesigner designer_;
  SchemaNotes no_notes_{{}, {}};
  SchemaParts parts_;
  Grants grants_;
  std::set<std::string> switched_on_;
  /// The incoming tables, by the target's names.
  std::map<TableName, std::vector<const Table*>> sharers_;
};

}  // namespace

void check_target(const TargetConfig& config, const SinkRequest& request, bool resumes,
                  std::span<const TablePtr> tables, Report& report) {
  MysqlSession session(config.endpoint);
  const bool connected = report.attempt("target", [&] {
    const MysqlConnection& connection = session.connection();
    return fmt::format("{} at {} as {}, {} TLS", connection.version_text(), connection.address(), config.endpoint.user,
                       connection.encrypted() ? "with" : "without");
  });
  if (!connected) return;
  try {
    TargetCheck(config, request, session, resumes, report)
        .run(request.source == nullptr ? nullptr : mysql_config_of(*request.source), tables);
  } catch (const Failure& failure) {
    report.fail("target", failure.cause(), failure.remedy());
  }
}

}  // namespace millrace
