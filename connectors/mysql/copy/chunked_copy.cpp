#include "connectors/mysql/copy/chunked_copy.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/binlog/logged_runs.h"
#include "model/crash_point.h"

namespace millrace {
namespace {

constexpr size_t pieces_in_a_chunk = 16;
constexpr std::chrono::milliseconds longest_wait{20};
constexpr int spoiled_before_locking = 3;
constexpr uint64_t most_locked_rows = 4096;

uint64_t within_split_size(uint64_t rows, const CopySettings& settings) {
  return std::max<uint64_t>(1, settings.split_rows == 0 ? rows : std::min(rows, settings.split_rows));
}

std::string_view bytes_of(const Run& run, const Batch& batch) {
  return batch.raw.view().substr(run.offset, run.size);
}

/// Two keys for each change, before and after; empty where it has no such image. Nothing if an image lacks a part.
std::optional<std::vector<KeyValue>> keys_of(const ChangeList& stored, const CopyKey& key) {
  std::vector<KeyValue> keys;
  for (const Change& change : stored.changes) {
    for (const Cell* image : {change.before, change.after}) {
      auto value = image == nullptr ? KeyValue() : key.of_row(image, change.before);
      if (!value) return std::nullopt;
      keys.push_back(std::move(*value));
    }
  }
  return keys;
}

/// Empty if a change is rejected; that is for the lane's decoders to report.
ChangeList decoded_or_none(const Run& run, const Batch& batch, ChangeList reused) {
  reused.clear();
  try {
    run.decoder->decode(run, bytes_of(run, batch), reused);
  } catch (const Failure& failure) {
    if (!failure.rejects_a_change()) throw;
    reused.clear();
  }
  return reused;
}

/// For each key, whether there is one and it has been copied.
std::vector<bool> behind(const std::vector<KeyValue>& keys, const KeyValue& frontier, const CopyKey& key,
                         const CopyKey::Ask& ask) {
  std::vector<bool> result(keys.size());
  if (frontier.empty()) return result;
  const auto repeats = [&](size_t i) { return i > 0 && keys[i] == keys[i - 1]; };
  std::vector<const KeyValue*> distinct;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i].empty() && !repeats(i)) distinct.push_back(&keys[i]);
  }
  const std::vector<bool> answers = key.at_most(distinct, frontier, ask);
  for (size_t i = 0, next = 0; i < keys.size(); ++i) {
    if (!keys[i].empty()) result[i] = repeats(i) ? static_cast<bool>(result[i - 1]) : answers[next++];
  }
  return result;
}

Fate fate_of(Operation operation, bool was_copied, bool is_copied) {
  if (!was_copied && !is_copied) return Fate::drop;
  if (operation != Operation::update || was_copied == is_copied) return Fate::keep;
  return is_copied ? Fate::only_after : Fate::only_before;
}

}  // namespace

ChunkedCopy::ChunkedCopy(const TablePtr& table, CopyKey key, const CopyMark& mark, CopyContext& context)
    : context_(&context),
      reads_(std::make_shared<const KeyedReads>(table, std::move(key), context.server->charsets())),
      cutter_(reads_, context),
      frontier_(mark.frontier),
      copied_rows_(mark.rows),
      next_low_(mark.frontier),
      chunk_rows_(within_split_size(std::min<size_t>(context.piece.weight >> 8, 2048), *context.settings)) {}

CopyMark ChunkedCopy::mark() const {
  return {.frontier = frontier_, .key = reads_->key().signature(), .rows = copied_rows_};
}

size_t ChunkedCopy::read_ahead(const BinlogPosition& position, size_t most) {
  if (locked_ || spoiled_ >= spoiled_before_locking) return most;
  if (!context_->settings->concurrent) most = std::min<size_t>(most, 1);
  try {
    while (!failure_ && chunks_.size() < most && start_chunk(position)) {
    }
  } catch (const MysqlFailure&) {
    defer_failure();
  }
  // A table that is waiting to learn where its next chunk ends leaves no room for later ones.
  return next_low_ ? std::max(most, chunks_.size()) : chunks_.size();
}

bool ChunkedCopy::start_chunk(const BinlogPosition& position) {
  if (!next_low_) return false;
  const bool cut = measured_ && !next_low_->empty();
  const std::optional<KeyValue> high = cut ? cutter_.end_after(*next_low_, chunk_rows_, copied_rows_) : KeyValue();
  if (!high) return false;
  submit({.low = *next_low_, .high = *high, .since = position, .most_rows = cut ? 2 * chunk_rows_ + 1 : chunk_rows_});
  return true;
}

void ChunkedCopy::submit(ChunkRequest request) {
  request.most_weight = 3 * pieces_in_a_chunk * context_->piece.weight;
  request.piece = context_->piece;
  const KeyValue high = request.high;
  locked_ = request.locks;
  auto read = [reads = reads_, request = std::move(request), buffers = context_->readers](CopySession& session) {
    return reads->read(session, request, *buffers);
  };
  chunks_.push_back({high, recent_.count(), context_->readers->submit(locked_, std::move(read))});
  next_low_ = high.empty() ? std::nullopt : std::optional(high);
}

CopyStep ChunkedCopy::step(Batch& batch, const BinlogPosition& /*position*/) {
  first_in_line_ = true;
  if (failure_) settle_failure();
  if (spoiled_ >= spoiled_before_locking && !locked_) {
    chunk_rows_ = std::min(chunk_rows_, most_locked_rows);
    // Unless a cascade falls into this read too, the next goes without locks.
    submit({.low = frontier_, .most_rows = chunk_rows_, .locks = true});
    --spoiled_;
  }
  if (!head_) return receive_head();
  crash_point("copy.before_piece");
  Head& head = *head_;
  if (!head.changes && !begin_delivery(head)) {
    // Smaller ranges are less likely to meet a change that cannot be folded in.
    chunk_rows_ = std::max<uint64_t>(1, chunk_rows_ / 2);
    discard_chunks();
    return CopyStep::again;
  }
  deliver_piece(head, head.changes.value(), batch);
  return CopyStep::filled;
}

CopyStep ChunkedCopy::receive_head() {
  if (chunks_.empty()) {
    cutter_.wait_for(longest_wait);
    return CopyStep::waited;
  }
  // While the end of a further chunk is being sought, its reader must not be kept waiting long.
  const bool seeking = next_low_ && chunks_.size() <= context_->settings->readers && context_->settings->concurrent;
  if (chunks_.front().rows.wait_for(seeking ? std::chrono::milliseconds(1) : longest_wait) !=
      std::future_status::ready) {
    return CopyStep::waited;
  }
  Chunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  recent_.forget_up_to(chunk.since);
  try {
    const ChunkRows& rows = head_.emplace(Head{std::move(chunk.high), chunk.rows.get()}).rows;
    context_->horizon =
        std::max(context_->horizon, rows.log_end.file.empty() ? context_->server->log_end() : rows.log_end);
  } catch (const MysqlFailure&) {
    defer_failure();
  }
  return CopyStep::again;
}

bool ChunkedCopy::begin_delivery(Head& head) {
  // Locked rows are right at one place only, past which another table's copy may have taken the stream.
  if (locked_ && context_->horizon > head.rows.log_end) return false;
  if (head.rows.cut_short) head.high = reads_->last_key_in(head.rows.pieces.back());
  RecentChanges& changes = head.changes.emplace(recent_.take_up_to(head.high, reads_->key(), ask()));
  return std::ranges::none_of(changes.states(), [](const auto& entry) { return entry.second.partial; });
}

void ChunkedCopy::deliver_piece(Head& head, RecentChanges& changes, Batch& batch) {
  std::deque<Piece>& pieces = head.rows.pieces;
  Piece piece;
  if (!pieces.empty()) {
    piece = std::move(pieces.front());
    pieces.pop_front();
  }
  frontier_ = pieces.empty() ? head.high : reads_->last_key_in(piece);
  RecentChanges due = changes.take_up_to(pieces.empty() ? KeyValue() : frontier_, reads_->key(), ask());

  std::vector<Fate> fates;
  if (!due.states().empty()) {
    for (const KeyValue& key : reads_->keys_in(piece))
      fates.push_back(due.states().contains(key) ? Fate::drop : Fate::keep);
  }
  copied_rows_ += piece.count - static_cast<uint64_t>(std::ranges::count(fates, Fate::drop));
  piece.move_into(batch, reads_->plan());
  context_->readers->give_buffer(std::move(piece.rows));
  if (!fates.empty()) edit_run(batch, batch.runs.back(), std::move(fates));

  std::vector<OwnedRow> present;
  for (auto& [key, state] : due.states()) {
    if (state.row) present.push_back(std::move(*state.row));
  }
  copied_rows_ += present.size();
  add_rows(batch, reads_->plan()->table(), std::move(present));
  if (pieces.empty()) end_delivery(head.rows);
}

void ChunkedCopy::end_delivery(const ChunkRows& rows) {
  crash_point("copy.after_chunk");
  finished_ = frontier_.empty();
  if (!locked_) spoiled_ = 0;
  if (rows.count > 0) {
    const uint64_t fitting = pieces_in_a_chunk * context_->piece.weight * rows.count / rows.weight;
    chunk_rows_ = within_split_size(std::min(fitting, measured_ ? 2 * chunk_rows_ : fitting), *context_->settings);
  }
  if (rows.cut_short) {
    if (std::exchange(measured_, true) && !locked_) cutter_.distrust_arithmetic();
    discard_chunks();
  }
  head_.reset();
}

bool ChunkedCopy::sift(Batch& batch, std::span<Run* const> runs) {
  ChangeList stored;
  for (const Run* run : runs) {
    const RowPlan& plan = dynamic_cast<const LoggedRows&>(*run->decoder).key_plan(context_->server->charsets());
    plan.decode(*run, bytes_of(*run, batch), stored);
  }
  const auto keys = keys_of(stored, reads_->key());
  if (!keys) return false;
  const std::vector<bool> copied = behind(*keys, frontier_, reads_->key(), ask());
  ChangeList decoded;
  size_t index = 0;
  for (Run* run : runs) {
    if (!locked_ && (head_ || !chunks_.empty())) {
      decoded = decoded_or_none(*run, batch, std::move(decoded));
      note_changes(decoded.changes, *keys, copied, 2 * index);
    }
    std::vector<Fate> fates(run->count - run->skip);
    for (Fate& fate : fates) {
      const Change& change = stored.changes.at(index);
      fate = fate_of(change.operation, copied[2 * index], copied[2 * index + 1]);
      if (fate == Fate::only_after && lacks_columns(change.after, change.table->columns.size())) return false;
      ++index;
    }
    edit_run(batch, *run, std::move(fates));
  }
  // Reading again is cheaper than remembering a huge transaction.
  const size_t most_recent_bytes = std::clamp(32 * context_->piece.weight, size_t{2} << 20, size_t{32} << 20);
  if (recent_.bytes() > most_recent_bytes) discard_chunks();
  return true;
}

void ChunkedCopy::note_cascade() {
  if (locked_) {
    spoiled_ = spoiled_before_locking;
  } else if (head_ || !chunks_.empty()) {
    if (first_in_line_) ++spoiled_;
    discard_chunks();
  }
}

std::vector<std::string> ChunkedCopy::cut_by() const {
  std::vector<std::string> names;
  for (const Column& column : reads_->key().columns()) names.push_back(column.name);
  return names;
}

void ChunkedCopy::note_changes(std::span<const Change> changes, const std::vector<KeyValue>& keys,
                               const std::vector<bool>& copied, size_t next) {
  // What could not be decoded cannot be folded in.
  if (changes.empty()) discard_chunks();
  for (const Change& change : changes) {
    const size_t columns = change.table->columns.size();
    if (change.before != nullptr && !copied[next]) recent_.note(keys[next], nullptr, columns);
    if (change.after != nullptr && !copied[next + 1]) recent_.note(keys[next + 1], change.after, columns);
    next += 2;
  }
}

void ChunkedCopy::defer_failure() {
  failure_ = std::current_exception();
  context_->horizon = context_->server->log_end();
}

void ChunkedCopy::settle_failure() {
  try {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  } catch (const MysqlFailure& failure) {
    if (!is_worth_reading_again(failure)) throw failure.at("copying " + reads_->plan()->table()->name.dotted());
  }
  if (locked_) {
    // A smaller range is less likely to have a row that a writer holds.
    chunk_rows_ = std::max<uint64_t>(1, chunk_rows_ / 2);
    spoiled_ = spoiled_before_locking - 1;
  }
  discard_chunks();
}

void ChunkedCopy::discard_chunks() {
  locked_ = false;
  head_.reset();
  chunks_.clear();
  cutter_.restart();
  recent_.forget_up_to(recent_.count());
  next_low_ = frontier_;
}

CopyKey::Ask ChunkedCopy::ask() const {
  return [this](const std::string& sql) { return context_->server->session().query(sql).at(0).at(0); };
}

}  // namespace millrace
