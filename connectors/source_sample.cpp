#include "connectors/source_sample.h"

#include <algorithm>

#include "codecs/result/result_plan.h"
#include "connectors/browsers.h"
#include "connectors/job.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/vitess/vitess_source.h"

namespace millrace {

SourceSample sample_source(const Job& job, const SampleRequest& request) {
  if (mysql_config_of(job.source()) != nullptr) return sample_mysql(job, request);
  const bool is_vitess = job.file().source.declaration == &vitess_cdc_plugin().declaration;
  return is_vitess ? sample_vitess(job, request) : sample_kafka(job);
}

SourceSample sample_tables(std::vector<TableName> tables, const SampleRequest& request, const RowFetcher& fetch) {
  constexpr size_t most_tables_tried = 50;
  std::erase_if(tables, [&](const TableName& name) { return !request.wants(name); });
  tables.resize(std::min(tables.size(), most_tables_tried));
  auto batch = std::make_shared<Batch>();
  size_t taken = 0;
  for (size_t i = 0; i < tables.size() && taken < request.records && batch->raw.size() < most_sampled_bytes; ++i) {
    const size_t tables_left = tables.size() - i;
    const size_t offset = batch->raw.size();
    std::shared_ptr<const ResultPlan> plan;
    const uint32_t count =
        fetch(tables[i], (request.records - taken + tables_left - 1) / tables_left, plan, batch->raw);
    if (count == 0) continue;
    batch->runs.push_back({.decoder = plan.get(),
                           .offset = offset,
                           .size = static_cast<uint32_t>(batch->raw.size() - offset),
                           .count = count,
                           .operation = Operation::read,
                           .first_ordinal = taken + 1});
    batch->decoders.push_back(std::move(plan));
    taken += count;
  }
  return batch;
}

}  // namespace millrace
