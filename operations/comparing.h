#pragma once

#include <string>
#include <vector>

#include "connectors/job.h"
#include "connectors/mysql/verify/verification.h"
#include "operations/verdicts.h"

namespace millrace {

struct ComparisonChoice {
  /// Without a rate, the job's own limit applies.
  VerifyOptions options;
  /// One lane's name, or empty for all that write to MySQL.
  std::string sink;
  /// The lane of the origin, if that has several which write to Kafka.
  std::string origin_sink;
};

/// Throws a usage Failure unless `compare` can work on these. Does no I/O.
void require_comparable(const Job& job, const Job* origin, const ComparisonChoice& choice);

/// Compares a job's MySQL targets with its source. `origin` fills the topics of a job that reads Kafka, or is null.
std::vector<SinkVerdicts> compare(const Job& job, const Marks& stored, const Job* origin,
                                  const ComparisonChoice& choice);

/// A few words for a person.
std::string progress_text(const std::string& table, uint64_t rows, uint64_t estimated_rows);

/// The lanes that write to MySQL, or the one named `sink`. Throws a usage Failure if there is none.
std::vector<const Job::Lane*> mysql_lanes(const Job& job, const std::string& sink);

}  // namespace millrace
