#include "connectors/mysql/copy/edited_runs.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codecs/binlog/exact_text.h"

namespace millrace {
namespace {

class EditedRun final : public RunDecoder {
 public:
  EditedRun(const RunDecoder& original, std::vector<Fate> fates) : original_(&original), fates_(std::move(fates)) {}

  void decode(const Run& run, std::string_view bytes, ChangeList& out) const override {
    // The whole run comes first; its changes may then come one by one.
    if (!first_ordinal_) first_ordinal_ = run.first_ordinal;
    if (run.count == 1 && fates_.at(run.first_ordinal - *first_ordinal_) == Fate::drop) return;
    const size_t first = out.changes.size();
    original_->decode(run, bytes, out);
    size_t kept = first;
    for (size_t i = first; i < out.changes.size(); ++i) {
      Change change = out.changes[i];
      const Fate fate = fates_.at(change.ordinal - *first_ordinal_);
      if (fate == Fate::only_after) {
        change.before = nullptr;
        change.operation = Operation::insert;
      } else if (fate == Fate::only_before) {
        change.after = nullptr;
        change.operation = Operation::remove;
        // The source deleted nothing, so no ON DELETE action may follow.
        change.skips_foreign_keys = true;
      }
      if (fate != Fate::drop) out.changes[kept++] = change;
    }
    out.changes.resize(kept);
  }

  [[nodiscard]] std::vector<std::string> split(const Run& run, std::string_view bytes) const override {
    return original_->split(run, bytes);
  }
  [[nodiscard]] TableName table_name() const override { return original_->table_name(); }

 private:
  const RunDecoder* original_;
  std::vector<Fate> fates_;
  /// Known only after the edit. Only the stage that has the batch uses this decoder.
  mutable std::optional<uint64_t> first_ordinal_;
};

class OwnedRows final : public RunDecoder {
 public:
  OwnedRows(TablePtr table, std::vector<OwnedRow> rows) : table_(std::move(table)), rows_(std::move(rows)) {}

  void decode(const Run& run, std::string_view /*bytes*/, ChangeList& out) const override {
    for (size_t i = run.skip; i < rows_.size(); ++i) {
      out.changes.push_back({.table = table_.get(),
                             .after = rows_[i].cells(),
                             .commit_time = run.commit_time,
                             .ordinal = run.first_ordinal + i - run.skip,
                             .operation = Operation::read});
    }
  }

 private:
  TablePtr table_;
  std::vector<OwnedRow> rows_;
};

}  // namespace

void edit_run(Batch& batch, Run& run, std::vector<Fate> fates) {
  const auto all = [&](Fate fate) { return std::ranges::count(fates, fate) == std::ssize(fates); };
  if (all(Fate::keep)) return;
  if (all(Fate::drop)) {
    run.count = 0;
    return;
  }
  const auto edited = std::make_shared<const EditedRun>(*run.decoder, std::move(fates));
  run.decoder = edited.get();
  batch.decoders.push_back(edited);
}

OwnedRow::OwnedRow(const Cell* cells, size_t count) : cells_(cells, cells + count) {
  size_t total = 0;
  for (const Cell& cell : cells_) {
    if (!holds_bytes(cell.kind)) continue;
    total += is_converted(cell) ? converted_room(cell.bytes()) + stored_bytes(cell).size() : cell.size;
  }
  char* next = bytes_.reserve(total);
  for (Cell& cell : cells_) {
    if (!holds_bytes(cell.kind)) continue;
    const bool converted = is_converted(cell);
    const std::string_view original = converted ? stored_bytes(cell) : cell.bytes();
    const std::string_view owned(next, original.copy(next, original.size()));
    next += owned.size();
    if (converted) {
      set_converted_text(cell, cell.bytes(), owned, std::exchange(next, next + converted_room(cell.bytes())));
    } else {
      cell.data = owned.data();
    }
  }
}

void add_rows(Batch& batch, TablePtr table, std::vector<OwnedRow> rows) {
  if (rows.empty()) return;
  for (const OwnedRow& row : rows) batch.weight += 3 * row.size();
  const auto count = static_cast<uint32_t>(rows.size());
  const auto owned = std::make_shared<const OwnedRows>(std::move(table), std::move(rows));
  batch.runs.push_back({.decoder = owned.get(), .count = count, .operation = Operation::read});
  batch.decoders.push_back(owned);
}

}  // namespace millrace
