#pragma once

#include <functional>
#include <string>

#include "connectors/mysql/target_schema/schema_notes.h"
#include "connectors/mysql/target_schema/target_server.h"

namespace millrace {

/// Sends DDL to a target, in a session that gives a printed definition its meaning.
class DdlRunner {
 public:
  DdlRunner(TargetServer& server, SchemaNotes& notes, std::string lane_id, std::function<void()> before_ddl);

  void run(const DdlStep& step);
  /// Runs each step once, however often it is cut short. The plan must come again until a mark has passed it.
  void run_once(const DdlPlan& plan);
  /// Runs a user's statement, unless this lane has. If it only changes rows, that is exactly once.
  void run_custom(const std::string& sql, const std::string& own_database);

  [[nodiscard]] const std::string& lane_id() const { return lane_id_; }

 private:
  void resume(const DdlPlan& plan);

  TargetServer* server_;
  SchemaNotes* notes_;
  std::string lane_id_;
  std::function<void()> before_ddl_;
};

}  // namespace millrace
