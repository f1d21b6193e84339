#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "node/definitions/definition.h"
#include "node/store/records.h"

namespace millrace {

/// What has been asked of a job, or that it has come to its end.
enum class JobWish : uint8_t { run, pause, terminate, finished };

std::string_view name_of(JobWish wish);

/// A job in the service's records, under `jobs/NAME`.
struct JobRecord {
  static constexpr std::string_view prefix = "jobs/";

  /// Random. A later job of the same name has another.
  std::string id;
  JobDefinition definition;
  /// Counts its definitions, from 1.
  uint64_t version = 1;
  JobWish wish = JobWish::run;
  /// Rises with each request to run, so that a job which has failed is tried again.
  uint64_t starts = 1;
  /// The one node that can run it, since it has a file or Console sink. Empty for any.
  std::string home;
  int64_t created_at = 0;
  int64_t updated_at = 0;
  /// Of the stored record; not part of its value.
  int64_t revision = 0;

  [[nodiscard]] const std::string& name() const { return definition.name; }
  [[nodiscard]] std::string key() const { return std::string(prefix) + name(); }
  /// The key of anything else that is kept of the job, such as "alerts". It is erased with the job.
  [[nodiscard]] std::string key_of(std::string_view what) const { return "of/" + id + '/' + std::string(what); }

  [[nodiscard]] std::string encode() const;
  static JobRecord decode(const StoredRecord& stored);
};

}  // namespace millrace
