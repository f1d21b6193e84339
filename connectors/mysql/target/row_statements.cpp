// The half of RowRoute that writes SQL.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codecs/text/sql_text.h"
#include "connectors/mysql/target/row_route.h"

namespace millrace {

void RowRoute::spell_statements(bool row_aliases) {
  const std::string& table = destination_->quoted_name;
  const auto fresh = [&](const Field& field) {
    return row_aliases ? "millrace_new." + field.writer.name() : "VALUES(" + field.writer.name() + ')';
  };
  std::vector<std::string> names;
  std::vector<std::string> same_key;
  for (const Field& field : key_) {
    names.push_back(field.writer.name());
    same_key.push_back(fmt::format("CAST({}.{} AS BINARY)=CAST({} AS BINARY)", table, names.back(), fresh(field)));
  }
  key_names_ =
      fmt::format("{1}{0}{2}", fmt::join(names, ","), names.size() > 1 ? "(" : "", names.size() > 1 ? ")" : "");

  names.clear();
  std::vector<std::string> assignments;
  bool guarded = !entangled_;
  for (const Field& field : written_) {
    names.push_back(field.writer.name());
    if (std::ranges::count(key_, field.place, &Field::place) == 0) {
      assignments.push_back(names.back() + '=' + fresh(field));
    } else if (!std::exchange(guarded, true)) {
      // NULL makes the statement fail.
      assignments.insert(assignments.begin(), fmt::format("{}=IF({},{}.{},NULL)", names.back(),
                                                          fmt::join(same_key, " AND "), table, names.back()));
    }
  }
  const auto is_generated = [](const Field& field) { return !field.writer.target().generated_from.empty(); };
  if (written_.empty() || (entangled_ && std::ranges::any_of(key_, is_generated))) index_.clear();
  if (assignments.empty() && !written_.empty()) assignments.push_back(names[0] + '=' + fresh(written_[0]));
  insert_opening_ = fmt::format("INSERT INTO {}({})VALUES", table, fmt::join(names, ","));
  upsert_ending_ =
      fmt::format("{} ON DUPLICATE KEY UPDATE {}", row_aliases ? " AS millrace_new" : "", fmt::join(assignments, ","));
}

void RowRoute::append_key(const Cell* row, SqlText& out) const {
  std::string_view separator = key_.size() > 1 ? "(" : "";
  for (const Field& field : key_) {
    out.append(std::exchange(separator, ","));
    field.writer.append(row[field.place], out);
  }
  if (key_.size() > 1) out.append(")");
}

void RowRoute::append_row(const Cell* row, SqlText& out) const {
  out.append("(");
  for (const Field& field : written_) {
    if (&field != written_.data()) out.append(",");
    if (is_absent(row[field.place])) {
      out.append(field.writer.target().auto_increment ? "NULL" : "DEFAULT");
    } else {
      field.writer.append(row[field.place], out);
    }
  }
  out.append(")");
}

void RowRoute::append_assignments(const Cell* row, SqlText& out, const auto& append_value) const {
  std::string_view separator = " SET ";
  for (const Field& field : written_) {
    const bool absent = is_absent(row[field.place]);
    // A time that is not assigned may be set by ON UPDATE, and a statement needs one assignment.
    const ColumnType type = field.writer.target().type;
    if (absent && type != ColumnType::datetime && type != ColumnType::timestamp && &field != written_.data()) continue;
    out.append(std::exchange(separator, ","));
    out.append(field.writer.name());
    out.append("=");
    if (absent) {
      out.append(field.writer.name());
    } else {
      append_value(field);
    }
  }
}

// CASE gives all its results one type, which changes text in mixed character sets and numbers of 64 bits.
bool RowRoute::can_patch(const Cell* row) const {
  return std::ranges::none_of(written_, [&](const Field& field) {
    const Cell& cell = row[field.place];
    const Column& column = field.writer.target();
    const bool has_64_bits = (column.type == ColumnType::bit && column.length == 64) ||
                             (column.type == ColumnType::set && column.labels.size() == 64);
    return !is_absent(cell) && (has_64_bits || (cell.kind == CellKind::text && cell.converted));
  });
}

void RowRoute::append_patches(std::span<const Patch> patches, SqlText& out) const {
  out.append(fmt::format("UPDATE {} FORCE INDEX({})", destination_->quoted_name, quote_name(index_)));
  append_assignments(patches.front().cells, out, [&](const Field& field) {
    const bool is_json = field.writer.target().type == ColumnType::json;
    out.append("CASE");
    for (const Patch& patch : patches) {
      for (const std::string_view part : {std::string_view(" WHEN "), {key_names_}, {"="}, patch.key}) out.append(part);
      out.append(is_json ? " THEN CAST(" : " THEN ");
      field.writer.append(patch.cells[field.place], out);
      if (is_json) out.append(" AS JSON)");
    }
    out.append(" END");
  });
  out.append(" WHERE " + key_names_);
  std::string_view separator = " IN(";
  for (const Patch& patch : patches) {
    out.append(std::exchange(separator, ","));
    out.append(patch.key);
  }
  out.append(")");
}

void RowRoute::append_update(const Cell* found_by, const Cell* row, SqlText& out) const {
  out.append("UPDATE ");
  out.append(destination_->quoted_name);
  append_assignments(row, out, [&](const Field& field) { field.writer.append(row[field.place], out); });
  append_where(found_by, out);
}

void RowRoute::append_delete(const Cell* found_by, SqlText& out) const {
  out.append("DELETE FROM ");
  out.append(destination_->quoted_name);
  append_where(found_by, out);
}

CascadingRow RowRoute::cascading_row(const Cell* found_by, const Cell* row) const {
  const auto text_of = [](const auto& append) {
    SqlText sql;
    append(sql);
    return std::string(sql.text.view());
  };
  CascadingRow found{text_of([&](SqlText& sql) { append_where(found_by, sql); })};
  for (const Field& field : fields_) {
    if (row == nullptr || is_absent(row[field.place])) continue;
    const Cell& cell = row[field.place];
    found.values.push_back({field.writer.target().name, text_of([&](SqlText& sql) { field.writer.append(cell, sql); }),
                            text_of([&](SqlText& sql) { field.writer.append_match(cell, sql); })});
  }
  return found;
}

std::string RowRoute::proof_of(const Change& change) const {
  const bool whole = change.operation == Operation::update || has_every_value(change.after);
  if (!whole || fields_.size() < target_.definition->columns.size()) return "";
  SqlText sql;
  sql.append("SELECT 1 FROM " + destination_->quoted_name + " WHERE TRUE");
  for (const Field& field : fields_) {
    const bool kept_key = is_absent(change.after[field.place]) && has_key(change.before) &&
                          std::ranges::count(key_, field.place, &Field::place) > 0;
    const Cell& cell = (kept_key ? change.before : change.after)[field.place];
    if (is_absent(cell)) continue;
    sql.append(" AND ");
    field.writer.append_match(cell, sql);
  }
  sql.append(" LIMIT 1");
  return std::string(sql.text.view());
}

void RowRoute::append_where(const Cell* row, SqlText& out) const {
  const bool keyed = has_key(row);
  if (!keyed && (!key_.empty() || written_.empty() || !has_every_value(row))) {
    throw Failure(Fault::blocked, "the change does not say which row it means",
                  "have the source give the key, or whole rows for a table without one; or correct primary_keys");
  }
  std::string_view separator = " WHERE ";
  for (const Field& field : keyed ? key_ : written_) {
    out.append(std::exchange(separator, " AND "));
    field.writer.append_match(row[field.place], out);
  }
  if (index_.empty()) out.append(" LIMIT 1");
}

}  // namespace millrace
