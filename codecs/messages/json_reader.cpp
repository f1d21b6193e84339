#include "codecs/messages/json_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "codecs/ddl/schema_change.h"
#include "codecs/messages/values/values.h"
#include "codecs/text/digits.h"
#include "codecs/text/json_text.h"
#include "codecs/text/time_text.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t longest_name = 1024;
constexpr size_t owners_searched = 16;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

void append_counted(std::string_view text, Buffer& out) {
  const auto size = static_cast<uint32_t>(text.size());
  char* const room = out.reserve(sizeof size + size);
  std::memcpy(room, &size, sizeof size);
  out.commit(write_text(room + sizeof size, text));
}

void for_each_key_name(const JsonValue* key, const auto& use) {
  if (key == nullptr) return;
  size_t count = 0;
  for (const JsonValue& part : *key) {
    const std::string_view name = key->kind == JsonKind::array ? part.string() : part.name;
    if (++count > most_key_columns || name.size() > longest_name) {
      refuse_record(fmt::format("the key is past the limit of {} columns, or of {} bytes a name", most_key_columns,
                                longest_name));
    }
    use(name);
  }
}

/// The wanted columns, with the types of `told` where it has any.
Declaration selected(const Declaration& wanted, const Declaration& told, const SpellingPtr& spelling) {
  Declaration chosen{.whole = told.columns.empty() ? wanted.whole : told.whole};
  for (const DeclaredColumn& one : wanted.columns) {
    if (const DeclaredColumn* found = told.find(one.column.name)) {
      chosen.columns.push_back(*found);
      continue;
    }
    // `timestamp` does not say in which unit Debezium counts.
    const bool unit_unknown = spelling->time_unit == TimeUnit::adaptive && one.column.type == ColumnType::datetime;
    chosen.columns.push_back(unit_unknown ? untyped_column(one.column.name, spelling) : one);
    Column& column = chosen.columns.back().column;
    // A `string` may stand for an ENUM, a document or a time.
    if (is_text(column.type)) column.spelling = spelling;
    chosen.whole = chosen.whole && told.columns.empty() && !unit_unknown;
  }
  return chosen;
}

}  // namespace

SpellingPtr SpellingSettings::over(Spelling usual) const {
  usual.bytes = bytes.value_or(usual.bytes);
  usual.bits = bits.value_or(usual.bits);
  usual.numbered_labels = numbered_labels.value_or(usual.numbered_labels);
  usual.quoted_json = quoted_json.value_or(usual.quoted_json);
  usual.packed_decimals = packed_decimals.value_or(usual.packed_decimals);
  usual.decimals_in_doubt = usual.packed_decimals && !packed_decimals;
  usual.scales_in_doubt = usual.scales_in_doubt && !same_scales;
  usual.packed_unsigned = packed_unsigned.value_or(usual.packed_unsigned);
  usual.wrapped_unsigned = usual.wrapped_unsigned && !usual.packed_unsigned;
  usual.timestamp_seconds = timestamp_seconds.value_or(usual.timestamp_seconds);
  usual.time_unit = time_unit.value_or(usual.time_unit);
  usual.zone = zone.value_or(usual.zone);
  return std::make_shared<const Spelling>(usual);
}

int64_t time_of(int64_t count, int64_t unit) {
  constexpr int64_t year_10000 = 253'402'300'800 * microseconds_per_second;
  return count > 0 && count < year_10000 / unit ? count * unit : 0;
}

void JsonReader::decode(const Message& message, const RecordFacts& facts, ChangeList& out) const {
  std::string_view text = message.value;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.empty() || text == "null") return;
  const size_t count = out.changes.size();
  try {
    ChangeMaker changes(*this, message, facts, out);
    read_text(text, facts, changes, out.arena);
  } catch (const Failure& failure) {
    out.changes.resize(count);
    throw failure.blaming(facts.first_ordinal);
  }
}

const JsonValue& JsonReader::parse(std::string_view text, Arena& arena) const {
  thread_local JsonDocument document;
  return document.parse(text, arena, reach_);
}

void JsonReader::read_text(std::string_view text, const RecordFacts& facts, ChangeMaker& changes, Arena& arena) const {
  read(parse(text, arena), facts, changes);
}

Declaration JsonReader::declare(const Heading& /*heading*/, const JsonValue& /*row*/) const {
  return {};
}

ChangeMaker::ChangeMaker(const JsonReader& reader, const Message& message, const RecordFacts& facts, ChangeList& out)
    : reader_(&reader),
      message_(&message),
      facts_(&facts),
      out_(&out),
      next_ordinal_(facts.first_ordinal),
      cells_left_((64 * most_columns) + message.value.size()) {
  thread_local std::vector<std::string_view> names;
  names_ = &names;
}

const JsonValue* ChangeMaker::key_object() {
  thread_local JsonDocument document;
  if (!trimmed(facts_->key).starts_with('{')) return nullptr;
  try {
    return &document.parse(facts_->key, out_->arena, {.depth = 2, .unread = "schema"});
  } catch (const Failure& failure) {
    throw failure.at("the record's key");
  }
}

ChangeMaker::Name ChangeMaker::name_of(const Heading& heading) const {
  if (heading.database.size() > longest_name || heading.table.size() > longest_name) {
    refuse_record(fmt::format("the name of the table is past the limit of {} bytes", longest_name));
  }
  Name name{heading.database, heading.table};
  const TableName& set = reader_->settings_.table;
  if (name.database.empty()) name.database = set.database;
  if (name.table.empty()) name.table = set.table;
  if (!name.table.empty()) return name;
  const size_t dot = message_->topic.rfind('.');
  name.table = message_->topic.substr(dot + 1);
  if (name.database.empty() && dot != std::string_view::npos) {
    const std::string_view rest = message_->topic.substr(0, dot);
    name.database = rest.substr(rest.rfind('.') + 1);
  }
  return name;
}

bool ChangeMaker::is_wanted(const Name& name) const {
  const TableName& only = reader_->settings_.only;
  return (only.database.empty() || only.database == name.database) && (only.table.empty() || only.table == name.table);
}

void ChangeMaker::add_statement(const Heading& heading, Operation operation, std::string_view sql) {
  // A `ddl` without a table is about a database, or about nothing that the producer knows.
  const Name name = operation == Operation::ddl && heading.table.empty() ? Name{heading.database} : name_of(heading);
  if (!is_wanted(name)) return;
  if (!reader_->may_be_statement(message_->value, *facts_)) {
    refuse_record("the record is a statement, but says so in escaped letters");
  }
  if (operation == Operation::ddl && sql.empty()) refuse_record("the record is a schema change without its statement");
  const auto table = std::make_shared<Table>();
  table->name = {std::string(name.database), std::string(name.table)};
  const auto statement = std::make_shared<const SchemaChange>(SchemaChange{operation, table, std::string(sql)});
  out_->owners.push_back(statement);
  Change& change = add(heading, operation, *table);
  change.statement = statement.get();
  if (operation == Operation::ddl) change.sql = sql;
}

void ChangeMaker::add_row(const Heading& heading, Operation operation, const RowImages& images) {
  if (!is_wanted(name_of(heading))) return;
  const JsonValue& row = images.after != nullptr ? *images.after : *images.before;
  const bool selects = !reader_->settings_.columns.columns.empty();
  const bool declared = selects || !heading.types.empty();
  if (shape_ == nullptr || !declared) {
    names_->clear();
    if (!declared) {
      for (const JsonValue& member : row) names_->push_back(member.name);
    }
    find_shape(heading, row);
  }
  Change change{.operation = operation};
  while (true) {
    if (!fill(images, change)) {
      // One image at a time, since both may have the same new name.
      const size_t known = names_->size();
      name_other_columns(images.after);
      if (names_->size() == known) name_other_columns(images.before);
    } else if (has_finer_times(change.before) || has_finer_times(change.after)) {
      sizes_unknown_ = true;
    } else {
      break;
    }
    find_shape(heading, row);
  }
  Change& added = add(heading, operation, *shape_->table);
  added.before = change.before;
  added.after = change.after;
}

Change& ChangeMaker::add(const Heading& heading, Operation operation, const Table& table) {
  return out_->changes.emplace_back(Change{.table = &table,
                                           .commit_time = heading.time != 0 ? heading.time : facts_->time,
                                           .ordinal = next_ordinal_++,
                                           .operation = operation,
                                           .message = message_});
}

void ChangeMaker::name_other_columns(const JsonValue* image) {
  if (image == nullptr) return;
  for (const JsonValue& member : *image) {
    if (!shape_->places.contains(std::string(member.name))) names_->push_back(member.name);
  }
}

void ChangeMaker::find_shape(const Heading& heading, const JsonValue& row) {
  thread_local Buffer description;
  const ShapeCache& cache = reader_->shapes_;
  const Name name = name_of(heading);
  description.clear();
  description.append(cache.prefix());
  const auto spelling = std::bit_cast<std::array<char, sizeof(void*)>>(heading.spelling);
  description.append({spelling.data(), spelling.size()});
  append_counted(name.database, description);
  append_counted(name.table, description);
  append_counted(heading.types, description);
  for_each_key_name(heading.key, [&](std::string_view part) { append_counted(part, description); });
  description.append(sizes_unknown_ ? "\xFF\xFF\xFF\xFF" : "\xFE\xFF\xFF\xFF");
  for (const std::string_view column : *names_) append_counted(column, description);

  const ShapePtr* shape = ShapeCache::find(description.view());
  if (shape == nullptr) shape = &cache.add(description.view(), [&] { return make_shape(heading, row); });
  shape_ = shape->get();
  auto& owners = out_->owners;
  const auto recent = owners.end() - static_cast<ptrdiff_t>(std::min(owners.size(), owners_searched));
  if (std::find(recent, owners.end(), *shape) != owners.end()) return;
  spend(std::min(shape_->weight / sizeof(Cell), 16 * most_columns));
  owners.push_back(*shape);
}

void ChangeMaker::spend(size_t cells) {
  if (cells > cells_left_) refuse_record("the record has too many rows with few or differing columns");
  cells_left_ -= cells;
}

ShapePtr ChangeMaker::make_shape(const Heading& heading, const JsonValue& row) const {
  const RowSettings& settings = reader_->settings_;
  Declaration declaration = heading.types.empty() ? Declaration() : reader_->declare(heading, row);
  if (!settings.columns.columns.empty()) declaration = selected(settings.columns, declaration, *heading.spelling);
  for (size_t i = 0; i < std::min(names_->size(), most_columns + 1); ++i) {
    declaration.columns.push_back(untyped_column((*names_)[i], *heading.spelling));
  }
  declaration.whole = declaration.whole && names_->empty() && !sizes_unknown_;
  for (DeclaredColumn& one : declaration.columns) {
    if (sizes_unknown_ && one.column.type >= ColumnType::time) one.column.scale = max_time_scale;
  }
  std::vector<std::string_view> key(settings.key.begin(), settings.key.end());
  if (key.empty()) for_each_key_name(heading.key, [&](std::string_view part) { key.push_back(part); });
  const Name name = name_of(heading);
  return std::make_shared<const Shape>(TableName{std::string(name.database), std::string(name.table)},
                                       std::move(declaration), key, *heading.spelling);
}

Cell* ChangeMaker::new_row() {
  const size_t count = shape_->table->columns.size();
  spend(count);
  Cell* const cells = out_->arena.allocate<Cell>(count + 1);
  std::fill_n(cells, count, Cell{});
  return cells;
}

bool ChangeMaker::fill(const RowImages& images, Change& change) {
  Cell* const after = images.after == nullptr ? nullptr : new_row();
  Cell* const before = images.before == nullptr && change.operation != Operation::update ? nullptr : new_row();
  change.after = after;
  change.before = before;
  if (after != nullptr && !bind(*images.after, after)) return false;
  if (after != nullptr && before != nullptr) {
    if (images.before_is_partial) std::copy_n(after, shape_->table->columns.size(), before);
    // A producer that sends no row before sends a change of the key as a delete and an insert.
    if (images.before == nullptr) {
      for (const uint32_t place : shape_->table->key) before[place] = after[place];
    }
  }
  if (images.before == nullptr) return true;
  if (!bind(*images.before, before)) return false;
  for (size_t i = 0; images.omits_nulls && after != nullptr && i < shape_->table->columns.size(); ++i) {
    if (after[i].kind == CellKind::absent && before[i].kind != CellKind::absent) after[i].kind = CellKind::null;
  }
  return true;
}

bool ChangeMaker::bind(const JsonValue& image, Cell* cells) {
  const std::vector<Column>& columns = shape_->table->columns;
  size_t next = 0;
  for (const JsonValue& value : image) {
    if (next == columns.size() || columns[next].name != value.name) {
      const auto found = shape_->places.find(absl::string_view(value.name.data(), value.name.size()));
      if (found == shape_->places.end()) {
        if (reader_->settings_.columns.columns.empty()) return false;
        continue;
      }
      next = found->second;
    }
    const size_t place = next++;
    try {
      if (value.is_null()) {
        cells[place].kind = CellKind::null;
      } else if (columns[place].untyped) {
        read_untyped(value, cells[place], out_->arena);
      } else {
        read_value(value, columns[place], *shape_->spellings[place], cells[place], out_->arena);
      }
    } catch (const Failure& failure) {
      throw failure.at(shape_->table->name.dotted() + ", column `" + columns[place].name + '`');
    }
  }
  return true;
}

bool ChangeMaker::has_finer_times(const Cell* row) const {
  return row != nullptr && std::ranges::any_of(shape_->coarse_times, [&](uint32_t place) {
           const Cell& cell = row[place];
           if (cell.kind == CellKind::absent || cell.kind == CellKind::null) return false;
           const int64_t fraction =
               cell.kind == CellKind::time ? cell.integer : static_cast<int64_t>(cell.civil.microsecond);
           return fraction % powers_of_ten[max_time_scale - shape_->table->columns[place].scale] != 0;
         });
}

}  // namespace millrace
