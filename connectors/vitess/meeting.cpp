#include "connectors/vitess/meeting.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/log.h"

namespace millrace::vitess {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view make_alike =
    "give all shards the same tables, and copy them again with `millrace resnapshot`";

std::string subject_of(const Alteration& alteration) {
  const SchemaChange& change = alteration.changes.front();
  return fmt::format("{} {}", change.operation == Operation::truncate ? "a TRUNCATE of" : "DDL on",
                     change.table->name.dotted());
}

}  // namespace

bool Meeting::arrive(Alteration alteration) {
  if (!statements_.empty() && !have_same_effect(statements_.begin()->second, alteration)) {
    const Alteration& first = statements_.begin()->second;
    throw Failure(Fault::blocked,
                  fmt::format("shards ran different statements: {} has {} where {} has {}", first.shard,
                              subject_of(first), alteration.shard, subject_of(alteration)),
                  std::string(make_alike));
  }
  const std::string shard = alteration.shard;
  statements_.emplace(shard, std::move(alteration));
  if (awaited().empty()) return true;
  note_arrival();
  return false;
}

bool Meeting::arrive(const std::string& shard, const Journal& journal) {
  for (const std::string& other : journal.participants) {
    if (now_->contains(other)) continue;
    throw Failure(Fault::blocked, fmt::format("shard {} was merged with {}, which the job does not read", shard, other),
                  "remove the option shard, and copy the tables again with `millrace resnapshot`");
  }
  resharded_.emplace(shard, journal);
  if (std::ranges::all_of(journal.participants, [&](const auto& each) { return resharded_.contains(each); }))
    return true;
  note_arrival();
  return false;
}

void Meeting::note_arrival() {
  if (statements_.size() + resharded_.size() == now_->size()) {
    throw Failure(Fault::blocked, "the keyspace was resharded while only some of its shards had run a statement",
                  std::string(make_alike));
  }
  if (!warn_at_) warn_at_ = std::chrono::steady_clock::now() + 10s;
  note_.emplace(statements_.empty() ? "some shards wait for the others to reach a reshard"
                                    : fmt::format("some shards wait before {} until it has run on {} too",
                                                  subject_of(statements_.begin()->second), fmt::join(awaited(), ", ")));
}

std::vector<std::string> Meeting::awaited() const {
  std::vector<std::string> shards;
  for (const auto& [shard, position] : *now_) {
    if (!statements_.contains(shard) && !schema_->has_outcome(shard, statements_.begin()->second))
      shards.push_back(shard);
  }
  return shards;
}

void Meeting::clear() {
  statements_.clear();
  resharded_.clear();
  warn_at_.reset();
  note_.reset();
}

void Meeting::warn_if_slow() {
  if (statements_.empty() || !warn_at_ || std::chrono::steady_clock::now() < *warn_at_) return;
  warn_at_ = std::chrono::steady_clock::now() + 1min;
  const Alteration& first = statements_.begin()->second;
  log_warning(
      fmt::format("shard {} waits before {} until it has run on {} too; if it never will, run `millrace resnapshot`",
                  first.shard, subject_of(first), fmt::join(awaited(), ", ")));
}

}  // namespace millrace::vitess
