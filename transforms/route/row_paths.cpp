#include "transforms/route/row_paths.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/formats/format.h"
#include "codecs/messages/values/values.h"
#include "codecs/text/json_text.h"
#include "model/padded_copy.h"
#include "transforms/images.h"
#include "transforms/table_patterns.h"

namespace millrace {
namespace {

/// Members of `$` that the change gives, and not its record.
bool is_given(std::string_view key) {
  return key == "data" || key == "database" || key == "table";
}

bool may_hold_document(const Column& column) {
  return column.untyped || column.type == ColumnType::json || column.type == ColumnType::set;
}

/// A record that is the row itself is seen once, and its own members come before the given ones.
bool reads_only_record(const JsonPath& path, const Table& table) {
  const std::string_view first = path.key_at(0);
  return !is_given(first) || (has_column(table, first) && (first != "data" || !has_column(table, path.key_at(1))));
}

}  // namespace

PathPlan::PathPlan(const JsonPath& planned, const Table& table, const StepContext& context) : path(&planned) {
  if (context.bare_records && reads_only_record(planned, table)) {
    reads_record = true;
    return;
  }
  reads_record = !is_given(planned.key_at(0));
  const JsonPath::Reach row = planned.into_member(planned.root(), "data");
  whole_row = planned.matches(row);
  // The name of a column is the same in any case.
  const auto named = planned.key_at(0) == "data" ? find_column(table, planned.key_at(1)) : std::nullopt;
  for (uint32_t column = 0; column < table.columns.size(); ++column) {
    const auto reach = planned.into_member(row, column == named ? planned.key_at(1) : table.columns[column].name);
    if (planned.matches(reach) || (reach != 0 && may_hold_document(table.columns[column]))) {
      parts.push_back({column, reach});
    }
  }
  for (const auto& [key, name] : {std::pair("database", &table.name.database), std::pair("table", &table.name.table)}) {
    if (planned.matches(planned.into_member(planned.root(), key))) names.push_back(*name);
  }
}

std::optional<uint32_t> PathPlan::column() const {
  const bool direct = !reads_record && parts.size() == 1 && path->legs().size() == 2 && !path->key_at(1).empty();
  return direct ? std::optional(parts.front().column) : std::nullopt;
}

bool PathPlan::finds_nothing() const {
  return !reads_record && !whole_row && parts.empty() && names.empty();
}

RowPaths::RowPaths(const StepContext& context) : context_(context) {}
RowPaths::~RowPaths() = default;

void RowPaths::begin(const Change& change) {
  change_ = &change;
  scratch_.clear();
  if (change.message == message_ && message_ != nullptr && !message_->value.empty()) return;
  message_ = change.message;
  record_ = nullptr;
  ++record_number_;
}

bool RowPaths::holds(const Condition& condition, PathPlan& plan, const Cell* row) {
  if (const auto column = plan.column()) {
    const Cell& cell = row[*column];
    if (cell.kind == CellKind::text) return condition.accepts_text(cell.bytes());
    if (cell.kind == CellKind::signed_integer) return condition.accepts_integer(cell.integer);
  }
  const auto accepts = [&](const JsonValue& value) { return condition.accepts(value); };
  find_in_row(plan, row);
  if (find_in_record(plan)) plan.accepted_in_record = std::ranges::any_of(plan.in_record, accepts);
  if (found_.empty() && plan.in_record.empty()) return condition.wants_null();
  return plan.accepted_in_record || std::ranges::any_of(found_, accepts);
}

Cell RowPaths::value(PathPlan& plan, const Cell* row, Arena& arena) {
  const bool has_one_source = plan.parts.size() == 1 && !plan.whole_row && !plan.reads_record;
  if (has_one_source && row[plan.parts.front().column].kind == CellKind::absent) return {.kind = CellKind::absent};
  find_in_row(plan, row);
  find_in_record(plan);
  if (plan.path->legs().empty() && is_envelope()) found_ = {whole_document(plan, row)};
  found_.insert(found_.end(), plan.in_record.begin(), plan.in_record.end());
  if (found_.empty() || (found_.size() == 1 && found_.front().is_null())) return {.kind = CellKind::null};
  JsonValue result = found_.front();
  if (found_.size() > 1) {
    require_few_repeats(*plan.path);
    joined_.clear();
    for (const JsonValue& match : found_) {
      joined_.append(joined_.size() == 0 ? "[" : ",");
      append_json(match, joined_);
    }
    joined_.append("]");
    result = {.text = joined_.view(), .kind = JsonKind::array};
  }
  result.text = copy_into(arena, result.text);
  Cell cell{};
  read_untyped(result, cell, arena);
  return cell;
}

// Matches inside matches repeat the same text once for each level.
void RowPaths::require_few_repeats(const JsonPath& path) const {
  constexpr size_t most_repeats = 32;
  constexpr size_t always_allowed = size_t{1} << 20;
  size_t total = 0;
  size_t distinct = 0;
  std::string_view outer;
  for (const JsonValue& match : found_) {
    total += match.text.size();
    if (std::less_equal()(outer.begin(), match.text.begin()) && std::less()(match.text.begin(), outer.end())) continue;
    distinct += match.text.size();
    if (is_container(match)) outer = match.text;
  }
  if (total <= always_allowed + most_repeats * distinct) return;
  throw Failure(Fault::blocked,
                fmt::format("the matches of {} pass the limit of {} times the document", path.text(), most_repeats),
                "narrow the path, or set this change aside with `millrace skip`");
}

void RowPaths::require_logged(const PathPlan& plan, const Cell* row, uint32_t column) const {
  if (row[column].kind != CellKind::absent || is_missing_member(*change_, column)) return;
  throw unlogged_value(*change_->table, column, fmt::format("{} reads", plan.path->text()));
}

JsonValue RowPaths::whole_row(const PathPlan& plan, const Cell* row) {
  for (uint32_t column = 0; column < change_->table->columns.size(); ++column) require_logged(plan, row, column);
  Change image = *change_;
  image.before = nullptr;
  image.after = row;
  return {.text = speller_.bare_record(image, scratch_), .kind = JsonKind::object};
}

void RowPaths::find_in_row(const PathPlan& plan, const Cell* row) {
  found_.clear();
  if (plan.whole_row) found_.push_back(whole_row(plan, row));
  for (const auto [column, reach] : plan.parts) {
    require_logged(plan, row, column);
    if (row[column].kind == CellKind::absent) continue;
    const JsonValue value = speller_.value(*change_->table, row, column, scratch_);
    const bool opens = plan.path->goes_on(reach) && is_container(value);
    plan.path->find(opens ? document_.parse(value.text, scratch_, {}) : value, reach, found_);
  }
  for (const std::string& name : plan.names) {
    found_.push_back({.text = copy_into(scratch_, name), .kind = JsonKind::string});
  }
}

void RowPaths::read_record() {
  if (record_ != nullptr) return;
  std::string_view text = message_ == nullptr ? "" : message_->value;
  if (text.empty()) {
    if (!canal_) canal_ = make_encoder(Format::canal_json, Metadata::in_value);
    made_record_.clear();
    canal_->encode(*change_, 0, made_record_);
    text = made_record_.view();
  }
  record_texts_.clear();
  record_ = &record_document_.parse(text, record_texts_, {});
}

bool RowPaths::is_envelope() const {
  return record_->kind == JsonKind::object && !context_.bare_records;
}

bool RowPaths::find_in_record(PathPlan& plan) {
  if (!plan.reads_record || plan.record_number == record_number_) return false;
  read_record();
  const JsonPath& path = *plan.path;
  const bool is_hidden = message_ != nullptr && message_->value.empty();
  if (is_hidden && (context_.bare_records || (!path.key_at(0).empty() && !record_->has(path.key_at(0))))) {
    throw Failure(Fault::blocked, fmt::format("{} reads the record, which a Columns has hidden", path.text()),
                  "put the Route before the Columns, or read the row through $.data");
  }
  plan.record_number = record_number_;
  plan.in_record.clear();
  if (!is_envelope()) {
    path.find(*record_, path.root(), plan.in_record);
    return true;
  }
  for (const JsonValue& member : *record_) {
    if (!is_given(member.name)) path.find(member, path.into_member(path.root(), member.name), plan.in_record);
  }
  return true;
}

JsonValue RowPaths::whole_document(const PathPlan& plan, const Cell* row) {
  const auto append_name = [&](std::string_view name) { append_json_string(copy_into(scratch_, name), joined_); };
  joined_.clear();
  joined_.append(R"({"data":)");
  joined_.append(whole_row(plan, row).text);
  joined_.append(R"(,"database":)");
  append_name(change_->table->name.database);
  joined_.append(R"(,"table":)");
  append_name(change_->table->name.table);
  for (const JsonValue& member : *record_) {
    if (is_given(member.name)) continue;
    joined_.append(",");
    append_name(member.name);
    joined_.append(":");
    append_json(member, joined_);
  }
  joined_.append("}");
  return {.text = joined_.view(), .kind = JsonKind::object};
}

}  // namespace millrace
