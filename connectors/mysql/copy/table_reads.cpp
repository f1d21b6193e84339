#include "connectors/mysql/copy/table_reads.h"

#include <fmt/core.h>

#include <utility>

#include "connectors/mysql/copy/stored_text.h"
#include "connectors/mysql/schema/table_listing.h"

namespace millrace {
namespace {

ChangeList decoded(const ResultPlan& plan, std::string_view rows, uint32_t count) {
  ChangeList list;
  plan.decode({.decoder = &plan, .count = count, .operation = Operation::read}, rows, list);
  return list;
}

}  // namespace

bool Piece::fill(CopySession& session, const ResultPlan& plan, const PieceLimit& limit) {
  do {
    if (!session.fetch(rows)) return false;
    ++count;
  } while (count < limit.rows && plan.weight(rows.size(), count) < limit.weight);
  return true;
}

void Piece::move_into(Batch& batch, const std::shared_ptr<const ResultPlan>& plan) {
  if (count == 0) return;
  batch.weight += plan->weight(rows.size(), count);
  batch.runs.push_back({.decoder = plan.get(),
                        .size = static_cast<uint32_t>(rows.size()),
                        .count = count,
                        .operation = Operation::read});
  batch.decoders.push_back(plan);
  std::swap(batch.raw, rows);
  rows.clear();
  count = 0;
}

uint64_t estimate_rows(MysqlConnection& connection, const TableName& name) {
  return listed_figure(connection, name, "TABLE_ROWS");
}

KeyedReads::KeyedReads(const TablePtr& table, CopyKey key, CharsetCatalog& charsets)
    : key_(std::move(key)),
      from_(fmt::format("{} AS t FORCE INDEX ({})", quoted(table->name), quote_name(key_.index()))),
      plan_(std::make_shared<const ResultPlan>(table, charsets)) {
  StoredText stored(charsets);
  stored_plan_ = std::make_unique<const ResultPlan>(for_keys_only(*table), stored);
  const auto key_table = std::make_shared<Table>();
  key_table->name = table->name;
  key_table->columns = key_.columns();
  key_plan_ = std::make_unique<const ResultPlan>(for_keys_only(*key_table), stored);
}

ChunkRows KeyedReads::read(CopySession& session, const ChunkRequest& request, ShardReaders& buffers) const {
  if (request.locks) return read_locked(session, request, buffers);
  // A locking read waits for commits in flight by itself.
  const std::string locking = session.wait_until_visible(request.since) ? "" : " LOCK IN SHARE MODE";
  ChunkRows chunk = select_rows(session, request, locking + session.then_note_log_end(), buffers);
  // A session in the middle of a result cannot tell; then the caller must ask.
  if (!session.mid_result()) chunk.log_end = session.noted_log_end();
  return chunk;
}

ChunkRows KeyedReads::read_locked(CopySession& session, const ChunkRequest& request, ShardReaders& buffers) const {
  // Only this level locks the gaps between rows too.
  session.connection().query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  session.connection().query("START TRANSACTION");
  try {
    ChunkRows chunk = select_rows(session, request, session.share_lock_without_waiting(), buffers);
    for (Buffer surplus; session.mid_result(); surplus.clear()) session.fetch(surplus);
    chunk.log_end = session.log_end();
    session.connection().query("ROLLBACK");
    return chunk;
  } catch (const MysqlFailure& failure) {
    if (is_worth_reading_again(failure)) session.connection().query("ROLLBACK");
    throw;
  }
}

ChunkRows KeyedReads::select_rows(CopySession& session, const ChunkRequest& request, std::string_view ending,
                                  ShardReaders& buffers) const {
  session.select(fmt::format("SELECT {} FROM {} WHERE {} ORDER BY {} LIMIT {}{}", plan_->select_list(), from_,
                             key_.between(request.low, request.high), key_.order(), request.most_rows, ending));
  ChunkRows chunk;
  for (bool more = true; more && chunk.weight < request.most_weight;) {
    Piece piece{buffers.take_buffer()};
    more = piece.fill(session, *plan_, request.piece);
    chunk.count += piece.count;
    chunk.weight += plan_->weight(piece.rows.size(), piece.count);
    if (piece.count > 0) chunk.pieces.push_back(std::move(piece));
  }
  chunk.cut_short = session.mid_result() || chunk.count == request.most_rows;
  return chunk;
}

KeyValue KeyedReads::key_after(CopySession& session, const KeyValue& low, uint64_t count) const {
  return select_key(
      session, fmt::format("WHERE {} ORDER BY {} LIMIT 1 OFFSET {}", key_.between(low, {}), key_.order(), count - 1));
}

KeyValue KeyedReads::last_key(CopySession& session) const {
  return select_key(session, fmt::format("ORDER BY {} LIMIT 1", key_.order(true)));
}

KeyValue KeyedReads::select_key(CopySession& session, const std::string& conditions) const {
  session.select(fmt::format("SELECT {} FROM {} {}", key_plan_->select_list(), from_, conditions));
  Buffer row;
  while (session.fetch(row)) {
  }
  return row.size() == 0 ? KeyValue() : key_.of_parts(decoded(*key_plan_, row.view(), 1).changes.front().after);
}

std::vector<KeyValue> KeyedReads::keys_in(const Piece& piece) const {
  return keys_in(piece.rows.view(), piece.count);
}

KeyValue KeyedReads::last_key_in(const Piece& piece) const {
  return keys_in(plan_->last_row(piece.rows.view()), 1).front();
}

std::vector<KeyValue> KeyedReads::keys_in(std::string_view rows, uint32_t count) const {
  std::vector<KeyValue> keys;
  keys.reserve(count);
  const ChangeList list = decoded(*stored_plan_, rows, count);
  for (const Change& change : list.changes) keys.push_back(key_.of_row(change.after).value_or(KeyValue()));
  return keys;
}

}  // namespace millrace
