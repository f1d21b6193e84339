#include "connectors/mysql/verify/pairing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/shadow_tables.h"
#include "connectors/mysql/copy/stored_text.h"
#include "connectors/mysql/schema/server_tables.h"
#include "connectors/mysql/schema/table_listing.h"
#include "connectors/mysql/verify/checksums.h"
#include "connectors/mysql/verify/definition_notes.h"
#include "model/text.h"
#include "transforms/shard_names.h"

namespace millrace {
namespace {

using Definitions = std::map<TableName, TableDefinition>;

constexpr std::string_view chosen_by_event = "its rows depend on events, and not only on what the source holds now";

/// A source's table on its way to one of the target.
struct Feed {
  TablePtr table;
  Outlet outlet;

  [[nodiscard]] std::optional<uint32_t> place_of(std::string_view name) const {
    const std::vector<Column>& columns = outlet.table->columns;
    const auto found = std::ranges::find_if(columns, [&](const Column& each) { return same_name(each.name, name); });
    return found == columns.end() ? std::nullopt : std::optional(static_cast<uint32_t>(found - columns.begin()));
  }
  /// The source's column of which an incoming one is a plain copy; else null.
  [[nodiscard]] const Column* original_of(std::string_view name) const {
    const uint32_t from = outlet.sources[place_of(name).value()];
    return from == Outlet::computed ? nullptr : &table->columns[from];
  }
};

struct Size {
  uint64_t rows = 0;
  uint64_t row_bytes = 0;
};

bool is_native_json(const Column& column) {
  return column.type == ColumnType::json && !is_json_in_text(column);
}

bool is_string(const Column& column) {
  return is_stored_as_text(column) || is_bytes(column.type);
}

bool order_alike(const Column& left, const Column& right) {
  if (is_integer(left.type) && is_integer(right.type)) return true;
  return left.type == right.type && left.collation == right.collation && left.scale == right.scale &&
         left.labels == right.labels && (left.type != ColumnType::fixed_bytes || left.length == right.length);
}

/// Two servers that derive a column alike from equal rows need not be asked for it.
bool is_derived_alike(const Table& incoming, const ColumnDefinition& target) {
  const ColumnDefinition* source = incoming.definition ? incoming.definition->column(target.name) : nullptr;
  return source != nullptr && !target.generated_from.empty() && source->generated_from == target.generated_from;
}

std::map<TableName, Size> sizes_of(MysqlServer& server, const Definitions& tables) {
  std::set<std::string> databases;
  for (const auto& [name, table] : tables) databases.insert(name.database);
  std::map<TableName, Size> sizes;
  if (tables.empty()) return sizes;
  server.session().query(fresh_figures);
  for (const auto& row : server.session().query(listing_query("TABLE_ROWS, AVG_ROW_LENGTH", databases))) {
    sizes[{row[0], row[1]}] = {parse_number<uint64_t>(row[2]).value_or(0), parse_number<uint64_t>(row[3]).value_or(0)};
  }
  return sizes;
}

/// Makes one pair.
class Pairer {
 public:
  Pairer(MysqlServer& source, MysqlServer& target, const std::vector<Feed>& feeds, TablePair& pair)
      : source_(&source), target_(&target), feeds_(&feeds), pair_(&pair) {}

  void pair_with(const TableDefinition& definition) {
    const TablePtr whole = for_keys_only(*make_table(pair_->name(), definition));
    pair_->definition = whole->definition;
    pair_->transactional = definition.engine.empty();
    pair_->blank.notes = definition_notes(*feeds_->front().outlet.table, definition);
    const auto compared = std::make_shared<Table>();
    compared->name = pair_->name();
    choose_columns(*whole, *compared);
    if (compared->columns.empty() && pair_->blank.lacks.empty()) pair_->blank.obstacle = "it has no column to compare";
    if (std::ranges::any_of(*feeds_, [](const Feed& feed) { return feed.outlet.chosen_by_event; }))
      pair_->blank.obstacle = chosen_by_event;
    if (compared->columns.empty() || pair_->blank.obstacle == chosen_by_event) return;
    pair_->target = std::make_shared<const ResultPlan>(compared, target_->charsets());
    for (const Feed& feed : *feeds_) {
      if (!pair_->sources.empty() && pair_->sources.back()->table() == feed.table) continue;
      pair_->sources.push_back(std::make_shared<const ResultPlan>(feed.table, source_->charsets()));
      pair_->transactional = pair_->transactional && feed.table->definition->engine.empty();
    }
    if (feeds_->size() > 1) return;
    choose_cuts(feeds_->front(), whole);
    choose_texts(feeds_->front(), *compared);
  }

 private:
  void choose_columns(const Table& whole, Table& compared) {
    for (const Feed& feed : *feeds_) {
      for (const Column& column : feed.outlet.table->columns) {
        const std::string lack = "the column " + quote_name(column.name);
        if (whole.definition->column(column.name) == nullptr && std::ranges::count(pair_->blank.lacks, lack) == 0)
          pair_->blank.lacks.push_back(lack);
      }
    }
    std::map<uint32_t, uint32_t> key;
    for (uint32_t i = 0; i < whole.columns.size(); ++i) {
      const Column& column = whole.columns[i];
      const auto has_it = [&](const Feed& feed) { return feed.place_of(column.name).has_value(); };
      const auto derives_it = [&](const Feed& feed) {
        return is_derived_alike(*feed.outlet.table, whole.definition->columns[i]);
      };
      const bool in_key = std::ranges::count(whole.key, i) > 0;
      if (!std::ranges::all_of(*feeds_, has_it)) {
        if (std::ranges::any_of(*feeds_, has_it))
          pair_->blank.obstacle = "only some of the source's tables have the column " + quote_name(column.name);
        continue;
      }
      if (!in_key && std::ranges::all_of(*feeds_, derives_it)) continue;
      const auto from_event = [&](const Feed& feed) { return feed.outlet.from_event[*feed.place_of(column.name)]; };
      if (std::ranges::any_of(*feeds_, from_event)) {
        pair_->blank.notes.push_back(
            fmt::format("the column {} comes from the event, and is not compared", quote_name(column.name)));
        if (in_key) pair_->blank.obstacle = chosen_by_event;
        continue;
      }
      if (in_key) key[i] = static_cast<uint32_t>(compared.columns.size());
      compared.columns.push_back(column);
      pair_->columns.push_back(compare_with(column));
    }
    if (key.size() < whole.key.size()) return;
    for (const uint32_t part : whole.key) pair_->key.push_back(key[part]);
  }

  [[nodiscard]] ComparedColumn compare_with(const Column& target) const {
    ComparedColumn compared{target.name, {.stored_text = true, .same_labels = true, .trims_zeros = true}};
    Likeness& likeness = compared.likeness;
    for (const Feed& feed : *feeds_) {
      const uint32_t place = feed.place_of(target.name).value();
      // A value without a type is first given the target's.
      const Column& source = feed.outlet.table->columns[place].untyped ? target : feed.outlet.table->columns[place];
      compared.secret = compared.secret || feed.outlet.secret[place];
      likeness.stored_text = likeness.stored_text && feed.original_of(target.name) != nullptr &&
                             (source.charset == target.charset || is_bytes(target.type));
      likeness.same_labels = likeness.same_labels && source.type == target.type && source.labels == target.labels;
      likeness.trims_zeros = likeness.trims_zeros && !is_string(source) && !is_string(target);
      if (is_native_json(source) && &source != &target) likeness.json_style = source_->charsets().json_style();
      likeness.loose_json = likeness.loose_json || is_native_json(source) != is_native_json(target) ||
                            (&source == &target && is_native_json(target)) ||
                            (is_native_json(target) && likeness.json_style != target_->charsets().json_style());
    }
    return compared;
  }

  void choose_cuts(const Feed& feed, const TablePtr& whole) {
    std::optional<CopyKey> from = CopyKey::choose(*feed.table->definition, {});
    std::optional<CopyKey> to = CopyKey::choose(*whole->definition, {});
    if (!from || !to || pair_->key.empty()) return;
    const auto corresponds = [&](const IndexPart& source, const IndexPart& target) {
      const Column* original = feed.original_of(target.column);
      const ColumnDefinition& left = *feed.table->definition->column(source.column);
      const ColumnDefinition& right = *whole->definition->column(target.column);
      return original != nullptr && original->name == left.name && source.descending == target.descending &&
             order_alike(left, right) && (left.type_name == "uuid") == (right.type_name == "uuid");
    };
    if (!std::ranges::equal(feed.table->definition->key()->parts, whole->definition->key()->parts, corresponds)) return;
    pair_->cuts.emplace(TablePair::Cuts{{feed.table, std::move(*from), source_->charsets()},
                                        {whole, std::move(*to), target_->charsets()}});
  }

  void choose_texts(const Feed& feed, const Table& compared) {
    if (feed.outlet.filtered) return;
    std::vector<Column> originals;
    for (const Column& column : compared.columns) {
      const Column* original = feed.original_of(column.name);
      if (original == nullptr) return;
      originals.push_back(*original);
    }
    pair_->texts = row_texts(originals, compared.columns, source_->charsets());
  }

  MysqlServer* source_;
  MysqlServer* target_;
  const std::vector<Feed>* feeds_;
  TablePair* pair_;
};

void note_cascades(const TableName& name, const Definitions& tables, std::set<TableName>& visited, TablePair& pair) {
  const auto table = tables.find(name);
  if (table == tables.end() || !visited.insert(name).second) return;
  for (const ForeignKey& key : table->second.foreign_keys) {
    if (key.on_delete != ReferenceAction::none) pair.cascades_deletes_of.insert(key.parent);
    if (key.on_update != ReferenceAction::none) pair.cascades_updates_of.insert(key.parent);
    if (key.acts()) note_cascades(key.parent, tables, visited, pair);
  }
}

std::vector<TableName> sources_in(const std::vector<Feed>& feeds) {
  std::set<TableName> names;
  for (const Feed& feed : feeds) names.insert(feed.table->name);
  return {names.begin(), names.end()};
}

/// Other jobs may merge their shards into the table, and a shard that is gone may have left its rows there.
void leave_out_other_shards(const TransformRules& transforms, const std::vector<Feed>& feeds, TablePair& pair) {
  const std::string& column = feeds.front().outlet.source_column;
  const auto has_it = [&](const Feed& feed) { return feed.outlet.source_column == column; };
  if (pair.definition->column(column) == nullptr || !std::ranges::all_of(feeds, has_it)) return;
  std::vector<std::string> shards;
  for (const std::string& name : shard_names(transforms, pair.blank.sources)) shards.push_back(quote_text(name));
  // The column's own collation may take two names for one.
  pair.own_rows =
      fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY) IN ({})", quote_name(column), fmt::join(shards, ","));
  pair.blank.notes.push_back(
      fmt::format("rows whose {} names none of the job's tables are left alone", quote_name(column)));
}

/// `source` is null unless it is a MySQL server.
std::vector<PairPtr> pair_definitions(const Replication& replication, const std::vector<TableName>& selected,
                                      const Definitions& sources, MysqlServer* source, MysqlServer& target,
                                      const PairFilter& wanted) {
  const Transformer transformer(replication.transforms);
  std::vector<PairPtr> pairs;
  std::map<TableName, std::vector<Feed>> feeds;
  for (const TableName& name : selected) {
    try {
      if (!sources.contains(name)) throw Failure(Fault::blocked, "the source's user may not read it");
      const TablePtr table = for_keys_only(*make_table(name, sources.at(name)));
      if (!replication.carries(table)) continue;
      for (Outlet& outlet : transformer.outlets_of(table))
        feeds[replication.target->names.of(outlet.table->name)].push_back({table, std::move(outlet)});
    } catch (const Failure& failure) {
      const TableVerdict unread{.name = name, .sources = {name}, .obstacle = failure.cause()};
      if (wanted(name, {name})) pairs.push_back(std::make_shared<const TablePair>(TablePair{unread}));
    }
  }
  std::erase_if(feeds, [&](const auto& entry) { return !wanted(entry.first, sources_in(entry.second)); });

  std::vector<TableName> names;
  names.reserve(feeds.size());
  for (const auto& [name, feed] : feeds) names.push_back(name);
  const Definitions targets = ServerTables(target).definitions(names);
  std::map<TableName, Size> sizes;
  if (source != nullptr) sizes = sizes_of(*source, sources);
  const bool hides_cascades = source != nullptr && !ServerTables(*source).logs_cascades();
  MysqlServer& source_or_target = source != nullptr ? *source : target;
  for (const auto& [name, its_feeds] : feeds) {
    const auto pair = std::make_shared<TablePair>();
    pair->blank = {.name = name, .sources = sources_in(its_feeds)};
    std::set<TableName> visited;
    for (const TableName& from : pair->blank.sources) {
      pair->estimated_rows += sizes[from].rows;
      pair->row_bytes = std::max(pair->row_bytes, sizes[from].row_bytes);
      if (hides_cascades) note_cascades(from, sources, visited, *pair);
    }
    if (targets.contains(name)) {
      Pairer(source_or_target, target, its_feeds, *pair).pair_with(targets.at(name));
      leave_out_other_shards(replication.transforms, its_feeds, *pair);
    } else {
      pair->blank.lacks.emplace_back("the table");
    }
    pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace

std::vector<PairPtr> pair_tables(const Replication& replication, MysqlServer& source, MysqlServer& target,
                                 const PairFilter& wanted) {
  source.charsets().keeps_stored_values = target.charsets().keeps_stored_values = true;
  ServerTables source_tables(source);
  const TableSelection& selection = replication.source.selection;
  std::vector<TableName> selected = source_tables.list(selection).tables;
  const std::set<TableName> listed(selected.begin(), selected.end());
  std::erase_if(selected, [&](const TableName& name) {
    const auto exists = [&](const TableName& other) { return listed.contains(other); };
    return !selection.tables.contains(name) && !shadowed_table(name, exists).empty();
  });
  return pair_definitions(replication, selected, source_tables.definitions(selected), &source, target, wanted);
}

std::vector<PairPtr> pair_tables(const Replication& replication, const std::vector<TablePtr>& tables,
                                 MysqlServer& target, const PairFilter& wanted) {
  target.charsets().keeps_stored_values = true;
  std::vector<TableName> selected;
  Definitions sources;
  for (const TablePtr& table : tables) sources[selected.emplace_back(table->name)] = *table->definition;
  return pair_definitions(replication, selected, sources, nullptr, target, wanted);
}

}  // namespace millrace
