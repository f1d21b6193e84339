#include "connectors/mysql/target/row_fold.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/text/json_text.h"
#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

/// A longer list can exhaust the server's memory for ranges, and it then reads the whole table.
constexpr size_t most_keys = 900;
/// The server tries a CASE's branches one by one for each row.
constexpr size_t most_patches = 50;

bool moves_row(const RowRoute& route, const Change& update) {
  return route.may_change_unique_value(update) ||
         (route.has_key(update.before) && !route.has_same_key(update.before, update.after));
}

/// An upsert that gives only some columns could make up the others.
bool gives_whole_row(const RowRoute& route, const Change& update) {
  return route.has_every_value(update.after) && route.has_key(update.after) &&
         (route.complete() || (route.has_every_value(update.before) && !moves_row(route, update)));
}

size_t bytes_of(std::span<const Cell> cells) {
  size_t bytes = 0;
  for (const Cell& cell : cells) bytes += holds_bytes(cell.kind) ? cell.size : 0;
  return bytes;
}

bool share_statements(const RowRoute& left, const RowRoute& right) {
  return &left == &right || (left.insert_opening() == right.insert_opening() && left.index() == right.index() &&
                             left.key_names() == right.key_names());
}

}  // namespace

bool RowFold::takes(const RowRoute& route, const Change& change) {
  const bool keyed = !route.index().empty();
  switch (change.operation) {
    case Operation::remove: return keyed && route.has_key(change.before) && !route.cascades(change);
    case Operation::update:
      if (!keyed || route.cascades(change)) return false;
      return gives_whole_row(route, change) ||
             (route.has_key(change.before) && !moves_row(route, change) && route.can_patch(change.after));
    default: return !keyed || route.has_key(change.after);
  }
}

bool RowFold::add(const RowRoute& route, const Change& change) {
  if (route_ != nullptr && !share_statements(*route_, route)) return false;
  if (route.destination().contested && undoes_insert(route, change)) return false;
  route_ = &route;
  if (change.operation == Operation::remove) {
    remove(route, change.before);
  } else if (route.index().empty()) {
    rows_.push_back({.route = &route, .cells = change.after});
  } else if (change.operation != Operation::update) {
    put(route, change.after, true);
  } else if (!gives_whole_row(route, change)) {
    return patch(route, change);
  } else if (moves_row(route, change)) {
    remove(route, route.has_key(change.before) ? change.before : change.after);
    put(route, change.after, true);
  } else {
    put(route, change.after, false);
  }
  return true;
}

bool RowFold::undoes_insert(const RowRoute& route, const Change& change) {
  const bool removes =
      change.operation == Operation::remove || (change.operation == Operation::update && moves_row(route, change));
  if (!removes || !route.has_key(change.before)) return false;
  key_.clear();
  route.append_key(change.before, key_);
  const auto found = places_.find(key_.text.view());
  return found != places_.end() && !rows_[found->second].existed;
}

RowFold::Row& RowFold::row_for(const RowRoute& route, const Cell* cells, bool existed) {
  key_.clear();
  route.append_key(cells, key_);
  char* const room = arena_.allocate<char>(key_.text.size());
  const std::string_view key(room, write_text(room, key_.text.view()));
  const auto [found, is_new] = places_.try_emplace(key, rows_.size());
  if (is_new) return rows_.emplace_back(Row{.key = key, .route = &route, .existed = existed});
  arena_.shrink(room, 0);
  Row& row = rows_[found->second];
  const Destination& table = route.destination();
  if (existed != (row.cells != nullptr) && !(existed ? table.upserts : table.overwrites())) {
    throw Failure(Fault::blocked, "two changes of the row do not follow from each other");
  }
  return row;
}

void RowFold::remove(const RowRoute& route, const Cell* cells) {
  Row& row = row_for(route, cells, true);
  row.cells = nullptr;
  row.removed = true;
  has_removals_ = true;
}

void RowFold::put(const RowRoute& route, const Cell* cells, bool is_new) {
  Row& row = row_for(route, cells, !is_new);
  row.route = &route;
  row.cells = cells;
  row.partial = false;
  // One upsert does the work of a delete and an insert.
  if (route.complete() && !route.entangled()) row.removed = false;
}

bool RowFold::patch(const RowRoute& route, const Change& update) {
  const size_t known = rows_.size();
  Row& row = row_for(route, update.before, true);
  if (rows_.size() > known) {
    row.cells = update.after;
    row.partial = true;
    return true;
  }
  if (row.cells == nullptr || row.route != &route) return false;
  Cell* const merged = arena_.allocate<Cell>(route.width());
  for (size_t i = 0; i < route.width(); ++i) merged[i] = is_absent(update.after[i]) ? row.cells[i] : update.after[i];
  row.cells = merged;
  return true;
}

size_t RowFold::hold_back_behind(const RowFold& earlier) {
  if (rows_.empty() || earlier.rows_.empty()) return 0;
  const bool unlike = !share_statements(*route_, *earlier.route_);
  const bool may_collide = route_->entangled() && (has_removals_ || earlier.has_removals_);
  size_t late = 0;
  for (Row& row : rows_) {
    if (row.late || !(unlike || may_collide || earlier.places_.contains(row.key))) continue;
    row.late = true;
    ++late;
  }
  return late;
}

void RowFold::send(Part part, ApplySession& session, size_t most_rows, bool overwrite) const {
  if (rows_.empty()) return;
  const bool overwrites = route_->destination().overwrites();
  std::vector<const Row*> deletes;
  std::vector<const Row*> patches;
  std::vector<const Row*> updates;
  std::vector<const Row*> inserts;
  for (const Row& row : rows_) {
    if (part != Part::all && row.late != (part == Part::late)) continue;
    // Where an insert may overwrite, a row that came and went may have been there before.
    if (row.removed && (row.existed || overwrites)) deletes.push_back(&row);
    if (row.cells == nullptr) continue;
    auto& whole = row.existed && !row.removed ? updates : inserts;
    (row.partial ? patches : whole).push_back(&row);
  }
  send_deletes(deletes, session, std::min(most_rows, most_keys));
  send_patches(patches, session, std::min(most_rows, most_patches));
  send_writes(updates, session, most_rows, true);
  send_writes(inserts, session, most_rows, overwrite && overwrites && !route_->index().empty());
  if (deletes.size() + patches.size() + updates.size() + inserts.size() > 0) session.confirm(route_->target());
}

void RowFold::send_deletes(const std::vector<const Row*>& rows, ApplySession& session, size_t most_rows) const {
  const Destination& table = route_->destination();
  for (size_t done = 0; done < rows.size();) {
    SqlText& sql = session.start();
    // A scan would wait for the rows that the lane's other sessions hold. Only this form takes a hint.
    sql.append(fmt::format("DELETE {0} FROM {0} FORCE INDEX({1}) WHERE {2} IN(", table.quoted_name,
                           quote_name(route_->index()), route_->key_names()));
    size_t count = 0;
    for (; done < rows.size() && count < most_rows && sql.text.size() < session.full_statement(); ++count, ++done) {
      if (count > 0) sql.append(",");
      sql.append(rows[done]->key);
    }
    sql.append(")");
    session.finish({.finds = table.upserts ? 0 : count, .generated_columns = route_->has_generated_columns()});
  }
}

void RowFold::send_patches(std::vector<const Row*>& rows, ApplySession& session, size_t most_rows) const {
  const auto cells = [](const Row* row) { return std::span(row->cells, row->route->width()); };
  const auto by_columns = [&](const Row* left, const Row* right) {
    if (left->route != right->route) return std::less()(left->route, right->route);
    return std::ranges::lexicographical_compare(cells(left), cells(right), {}, is_absent, is_absent);
  };
  std::ranges::sort(rows, by_columns);
  std::vector<Patch> alike;
  size_t bytes = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    alike.push_back({rows[i]->key, rows[i]->cells});
    bytes += bytes_of(cells(rows[i]));
    const bool has_room = alike.size() < most_rows && bytes < session.full_statement();
    if (i + 1 < rows.size() && has_room && !by_columns(rows[i], rows[i + 1])) continue;
    rows[i]->route->append_patches(alike, session.start());
    session.finish({.finds = alike.size(), .generated_columns = route_->has_generated_columns()});
    alike.clear();
    bytes = 0;
  }
}

void RowFold::send_writes(const std::vector<const Row*>& rows, ApplySession& session, size_t most_rows,
                          bool upsert) const {
  for (size_t done = 0; done < rows.size();) {
    SqlText& sql = session.start();
    sql.append(route_->insert_opening());
    size_t count = 0;
    do {
      if (count > 0) sql.append(",");
      rows[done]->route->append_row(rows[done]->cells, sql);
    } while (++count, ++done < rows.size() && count < most_rows && sql.text.size() < session.full_statement());
    if (upsert) sql.append(route_->upsert_ending());
    session.finish({.finds = upsert && !route_->destination().upserts ? count : 0,
                    .upsert = upsert,
                    .generated_columns = route_->has_generated_columns()});
  }
}

void RowFold::clear() {
  route_ = nullptr;
  rows_.clear();
  places_.clear();
  arena_.clear();
  has_removals_ = false;
}

}  // namespace millrace
