#include "codecs/messages/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "codecs/ddl/names.h"
#include "codecs/messages/json_document.h"
#include "codecs/text/time_text.h"

namespace millrace {
namespace {

constexpr size_t most_shelf_weight = size_t{32} << 20;
constexpr std::chrono::minutes sweep_period{1};

absl::string_view lookup_key(std::string_view text) {
  return {text.data(), text.size()};
}

bool is_coarse_time(const Column& column) {
  using enum ColumnType;
  return (column.type == time || column.type == datetime || column.type == timestamp) && column.scale < max_time_scale;
}

size_t weight_of(const Column& column) {
  size_t text = column.name.size();
  for (const std::string& label : column.labels) text += sizeof(std::string) + label.size();
  return 2 * (sizeof(ColumnDefinition) + (2 * text));
}

/// Empty unless every one is there.
std::vector<uint32_t> places_of(std::span<const std::string_view> names, const std::vector<ColumnDefinition>& columns) {
  std::vector<uint32_t> places;
  for (const std::string_view name : names) {
    const auto found =
        std::ranges::find_if(columns, [&](const ColumnDefinition& column) { return same_name(column.name, name); });
    if (found == columns.end()) return {};
    places.push_back(static_cast<uint32_t>(found - columns.begin()));
  }
  return places;
}

bool read_alike(const Shape& left, const Shape& right) {
  const Table& one = *left.table;
  const Table& other = *right.table;
  const bool defined = one.definition && other.definition;
  return one.name == other.name && one.columns == other.columns && one.key == other.key &&
         left.spellings == right.spellings &&
         (defined ? *one.definition == *other.definition : one.definition == other.definition);
}

}  // namespace

const DeclaredColumn* Declaration::find(std::string_view name) const {
  const auto found = std::ranges::find_if(columns, [&](const DeclaredColumn& one) { return one.column.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

DeclaredColumn untyped_column(std::string_view name, SpellingPtr spelling) {
  return {{{.name = std::string(name),
            .type = ColumnType::long_text,
            .length = UINT32_MAX,
            .charset = "utf8mb4",
            .untyped = true,
            .spelling = std::move(spelling)}}};
}

Shape::Shape(const TableName& name, Declaration declaration, std::span<const std::string_view> key,
             const SpellingPtr& usual)
    : weight(sizeof(Shape) + sizeof(Table) + sizeof(TableDefinition)) {
  if (declaration.columns.size() > most_columns) {
    refuse_record(fmt::format("the row is past the limit of {} columns", most_columns));
  }
  TableDefinition definition{.trusted = true};
  for (auto& [column, spelling] : declaration.columns) {
    const auto place = static_cast<uint32_t>(definition.columns.size());
    if (!places.emplace(column.name, place).second) refuse_record("the column `" + column.name + "` is there twice");
    if (is_coarse_time(column)) coarse_times.push_back(place);
    if (!spelling) spelling = usual;
    spellings.push_back(std::move(spelling));
    weight += weight_of(column);
    definition.columns.push_back(std::move(column));
  }
  const auto made = std::make_shared<Table>();
  made->key = places_of(key, definition.columns);
  Index primary{.name = "PRIMARY", .kind = IndexKind::primary};
  for (const uint32_t place : made->key) {
    definition.columns[place].nullable = false;
    primary.parts.push_back({.column = definition.columns[place].name});
  }
  if (!made->key.empty()) definition.indexes.push_back(std::move(primary));
  made->name = name;
  made->columns.assign(definition.columns.begin(), definition.columns.end());
  if (declaration.whole) made->definition = std::make_shared<const TableDefinition>(std::move(definition));
  table = made;
}

ShapeCache::ShapeCache() {
  static std::atomic<uint64_t> caches = 0;
  prefix_ = fmt::format("{}:", ++caches);
}

ShapeCache::Shelf& ShapeCache::own_shelf() {
  thread_local Shelf shelf;
  return shelf;
}

const ShapePtr* ShapeCache::Shelf::find(std::string_view description) {
  const auto found = shapes_.find(lookup_key(description));
  if (found == shapes_.end()) return nullptr;
  found->second.used = true;
  return &found->second.shape;
}

const ShapePtr& ShapeCache::Shelf::put(std::string_view description, ShapePtr shape) {
  make_room();
  weight_ += description.size() + shape->weight;
  return (shapes_[std::string(description)] = {std::move(shape)}).shape;
}

void ShapeCache::Shelf::make_room() {
  const auto now = std::chrono::steady_clock::now();
  if (weight_ > most_shelf_weight) {
    shapes_.clear();
  } else if (now < sweep_at_) {
    return;
  }
  sweep_at_ = now + sweep_period;
  absl::erase_if(shapes_, [](const auto& each) { return !each.second.used; });
  weight_ = 0;
  for (auto& [description, kept] : shapes_) {
    kept.used = false;
    weight_ += description.size() + kept.shape->weight;
  }
}

const ShapePtr* ShapeCache::find(std::string_view description) {
  return own_shelf().find(description);
}

const ShapePtr& ShapeCache::add(std::string_view description, const std::function<ShapePtr()>& make) const {
  const std::scoped_lock lock(mutex_);
  if (const ShapePtr* found = shared_.find(description)) return own_shelf().put(description, *found);
  ShapePtr shape = make();
  // A producer may describe one table in many ways, such as with its types in any order. Sinks should see one table.
  const std::string name = "table " + shape->table->name.dotted();
  if (const ShapePtr* last = shared_.find(name); last != nullptr && read_alike(**last, *shape)) {
    shape = *last;
  } else {
    shared_.put(name, shape);
  }
  return own_shelf().put(description, shared_.put(description, shape));
}

}  // namespace millrace
