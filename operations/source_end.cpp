#include "operations/source_end.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "connectors/kafka/source/cluster.h"
#include "connectors/kafka/source/kafka_source.h"
#include "connectors/kafka/source/position.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/reverse/handover.h"
#include "connectors/mysql/verify/pending_changes.h"
#include "connectors/vitess/client/keyspace.h"
#include "connectors/vitess/options/vitess_options.h"

namespace millrace {
namespace {

using HasPassed = std::function<bool(const std::string& piece, const std::string& place)>;

bool reads_kafka(const Job& job) {
  return job.file().source.declaration == &kafka_source_plugin().declaration;
}

/// One piece, named after the servers that the lanes read, so that it is another once they have moved.
SourceEnd binlog_end(const Job& job, const MysqlSourceConfig& config, const Marks& stored) {
  std::set<std::string> unseen;
  for (const Job::Lane& lane : job.lanes()) {
    const std::string position = job.sink_request(lane, stored).stored.head.position;
    if (!position.empty()) unseen.insert(BinlogPosition::decode(position).server);
  }
  std::string servers;
  nlohmann::json ends;
  const auto note = [&](MysqlServer& server) {
    const BinlogOffset end = server.log_end();
    ends[server.identity()] = {end.file, end.offset};
    servers += ' ' + server.identity();
  };
  for (const MysqlEndpoint& endpoint : config.endpoints) {
    if (unseen.empty()) break;
    try {
      MysqlServer server(endpoint);
      if (unseen.erase(server.identity()) > 0) note(server);
    } catch (const Failure&) {
      // The lanes leave that one too.
      continue;
    }
  }
  if (servers.empty()) note(*reach_first(config.endpoints));
  return {{"binlog" + servers, ends.dump()}};
}

HasPassed binlog_test(const Mark& mark) {
  return [position = BinlogPosition::decode(mark.head.position)](const std::string&, const std::string& place) {
    const nlohmann::json end = nlohmann::json::parse(place).value(position.server, nlohmann::json());
    return !end.is_null() && position.place >= BinlogOffset{end.at(0), end.at(1)};
  };
}

SourceEnd partition_ends(const JobFile& file, const std::stop_token& stop) {
  const KafkaSourceConfig config = read_kafka_source(file.source.settings, file);
  SourceCluster cluster(config, stop);
  const Offsets partitions = partitions_of(cluster.find_topics());
  // Committed records may lie behind a transaction that is still open.
  const Offsets ends = cluster.written_ends(partitions);
  Offsets starts = cluster.starts(partitions);
  SourceEnd end;
  for (const auto& [partition, offset] : ends) {
    if (offset > starts[partition]) end[partition.text()] = std::to_string(offset);
  }
  return end;
}

HasPassed partition_test(const Mark& mark) {
  return [offsets = KafkaPosition::of(mark).offsets()](const std::string& piece, const std::string& place) {
    const auto next = offsets.find(TopicPartition::parse(piece).value_or(TopicPartition()));
    return next != offsets.end() && next->second >= parse_number<int64_t>(place).value_or(INT64_MAX);
  };
}

SourceEnd shard_ends(const JobFile& file, const std::stop_token& stop) {
  const vitess::Config config = vitess::read_options(file.source.settings, file);
  vitess::Keyspace keyspace(config, stop);
  const std::set<std::string> serving = keyspace.shards();
  const std::set<std::string> named(config.shards.begin(), config.shards.end());
  SourceEnd end;
  for (const std::string& shard : serving) {
    const auto feeds_it = [&](const std::string& chosen) { return vitess::share_keys(shard, chosen); };
    if (named.empty() || std::ranges::any_of(named, feeds_it))
      end[shard] = keyspace.newest_position(shard, vitess::TabletType::primary);
  }
  return end;
}

HasPassed shard_test(const Mark& mark) {
  return
      [vgtid = vitess::Bookmark::decode(mark.head.position).vgtid](const std::string& piece, const std::string& place) {
        const auto position = vgtid.find(piece);
        return position != vgtid.end() && vitess::includes(position->second, place);
      };
}

HasPassed test_for(const Job& job, const Mark& mark) {
  if (mysql_config_of(job.source()) != nullptr) return binlog_test(mark);
  return reads_kafka(job) ? partition_test(mark) : shard_test(mark);
}

}  // namespace

SourceEnd source_end(const Job& job, const Marks& stored, const std::stop_token& stop) {
  SourceEnd end;
  if (const MysqlSourceConfig* config = mysql_config_of(job.source())) {
    end = binlog_end(job, *config, stored);
  } else {
    end = reads_kafka(job) ? partition_ends(job.file(), stop) : shard_ends(job.file(), stop);
  }
  end.try_emplace("");
  return end;
}

SourceEnd left_after(const Job& job, const Mark& mark, SourceEnd end) {
  if (mark.head.position.empty() || !job.source().unfinished_copies(mark).empty()) return end;
  const HasPassed has_passed = test_for(job, mark);
  std::erase_if(end, [&](const auto& piece) { return piece.first.empty() || has_passed(piece.first, piece.second); });
  return end;
}

SourceEnd left_for_job(const Job& job, const Marks& stored, const SourceEnd& end) {
  SourceEnd left;
  for (const Job::Lane& lane : job.lanes()) left.merge(left_after(job, job.sink_request(lane, stored).stored, end));
  const auto lacks_indexes = [&](const Job::Lane& lane) {
    return target_config_of(*lane.sink) != nullptr && awaits_indexes(direct_replication(job, lane, {}));
  };
  // Topics do not tell when a copy is over.
  if (end.contains("") && !left.contains("") && !reads_kafka(job) && std::ranges::any_of(job.lanes(), lacks_indexes))
    left.try_emplace("");
  return left;
}

}  // namespace millrace
