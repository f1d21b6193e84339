#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "operations/findings.h"
#include "connectors/precheck.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

std::string as_json(const Report& report) {
  auto items = nlohmann::ordered_json::array();
  for (const Finding& finding : report.findings()) {
    items.push_back({{"item", finding.item},
                     {"verdict", name_of(finding.verdict)},
                     {"detail", finding.detail},
                     {"remedy", finding.remedy}});
  }
  return nlohmann::ordered_json{{"passed", !report.failed()}, {"items", items}}.dump(
      2, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void check_command(const JobArguments& arguments, bool json) {
  const Job job = arguments.load();
  const Marks stored = StateFolder::peek(arguments.state_path(job), job.file().name);
  Report report = precheck(job, stored);
  if (!report.failed()) check_positions(job, stored, report);
  if (json) {
    print(as_json(report) + '\n');
  } else {
    for (const Finding& finding : report.findings()) print(spell(finding) + '\n');
  }
  if (report.failed()) throw Failure(Fault::precheck, "the pre-check failed");
}

}  // namespace millrace
