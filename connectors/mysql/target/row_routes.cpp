#include "connectors/mysql/target/row_routes.h"

#include <algorithm>

#include "codecs/ddl/names.h"
#include "codecs/text/sql_text.h"
#include "connectors/mysql/target/target_failure.h"

namespace millrace {
namespace {

/// Whether the source's definition lets two rows be equal in the key that the job file names.
bool may_repeat(const std::vector<std::string>& named_key, const Table& incoming) {
  if (named_key.empty() || !incoming.definition || !incoming.definition->trusted) return false;
  const auto is_named = [&](const IndexPart& part) { return contains_name(named_key, part.column); };
  return std::ranges::none_of(incoming.definition->indexes, [&](const Index& index) {
    return index.kind <= IndexKind::unique && std::ranges::all_of(index.parts, is_named);
  });
}

}  // namespace

std::unique_ptr<const RowRoute>& RowRoutes::route_of(const Table& incoming) {
  return routes_.get(incoming, [](const Table&) { return nullptr; });
}

void RowRoutes::prepare_for(std::span<const Change> changes) {
  std::set<const Table*> unrouted;
  for (const Change& change : changes) {
    if (!route_of(*change.table)) unrouted.insert(change.table);
  }
  schema_->read_anew(std::vector(unrouted.begin(), unrouted.end()));
}

const RowRoute& RowRoutes::of(const Table& incoming) {
  std::unique_ptr<const RowRoute>& route = route_of(incoming);
  if (!route) {
    route = std::make_unique<const RowRoute>(incoming, schema_->table_for(incoming), place_for(incoming).destination,
                                             config_->key_of(incoming.name), row_aliases_);
    // Sessions confirm one definition of each table, so all routes to it must go by that.
    const TargetTable& target = route->target();
    if (fingerprints_.try_emplace(target.name, target.fingerprint).first->second != target.fingerprint) {
      throw altered_outside(target.name);
    }
  }
  return *route;
}

void RowRoutes::forget() {
  routes_ = {};
  fingerprints_.clear();
}

void RowRoutes::expect(const Table& incoming) {
  place_for(incoming);
}

RowRoutes::Place& RowRoutes::place_for(const Table& incoming) {
  const Table* source = &incoming;
  while (source->origin) source = source->origin.get();
  const TableName name = config_->names.of(incoming.name);
  Place& place = places_.try_emplace(name, Place{{quoted(name), config_->upserts}, source->name}).first->second;
  // Two rows, as of two shards, may have one key, and an upsert would lose one of them.
  const bool merges = place.origin != source->name || may_repeat(config_->key_of(incoming.name), incoming);
  if (merges && !config_->merges_upsert) place.destination.upserts = false;
  if ((merges || config_->sharded_source) && !config_->merges_upsert) place.destination.contested = true;
  return place;
}

}  // namespace millrace
