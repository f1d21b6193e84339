#include "operations/comparing.h"

#include <fmt/core.h>

#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/reverse/handover.h"
#include "connectors/mysql/verify/replayed_verification.h"
#include "connectors/mysql/verify/replication.h"
#include "model/text.h"
#include "operations/lane_choice.h"
#include "operations/relay.h"

namespace millrace {

std::vector<const Job::Lane*> mysql_lanes(const Job& job, const std::string& sink) {
  auto [lanes, names] =
      choose_lanes(job, sink, [](const Job::Lane& lane) { return target_config_of(*lane.sink) != nullptr; });
  if (names.empty()) {
    throw Failure(Fault::usage, fmt::format("the job {} has no Jdbc sink", job.file().name),
                  "give a job that writes to MySQL");
  }
  if (lanes.empty())
    throw Failure(Fault::usage, fmt::format("the job has no Jdbc sink '{}'", sink), "give --sink one of " + names);
  return lanes;
}

void require_comparable(const Job& job, const Job* origin, const ComparisonChoice& choice) {
  const std::vector<const Job::Lane*> lanes = mysql_lanes(job, choice.sink);
  const bool relayed =
      mysql_config_of(job.source()) == nullptr && dynamic_cast<const Replayable*>(&job.source()) == nullptr;
  if (relayed && origin == nullptr) {
    throw Failure(Fault::usage, "the job reads Kafka, which keeps changes and not tables to compare with",
                  "name the job that fills its topics from MySQL: --origin PRODUCER.conf, or on a node its name");
  }
  if (!relayed && origin != nullptr)
    throw Failure(Fault::usage, "the job reads its tables itself", "leave out --origin");
  if (relayed) relayed_replication(*origin, choice.origin_sink, job, *lanes.front(), {});
}

std::vector<SinkVerdicts> compare(const Job& job, const Marks& stored, const Job* origin,
                                  const ComparisonChoice& choice) {
  require_comparable(job, origin, choice);
  VerifyOptions options = choice.options;
  if (options.rows_per_second == 0) options.rows_per_second = job.file().rows_per_second;
  const auto* const replayable = dynamic_cast<const Replayable*>(&job.source());
  std::vector<SinkVerdicts> verdicts;
  for (const Job::Lane* lane : mysql_lanes(job, choice.sink)) {
    const Replication replication = origin != nullptr
                                        ? relayed_replication(*origin, choice.origin_sink, job, *lane, options.stop)
                                        : direct_replication(job, *lane, stored);
    if (options.repair && was_cut_over(replication)) {
      throw Failure(Fault::blocked,
                    fmt::format("the job {} was cut over, so a repair would undo what was written to the target since",
                                job.file().name),
                    "repair the old server with the reverse job; or, to give the cutover up, run this job again first");
    }
    const auto lane_index = static_cast<size_t>(lane - job.lanes().data());
    verdicts.push_back({lane->name, replayable != nullptr
                                        ? verify_by_replay(*replayable, lane_index, replication, options)
                                        : verify(replication, options)});
  }
  return verdicts;
}

std::string progress_text(const std::string& table, uint64_t rows, uint64_t estimated_rows) {
  return fmt::format("comparing {}: {}{}", table, counted(rows, "row"),
                     estimated_rows > rows ? fmt::format(" of about {}", estimated_rows) : "");
}

}  // namespace millrace
