#include "node/jobs/job_book.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "connectors/job.h"
#include "model/random_id.h"
#include "node/jobs/job_changes.h"
#include "node/jobs/lineage.h"
#include "node/jobs/stored_job.h"

namespace millrace {
namespace {

constexpr uint64_t kept_versions = 100;

std::string history_key(const JobRecord& job, uint64_t version) {
  return job.key_of(fmt::format("history/{:010}", version));
}

HttpRefusal no_such_job(const std::string& name) {
  return {404, fmt::format("there is no job '{}'", name), "`millrace job list` shows the names"};
}

void require_not_terminated(const JobRecord& job) {
  if (job.wish != JobWish::terminate) return;
  throw HttpRefusal(409, fmt::format("the job '{}' was terminated, which is final", job.name()),
                    "delete it, or give a new job another name");
}

void require_version(uint64_t expected, const std::string& name, uint64_t version) {
  if (expected == version) return;
  if (expected == 0) throw HttpRefusal(409, fmt::format("there is a job '{}' already", name), "choose another name");
  throw HttpRefusal(409, fmt::format("the job '{}' has changed since its version {}", name, expected),
                    "read it again, and repeat the change");
}

bool writes_locally(const Json& document) {
  const Json sinks = document.value("sinks", Json::array());
  return sinks.empty() || std::ranges::any_of(sinks, [](const Json& sink) {
           return find_sink_plugin(sink.at("plugin").get<std::string>())->is_local;
         });
}

}  // namespace

JobRecord JobBook::get(const std::string& name) const {
  if (std::optional<JobRecord> known = cluster_->job(name)) return *known;
  // Another node may have created it a moment ago.
  if (std::optional<JobRecord> stored = find(name)) return *stored;
  throw no_such_job(name);
}

std::optional<JobRecord> JobBook::find(const std::string& name) const {
  return read_job_record(cluster_->records(), name);
}

JobDefinition JobBook::draft(const Json& submission) const {
  return definitions_->accept(submission, [&](const std::string& name) {
    const std::optional<JobRecord> job = cluster_->job(name);
    return job ? std::optional(job->definition) : std::nullopt;
  });
}

JobBook::Applied JobBook::apply(const Json& submission, const Terms& terms) {
  for (;;) {
    const JobDefinition definition = draft(submission);
    const std::optional<JobRecord> old = find(definition.name);
    if (terms.if_version) require_version(*terms.if_version, definition.name, old ? old->version : 0);
    if (std::optional<Applied> applied = define(old, definition, terms.paused)) return *applied;
  }
}

JobRecord JobBook::edit(const std::string& name, const std::function<void(Json& document)>& change) {
  for (;;) {
    const std::optional<JobRecord> old = find(name);
    if (!old) throw no_such_job(name);
    Json document = definitions_->document(old->definition);
    change(document);
    const JobDefinition definition =
        definitions_->accept({{"document", document}}, [&](const std::string&) { return old->definition; });
    if (const std::optional<Applied> applied = define(old, definition, false)) return applied->record;
  }
}

std::optional<JobBook::Applied> JobBook::define(const std::optional<JobRecord>& old, const JobDefinition& definition,
                                                bool paused) {
  JobRecord job = old.value_or(JobRecord{.id = random_id(8), .version = 0, .created_at = milliseconds_now()});
  require_not_terminated(job);
  if (job.definition == definition) return Applied{paused ? ask(job.name(), JobWish::pause) : job, Outcome::unchanged};

  const Json document = definitions_->document(definition);
  Json entry = changes_between_documents(old ? definitions_->document(old->definition) : Json(), document);
  if (old && !definitions_->same_but_for_limits(old->definition, definition)) {
    ++job.starts;
    if (job.wish == JobWish::finished) job.wish = JobWish::run;
  }
  if (paused) job.wish = JobWish::pause;
  if (!writes_locally(document)) {
    job.home.clear();
  } else if (job.home.empty()) {
    job.home = node_->id;
  }
  job.definition = definition;
  entry["version"] = ++job.version;
  entry["changed_at"] = milliseconds_now();
  if (!store(job, entry)) return std::nullopt;
  return Applied{job, old ? Outcome::updated : Outcome::created};
}

JobRecord JobBook::ask(const std::string& name, JobWish wish) {
  for (;;) {
    std::optional<JobRecord> job = find(name);
    if (!job) throw no_such_job(name);
    if (wish != JobWish::terminate) require_not_terminated(*job);
    if (wish == JobWish::run) {
      ++job->starts;
    } else if (job->wish == wish) {
      return *job;
    }
    job->wish = wish;
    if (store(*job, nullptr)) return *job;
  }
}

void JobBook::finish(const JobRecord& run) {
  for (;;) {
    std::optional<JobRecord> job = find(run.name());
    if (!job || job->id != run.id || job->starts != run.starts || job->wish != JobWish::run) return;
    job->wish = JobWish::finished;
    if (store(*job, nullptr)) return;
  }
}

JobRecord JobBook::remove(const std::string& name) {
  for (;;) {
    const std::optional<JobRecord> job = find(name);
    if (!job) throw no_such_job(name);
    RecordChanges changes{{{job->key(), job->revision}}, {{job->key(), std::nullopt}}, {job->key_of("")}};
    changes.writes.push_back({Lineage::deleted_name_key(name), encode_record({})});
    if (!node_->clustered) changes.writes.push_back({std::string(deleted_prefix) + job->id, encode_record({})});
    if (!cluster_->records().commit(changes)) continue;
    cluster_->job_changed(name);
    return *job;
  }
}

Json JobBook::history(const JobRecord& job) const {
  const std::vector<StoredRecord> stored = cluster_->records().list(job.key_of("history/"));
  Json entries = Json::array();
  for (const StoredRecord& entry : std::views::reverse(stored)) entries.push_back(decode_record(entry));
  return entries;
}

bool JobBook::store(JobRecord& job, const Json& history_entry) {
  job.updated_at = milliseconds_now();
  RecordChanges changes{.expected = {{job.key(), job.revision}}, .writes = {{job.key(), job.encode()}}};
  if (changes.writes.front().value->size() > Records::most_value_bytes) {
    throw Failure(Fault::usage, fmt::format("the job takes over {} bytes", Records::most_value_bytes),
                  "choose tables by pattern, or split the job");
  }
  if (!history_entry.is_null()) {
    changes.writes.push_back({history_key(job, job.version), encode_record(history_entry)});
    if (job.version > kept_versions) changes.writes.push_back({history_key(job, job.version - kept_versions), {}});
  }
  if (!cluster_->records().commit(changes)) return false;
  cluster_->job_changed(job.name());
  return true;
}

}  // namespace millrace
