#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "operations/positions.h"

namespace millrace {
namespace {

/// A call to the API, and the same for a job in a file.
Json either(const JobArguments& arguments, const char* method, const std::string& rest, const Json& body,
            const std::function<Json(const Job&, const std::filesystem::path&)>& here) {
  if (arguments.is_on_node()) return arguments.call(method, rest, body);
  const Job job = arguments.load();
  return here(job, arguments.state_path(job));
}

Json or_null(const auto& optional) {
  return optional ? Json(*optional) : Json();
}

}  // namespace

void state_show_command(const JobArguments& arguments, bool json) {
  const Json state = either(arguments, "GET", json ? "/state?entries=true" : "/state", nullptr,
                            [&](const Job& job, const auto& folder) { return show_state(job, folder, json); });
  json ? print_json(state) : print(state_text(state));
}

void state_set_command(const JobArguments& arguments, const std::string& sink, const PositionChoice& choice) {
  const Json body{{"sink", sink},
                  {"gtid", or_null(choice.gtids)},
                  {"file", or_null(choice.file)},
                  {"pos", or_null(choice.offset)},
                  {"timestamp", or_null(choice.timestamp)},
                  {"offsets", or_null(choice.offsets)}};
  print(state_text(either(arguments, "PUT", "/state", body,
                          [&](const Job& job, const auto& folder) { return set_state(job, folder, sink, choice); })));
}

void state_take_over_command(const JobArguments& arguments, const std::string& sink, const std::string& from) {
  print(
      state_text(either(arguments, "PUT", "/state", {{"sink", sink}, {"from", from}},
                        [&](const Job& job, const auto& folder) { return take_state_over(job, folder, sink, from); })));
}

void resnapshot_command(const JobArguments& arguments, const std::string& sink,
                        const std::vector<std::string>& tables) {
  print(state_text(either(arguments, "POST", "/resnapshot", {{"sink", sink}, {"tables", tables}},
                          [&](const Job& job, const auto& folder) { return resnapshot(job, folder, sink, tables); })));
}

void state_reset_command(const JobArguments& arguments, const std::string& sink) {
  print(state_text(either(arguments, "DELETE", "/state?sink=" + url_escaped(sink), nullptr,
                          [&](const Job& job, const auto& folder) { return reset_state(job, folder, sink); })));
}

}  // namespace millrace
