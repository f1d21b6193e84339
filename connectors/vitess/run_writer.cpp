#include "connectors/vitess/run_writer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "codecs/ddl/statement_run.h"
#include "model/clock.h"
#include "model/text.h"

namespace millrace::vitess {

using ShardStatement = StatementRun<ShardRuns>;

void RunWriter::add_place(Batch& batch, const Unit& unit, uint64_t changes_before) {
  const std::string_view gtid = unit.transaction;
  const std::string_view stem = gtid.substr(0, gtid.rfind(':') + 1);
  if (names_->gtid_stem != stem) {
    names_ = std::make_shared<const LogNames>(
        LogNames{.file = std::string(stem.substr(0, stem.size() - 1)), .gtid_stem = std::string(stem)});
  }
  if (batch.transactions.empty() || batch.transactions.back().names != names_.get()) batch.decoders.push_back(names_);
  const uint64_t number = parse_number<uint64_t>(gtid.substr(stem.size())).value_or(0);
  batch.transactions.push_back({next_ordinal_, changes_before, names_.get(), number});
  batch.places.add(next_ordinal_, unit.shard, names_->file, number);
}

bool RunWriter::add_transaction(Batch& batch, const Unit& unit, HeldTransaction& rows, uint64_t& delivered) {
  add_place(batch, unit, delivered);
  for (const auto& decoder : rows.decoders()) {
    if (batch.decoders.empty() || batch.decoders.back() != decoder) batch.decoders.push_back(decoder);
  }
  while (rows.more()) {
    if (batch.weight >= batch_bytes_ && rows.weight() > batch_bytes_) return false;
    const size_t offset = batch.raw.size();
    const HeldRun run = rows.take(batch.raw);
    const auto skip = static_cast<uint32_t>(std::min<uint64_t>(run.count, delivered - taken_));
    taken_ += run.count;
    if (skip == run.count) {
      batch.raw.truncate(offset);
      continue;
    }
    batch.runs.push_back({run.decoder, offset, run.size, run.count, skip, run.operation, unit.time * microseconds,
                          next_ordinal_, run.skips_foreign_keys});
    batch.weight += run.weight;
    next_ordinal_ += run.count - skip;
    delivered = taken_;
  }
  batch.transactions.back().ends_here = true;
  delivered = taken_ = 0;
  return true;
}

void RunWriter::add_statement(Batch& batch, const Unit& unit, SchemaChange change) {
  if (batch.runs.empty()) {
    add_place(batch, unit, 0);
    batch.transactions.back().ends_here = true;
  }
  const Run run{.offset = batch.raw.size(),
                .size = static_cast<uint32_t>(change.sql.size()),
                .count = 1,
                .operation = change.operation,
                .commit_time = unit.time * microseconds,
                .first_ordinal = next_ordinal_++};
  batch.raw.append(change.sql);
  batch.weight += ShardStatement::weight_of(change.sql);
  const auto decoder = std::make_shared<const ShardStatement>(std::move(change), unit.shard);
  batch.runs.emplace_back(run).decoder = decoder.get();
  batch.decoders.push_back(decoder);
}

void RunWriter::number_copied(Batch& batch, size_t first_run) {
  const int64_t now = microseconds_now();
  for (Run& run : std::span(batch.runs).subspan(first_run)) {
    add_place(batch, {}, 0);
    run.commit_time = now;
    run.first_ordinal = std::exchange(next_ordinal_, next_ordinal_ + run.count);
  }
}

}  // namespace millrace::vitess
