#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "codecs/ddl/names.h"
#include "codecs/result/result_plan.h"
#include "config/declaring.h"
#include "connectors/browsers.h"
#include "connectors/deadline.h"
#include "connectors/job.h"
#include "connectors/mysql/copy/copy_session.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/options/endpoint_options.h"
#include "connectors/mysql/schema/server_tables.h"
#include "connectors/mysql/source_config.h"

namespace millrace {
namespace {

/// The first that answers, of a few.
std::unique_ptr<MysqlServer> reach(std::vector<MysqlEndpoint> endpoints) {
  const size_t tried = std::min<size_t>(endpoints.size(), patience_to_connect.count());
  endpoints.resize(tried);
  for (MysqlEndpoint& endpoint : endpoints) {
    endpoint.connect_timeout =
        std::min<std::chrono::milliseconds>(endpoint.connect_timeout, patience_to_connect / static_cast<int>(tried));
    endpoint.read_timeout = std::min<std::chrono::milliseconds>(endpoint.read_timeout, patience_for_answers);
  }
  return reach_first(endpoints);
}

std::optional<TableDefinition> definition_of(ServerTables& tables, const TableName& name) {
  auto found = tables.definitions({&name, 1});
  return found.empty() ? std::nullopt : std::optional(std::move(found.begin()->second));
}

class MysqlBrowser final : public Browser {
 public:
  explicit MysqlBrowser(ServerAccess access) : endpoints_(std::move(access.endpoints)) {}

  std::string test() override { return "MySQL " + reach(endpoints_)->session().description(); }

  std::vector<ListedObject> list(const ObjectQuery& query) override {
    if (query.kind == ObjectKind::topics) reject_query(query);
    const auto server = reach(endpoints_);
    ServerTables tables(*server);
    if (query.kind == ObjectKind::columns) {
      const auto definition = definition_of(tables, {query.database, query.table});
      if (!definition) reject_query(query);
      return columns_of(*definition);
    }
    std::vector<ListedObject> objects;
    if (query.kind == ObjectKind::tables) {
      for (TableName& name : tables.list({.databases = {query.database}}).tables) {
        objects.push_back({std::move(name.table)});
      }
      return objects;
    }
    for (auto& row : server->session().query("SHOW DATABASES")) {
      if (TableSelection().admits(row.at(0))) objects.push_back({std::move(row[0])});
    }
    return objects;
  }

 private:
  std::vector<MysqlEndpoint> endpoints_;
};

}  // namespace

std::unique_ptr<Browser> mysql_browser(const BlockDeclaration& declaration, const Settings& settings) {
  if (declares(declaration, "dsn")) return std::make_unique<MysqlBrowser>(read_dsn_options(settings));
  return std::make_unique<MysqlBrowser>(declares(declaration, "properties") ? read_target_endpoint(settings)
                                                                            : read_endpoint_options(settings));
}

SourceSample sample_mysql(const Job& job, const SampleRequest& request) {
  const MysqlSourceConfig& config = *mysql_config_of(job.source());
  const auto server = reach(config.endpoints);
  ServerTables tables(*server);
  Deadline deadline;
  deadline.note_contact();
  CopySession session(*server, deadline.token(), patience_for_answers);
  const auto fetch = [&](const TableName& name, size_t rows, std::shared_ptr<const ResultPlan>& plan, Buffer& raw) {
    const auto definition = definition_of(tables, name);
    uint32_t count = 0;
    if (!definition) return count;
    plan = std::make_shared<const ResultPlan>(make_table(name, *definition), server->charsets());
    session.select(fmt::format("SELECT {} FROM {} LIMIT {}", plan->select_list(), quoted(name), rows));
    while (raw.size() < most_sampled_bytes && session.fetch(raw)) ++count;
    return count;
  };
  return deadline.within("MySQL at " + server->endpoint().address(),
                         [&] { return sample_tables(tables.list(config.selection).tables, request, fetch); });
}

}  // namespace millrace
