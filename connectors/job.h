#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/job_file.h"
#include "connectors/plugin.h"
#include "model/report.h"
#include "model/sink.h"
#include "model/source.h"
#include "state/mark_store.h"
#include "transforms/transformer.h"

namespace millrace {

class Batcher;

/// Every source, transform and sink that a job file may name.
const JobGrammar& job_grammar();
/// Null if no sink has that name.
const SinkPlugin* find_sink_plugin(std::string_view name);

/// A job's source and sinks, made from its file. Making one does no I/O.
class Job {
 public:
  /// One sink, and everything that is done for it alone.
  struct Lane {
    std::string name;
    std::unique_ptr<Sink> sink;
    /// `schema-changes.behavior`
    std::string schema_changes;
    /// A change that cannot be delivered is set aside, and does not stop the job.
    bool dead_letters = false;
    /// As in SinkPlugin.
    bool at_least_once = false;
    /// As in FormatSettings.
    size_t inflation = 1;
    const SinkPlugin* plugin = nullptr;
    std::shared_ptr<const LaneRules> rules;
    /// What lies between the source and this sink. A Transformer runs it.
    TransformRules transforms;
    /// Attempts to open the source that have failed in a row. Only the lane's reader uses it.
    mutable uint64_t failed_opens = 0;
    /// The last change that the sink refused after it had waited in a group. Only the lane's sink stage uses it.
    mutable uint64_t refused_late = 0;
    /// As in SinkRequest. Only the lane's sink stage uses it.
    mutable uint64_t held_fence = 0;

    /// The sink's mapper, behind the lane's own rules.
    [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const;
    /// What an attempt that has met `failure` ends with. A part of a spread job leaves its troubles to the whole.
    [[nodiscard]] Failure ending_for(const Failure& failure) const;
    /// Null if the lane needs none.
    [[nodiscard]] std::unique_ptr<Batcher> make_batcher(const Mark& start, size_t memory) const;
  };

  /// Throws a usage Failure for options that do not fit together.
  explicit Job(JobFile file);

  [[nodiscard]] const JobFile& file() const { return file_; }
  [[nodiscard]] const Source& source() const { return *source_; }
  [[nodiscard]] const std::vector<Lane>& lanes() const { return lanes_; }
  /// Each lane's share of `env.engine.memory`.
  [[nodiscard]] size_t lane_memory() const { return file_.engine.memory / lanes_.size(); }
  [[nodiscard]] SinkRequest sink_request(const Lane& lane, const Marks& stored) const;
  [[nodiscard]] const LaneRules& rules() const { return *rules_; }
  /// Whether a stored lane is under this job's `LaneRules::state_name`, even if its sink has left the job.
  [[nodiscard]] bool owns(const std::string& lane) const;
  /// Opens the source for one lane. Past `LaneRules::connect_retries`, a failure is no longer transient.
  [[nodiscard]] std::unique_ptr<SourceReader> open_source(const SourceRequest& request) const;

 private:
  JobFile file_;
  std::unique_ptr<Source> source_;
  std::shared_ptr<const LaneRules> rules_;
  std::vector<Lane> lanes_;
};

}  // namespace millrace
