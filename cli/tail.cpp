#include "cli/commands.h"
#include "cli/foreground.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/options/address.h"
#include "connectors/precheck.h"
#include "operations/findings.h"

#include <nlohmann/json.hpp>

namespace millrace {

void tail_command(const TailArguments& arguments) {
  catch_stop_signals();
  std::vector<MapEntry> options = arguments.options;
  // Someone who only looks wants to see what is logged, whatever is not.
  options.insert(options.end(), {{"url", arguments.dsn}, {"startup.mode", "latest"}, {"unlogged_cascades", "accept"}});
  if (!arguments.tables.empty()) {
    options.push_back({"table-names", nlohmann::json(arguments.tables).dump()});
  } else if (parse_address(arguments.dsn).database.empty()) {
    options.push_back({"database-pattern", ".*"});
  }
  const Job job(make_job("tail", mysql_cdc_plugin().declaration, options, job_grammar()));
  require_passed(precheck(job, {}));
  Checkpoints in_memory(nullptr);
  RunningJob running(job, in_memory, std::filesystem::temp_directory_path());
  watch(job, running);
}

}  // namespace millrace
