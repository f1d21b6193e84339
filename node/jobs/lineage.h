#pragma once

#include <string>

#include "node/jobs/job_record.h"
#include "node/store/records.h"
#include "state/mark_store.h"

namespace millrace {

class Definitions;
class Job;

/// What a job's state folder cannot tell of the marks that went before: that they are a deleted job's, or that the job
/// had other sinks when it ran on another node. Calls ask the records and the sinks, and throw Failure.
class Lineage {
 public:
  /// All must outlive it. `definitions` is null on a lone node, whose state folders know a job's earlier sinks.
  Lineage(Records& records, const Definitions* definitions, const JobRecord& record, const Job& job)
      : records_(&records), definitions_(definitions), record_(&record), job_(&job) {}

  /// The record that stays of a deleted job, until another of its name has a position of its own.
  static std::string deleted_name_key(const std::string& name) { return "deleted-names/" + name; }

  /// Puts the marks of the sinks that an edit has replaced into `folder`, as if the job had always run there.
  void recall_replaced_sinks(MarkStore& folder) const;
  /// Throws a precheck Failure if the job would go on from a deleted one's position, unless a person has said so.
  void require_own_position(const Marks& in_folder) const;
  /// A person has given some sinks the marks in `in_folder`.
  void note_choice(const Marks& in_folder) const;
  /// The job has passed its pre-check, and is about to open its sinks. False if its record is no longer the newest.
  [[nodiscard]] bool note_start() const;

 private:
  [[nodiscard]] bool follows_a_namesake() const;
  /// Says which sink has a position that the job has not given it; empty if none has.
  [[nodiscard]] std::string inherited_position(const Marks& in_folder) const;
  [[nodiscard]] std::string started_key() const { return record_->key_of("started"); }

  Records* records_;
  const Definitions* definitions_;
  const JobRecord* record_;
  const Job* job_;
};

}  // namespace millrace
