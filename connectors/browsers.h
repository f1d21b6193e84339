#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/server_block.h"
#include "connectors/source_sample.h"

namespace millrace {

struct TableDefinition;

/// ServerBlock's work for one kind of server. Making one reads the options, and does no I/O.
class Browser {
 public:
  virtual ~Browser() = default;
  virtual std::string test() = 0;
  /// In any order but for columns.
  virtual std::vector<ListedObject> list(const ObjectQuery& query) = 0;
};

std::unique_ptr<Browser> mysql_browser(const BlockDeclaration& declaration, const Settings& settings);
std::unique_ptr<Browser> vitess_browser(const Settings& settings);
std::unique_ptr<Browser> kafka_browser(const Settings& settings);

SourceSample sample_mysql(const Job& job, const SampleRequest& request);
SourceSample sample_vitess(const Job& job, const SampleRequest& request);
SourceSample sample_kafka(const Job& job);

std::vector<ListedObject> columns_of(const TableDefinition& table);
/// For a query that this kind of server cannot answer, or that names a missing table.
[[noreturn]] void reject_query(const ObjectQuery& query);

}  // namespace millrace
