#include <fmt/format.h>

#include <optional>

#include "codecs/result/result_plan.h"
#include "codecs/text/sql_text.h"
#include "connectors/browsers.h"
#include "connectors/deadline.h"
#include "connectors/job.h"
#include "connectors/vitess/client/keyspace.h"
#include "connectors/vitess/options/vitess_options.h"
#include "connectors/vitess/schema/declared_tables.h"

namespace millrace {
namespace {

using vitess::Config;
using vitess::Keyspace;

/// What `work` makes of the keyspace, in time.
template <typename Work>
auto with_keyspace(const Config& config, const Work& work) {
  Deadline deadline;
  Keyspace keyspace(config, deadline.token());
  return deadline.within("vtgate at " + config.endpoint.address, [&] {
    std::vector<std::string> keyspaces;
    for (auto& row : keyspace.ask_vtgate("SHOW VITESS_KEYSPACES")) keyspaces.push_back(std::move(row.at(0)));
    deadline.note_contact();
    return work(keyspace, keyspaces);
  });
}

std::vector<TableName> selected_tables(Keyspace& keyspace) {
  std::vector<TableName> tables;
  for (const auto& row : keyspace.query("SHOW FULL TABLES")) {
    TableName name{keyspace.name(), row.at(0)};
    if (row.at(1) == "BASE TABLE" && keyspace.config().selection.contains(name)) tables.push_back(std::move(name));
  }
  return tables;
}

std::optional<TableDefinition> definition_of(Keyspace& keyspace, const std::string& table) {
  auto found = keyspace.definitions(*keyspace.shards().begin(), {.keyspace = keyspace.name(), .tables = {table}});
  return found.empty() ? std::nullopt : std::optional(std::move(found.begin()->second));
}

class VitessBrowser final : public Browser {
 public:
  explicit VitessBrowser(vitess::Endpoint endpoint) : config_{.endpoint = std::move(endpoint)} {}

  std::string test() override {
    return with_keyspace(config_, [&](Keyspace& /*unnamed*/, const std::vector<std::string>& keyspaces) {
      return fmt::format("vtgate at {}, {} TLS, has the keyspaces {}", config_.endpoint.address,
                         config_.endpoint.tls.mode == TlsMode::disabled ? "without" : "with",
                         fmt::join(keyspaces, ", "));
    });
  }

  std::vector<ListedObject> list(const ObjectQuery& query) override {
    if (query.kind == ObjectKind::topics) reject_query(query);
    config_.selection.keyspace = config_.keyspace = query.database;
    return with_keyspace(config_, [&](Keyspace& keyspace, const std::vector<std::string>& keyspaces) {
      std::vector<ListedObject> objects;
      if (query.kind == ObjectKind::databases) {
        for (const std::string& name : keyspaces) objects.push_back({name});
      } else if (query.kind == ObjectKind::tables) {
        for (TableName& name : selected_tables(keyspace)) objects.push_back({std::move(name.table)});
      } else if (const auto definition = definition_of(keyspace, query.table)) {
        objects = columns_of(*definition);
      } else {
        reject_query(query);
      }
      return objects;
    });
  }

 private:
  Config config_;
};

std::shared_ptr<const ResultPlan> plan_of(Keyspace& keyspace, const TableName& name, TableDefinition definition) {
  const Config& config = keyspace.config();
  if (const auto found = config.selection.declared.find(name.table); found != config.selection.declared.end()) {
    vitess::DeclaredTables one = {*found};
    vitess::look_up(one, config.metalake_url);
    definition = vitess::declared_part(name, std::move(definition), one.begin()->second);
  }
  const std::shared_ptr<Table> table = make_table(name, definition);
  // A tablet's sessions convert all text.
  for (Column& column : table->columns) {
    if (!column.charset.empty()) column.charset = "utf8mb4";
  }
  return std::make_shared<const ResultPlan>(table, keyspace);
}

uint32_t append_rows(vitess::RowStream rows, Buffer& raw) {
  uint32_t count = 0;
  for (; raw.size() < most_sampled_bytes; ++count) {
    const std::optional<vitess::Values> row = rows.next();
    if (!row) break;
    std::vector<const char*> values;
    std::vector<unsigned long> lengths;
    for (const std::optional<std::string_view>& value : *row) {
      const char* const blank = value ? "" : nullptr;
      lengths.push_back(value.value_or("").size());
      values.push_back(lengths.back() == 0 ? blank : value->data());
    }
    ResultPlan::append_row(values, lengths.data(), raw);
  }
  return count;
}

}  // namespace

std::unique_ptr<Browser> vitess_browser(const Settings& settings) {
  return std::make_unique<VitessBrowser>(vitess::read_endpoint(settings));
}

SourceSample sample_vitess(const Job& job, const SampleRequest& request) {
  const Config config = vitess::read_options(job.file().source.settings, job.file());
  return with_keyspace(config, [&](Keyspace& keyspace, const std::vector<std::string>& /*keyspaces*/) {
    const std::set<std::string> shards =
        config.shards.empty() ? keyspace.shards() : std::set(config.shards.begin(), config.shards.end());
    const auto fetch = [&](const TableName& name, size_t rows, std::shared_ptr<const ResultPlan>& plan, Buffer& raw) {
      std::optional<TableDefinition> definition = definition_of(keyspace, name.table);
      uint32_t count = 0;
      if (!definition) return count;
      plan = plan_of(keyspace, name, *std::move(definition));
      for (auto shard = shards.begin(); shard != shards.end() && count < rows; ++shard) {
        const std::string sql = fmt::format("SELECT /*+ SET_VAR(time_zone='+00:00') */ {} FROM {} LIMIT {}",
                                            plan->select_list(), quote_name(name.table), rows - count);
        count += append_rows(keyspace.select(*shard, sql), raw);
      }
      return count;
    };
    return sample_tables(selected_tables(keyspace), request, fetch);
  });
}

}  // namespace millrace
