#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/target/row_route.h"
#include "connectors/mysql/target_schema/target_schema.h"
#include "model/plan_cache.h"

namespace millrace {

/// The route of each incoming table. Not thread-safe.
class RowRoutes {
 public:
  /// `config` and `schema` must outlive it.
  RowRoutes(const TargetConfig& config, TargetSchema& schema, bool row_aliases)
      : config_(&config), schema_(&schema), row_aliases_(row_aliases) {}

  /// To be called before `of` is, for the tables of these changes.
  void prepare_for(std::span<const Change> changes);
  /// Valid while the table is, until `forget`. Throws a Failure if the target cannot take its rows.
  const RowRoute& of(const Table& incoming);
  /// Learns of a table before its rows come.
  void expect(const Table& incoming);
  /// For when the target's definitions may have changed.
  void forget();

 private:
  struct Place {
    Destination destination;
    /// The first of the source's tables to go there.
    TableName origin;
  };

  /// Null until `of` has made it.
  std::unique_ptr<const RowRoute>& route_of(const Table& incoming);
  Place& place_for(const Table& incoming);

  const TargetConfig* config_;
  TargetSchema* schema_;
  bool row_aliases_;
  std::map<TableName, Place> places_;
  std::map<TableName, std::string> fingerprints_;
  PlanCache<std::unique_ptr<const RowRoute>> routes_;
};

}  // namespace millrace
