#include "connectors/mysql/target/row_route.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/formats/format.h"
#include "codecs/messages/typed_cell.h"
#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

/// An image that lacks a column says that it is unchanged, or nothing at all.
bool may_differ(const Change& update, uint32_t place) {
  const Cell& after = update.after[place];
  return !is_absent(after) && (update.before == nullptr || !same_value(update.before[place], after));
}

}  // namespace

RowRoute::RowRoute(const Table& incoming, TargetTable target, const Destination& destination,
                   const std::vector<std::string>& named_key, bool row_aliases)
    : incoming_(&incoming), target_(std::move(target)), destination_(&destination) {
  const std::vector<ColumnDefinition>& columns = target_.definition->columns;
  for (uint32_t place = 0; place < target_.columns.size(); ++place) {
    const uint32_t column = target_.columns[place];
    if (column == TargetTable::no_column) {
      unknown_.push_back(place);
      continue;
    }
    const Column* from = &incoming.columns[place];
    if (from->untyped && target_.is_own) from = &trusted_.emplace_back(with_trusted_scale(*from));
    fields_.push_back({place, ValueWriter(*from, columns[column])});
    if (std::ranges::count(target_.updates_cascade, column) > 0) cascading_values_.push_back(place);
  }
  std::ranges::sort(fields_, {}, [](const Field& field) { return &field.writer.target(); });
  const auto is_stored = [](const ColumnDefinition& column) { return column.generated_from.empty(); };
  std::ranges::copy_if(fields_, std::back_inserter(written_),
                       [&](const Field& field) { return is_stored(field.writer.target()); });
  complete_ = std::ssize(written_) == std::ranges::count_if(columns, is_stored);
  has_generated_columns_ = !std::ranges::all_of(columns, is_stored);
  choose_key(named_key);
  note_unique_indexes();
  spell_statements(row_aliases);
}

const RowRoute::Field* RowRoute::field_named(std::string_view target_column) const {
  const auto found = std::ranges::find_if(
      fields_, [&](const Field& field) { return same_name(field.writer.target().name, target_column); });
  return found == fields_.end() ? nullptr : &*found;
}

void RowRoute::choose_key(const std::vector<std::string>& named_key) {
  std::vector<std::string> wanted = named_key;
  for (const uint32_t place : named_key.empty() ? incoming_->key : std::vector<uint32_t>()) {
    const auto field = std::ranges::find(fields_, place, &Field::place);
    wanted.push_back(field == fields_.end() ? incoming_->columns[place].name : field->writer.target().name);
  }
  // An index on only a part of the key would take different rows for one.
  for (const Index& index : target_.definition->indexes) {
    const auto is_wanted = [&](const IndexPart& part) { return contains_name(wanted, part.column); };
    const bool same = index.parts.size() == wanted.size() && std::ranges::all_of(index.parts, is_wanted);
    if ((wanted.empty() || same) && take_key(index)) return;
  }
  for (const std::string& name : wanted) {
    const Field* field = field_named(name);
    if (field == nullptr) {
      throw Failure(Fault::blocked,
                    fmt::format("the key of {} needs the column {}, which the rows or the target lack",
                                target_.name.dotted(), quote_name(name)),
                    "add the column, or correct primary_keys");
    }
    key_.push_back(*field);
  }
}

bool RowRoute::take_key(const Index& index) {
  const auto is_given = [&](const IndexPart& part) { return field_named(part.column) != nullptr; };
  if (!target_.definition->is_row_key(index) || !std::ranges::all_of(index.parts, is_given)) return false;
  for (const IndexPart& part : index.parts) {
    key_.push_back(*field_named(part.column));
    entangled_ = entangled_ || part.prefix > 0 || is_text(key_.back().writer.target().type);
  }
  index_ = index.name;
  return true;
}

void RowRoute::note_unique_indexes() {
  for (const Index& index : target_.definition->indexes) {
    if (index.kind > IndexKind::unique || index.name == index_) continue;
    entangled_ = true;
    for (const IndexPart& part : index.parts) {
      const ColumnDefinition* column = target_.definition->column(part.column);
      if (column == nullptr || !column->generated_from.empty()) {
        hidden_unique_value_ = true;
      } else if (const Field* field = field_named(part.column)) {
        unique_values_.push_back(field->place);
      }
    }
  }
}

bool RowRoute::has_key(const Cell* row) const {
  return row != nullptr && !key_.empty() &&
         std::ranges::none_of(key_, [&](const Field& field) { return is_absent(row[field.place]); });
}

bool RowRoute::has_every_value(const Cell* row) const {
  return row != nullptr &&
         std::ranges::none_of(written_, [&](const Field& field) { return is_absent(row[field.place]); });
}

bool RowRoute::has_same_key(const Cell* before, const Cell* after) const {
  return std::ranges::all_of(key_, [&](const Field& field) {
    return is_absent(after[field.place]) || same_value(before[field.place], after[field.place]);
  });
}

bool RowRoute::may_change_unique_value(const Change& update) const {
  return hidden_unique_value_ ||
         std::ranges::any_of(unique_values_, [&](uint32_t place) { return may_differ(update, place); });
}

bool RowRoute::cascades(const Change& change) const {
  if (change.skips_foreign_keys) return false;
  if (change.operation == Operation::remove) return target_.deletes_cascade;
  return change.operation == Operation::update &&
         std::ranges::any_of(cascading_values_, [&](uint32_t place) { return may_differ(change, place); });
}

void RowRoute::require_columns(const Cell* row) const {
  for (const uint32_t place : unknown_) {
    if (row == nullptr || is_absent(row[place])) continue;
    throw Failure(Fault::blocked, "the target has no column " + quote_name(incoming_->columns[place].name),
                  "add it to the target, or leave it out with a Columns transform");
  }
}

void RowRoute::require_identity() const {
  if (!key_.empty() || complete_) return;
  for (const ColumnDefinition& column : target_.definition->columns) {
    const bool is_time = column.type == ColumnType::datetime || column.type == ColumnType::timestamp;
    const bool filled_by_target =
        column.auto_increment || !column.generated_from.empty() || (is_time && !column.wording.default_value.empty());
    if (filled_by_target || field_named(column.name) != nullptr) continue;
    throw Failure(
        Fault::blocked,
        "the change does not say which row it means: it has neither a key nor the column " + quote_name(column.name),
        "have the producer send whole rows (binlog_row_image = FULL), or name a key in primary_keys");
  }
}

std::string RowRoute::describe(const Change& change) const {
  const Cell* row = has_key(change.before) ? change.before : change.after;
  if (!has_key(row)) return target_.name.dotted();
  std::vector<uint32_t> places(key_.size());
  std::ranges::transform(key_, places.begin(), &Field::place);
  Buffer key;
  make_encoder(Format::change_json, Metadata::in_value)->encode_columns(*incoming_, row, places, key);
  return fmt::format("{}, key {}", target_.name.dotted(), key.view());
}

}  // namespace millrace
