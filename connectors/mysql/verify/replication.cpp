#include "connectors/mysql/verify/replication.h"

#include "connectors/lane_mapper.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/reverse/echo_filter.h"

namespace millrace {

std::unique_ptr<Mapper> Replication::make_mapper() const {
  return make_lane_mapper(std::make_unique<LeaveDecoded>(), {}, transforms, "evolve");
}

MysqlSourceConfig lane_source(const Job& job, const Job::Lane& lane) {
  MysqlSourceConfig config = *mysql_config_of(job.source());
  config.lane_targets = {config.lane_targets.at(static_cast<size_t>(&lane - job.lanes().data()))};
  return config;
}

Replication direct_replication(const Job& job, const Job::Lane& lane, const Marks& stored) {
  const TargetConfig* const target = target_config_of(*lane.sink);
  return {.source = mysql_config_of(job.source()) != nullptr ? lane_source(job, lane) : MysqlSourceConfig(),
          .target = target,
          .marks = {target->own_database, job.file().name, lane.name},
          .transforms = lane.transforms,
          .stored = job.sink_request(lane, stored).stored};
}

void name_mysql_targets(Source& source, const std::vector<Job::Lane>& lanes, bool routed) {
  MysqlSourceConfig* const config = mysql_config_of(source);
  if (config == nullptr) return;
  config->routed = routed;
  for (const Job::Lane& lane : lanes) {
    std::shared_ptr<const LaneTarget>& entry = config->lane_targets.emplace_back();
    const TargetConfig* const target = target_config_of(*lane.sink);
    if (target == nullptr) continue;
    const auto tables_for = [names = target->names, rules = lane.transforms](const TablePtr& table) {
      std::vector<TableName> tables;
      for (const Outlet& outlet : Transformer(rules).outlets_of(table)) tables.push_back(names.of(outlet.table->name));
      return tables;
    };
    entry = std::make_shared<const LaneTarget>(LaneTarget{*target, tables_for});
  }
}

}  // namespace millrace
