#include "cli/job_commands.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "cli/commands.h"
#include "cli/foreground.h"
#include "cli/job_texts.h"
#include "model/log.h"
#include "node/operations/replies.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

void report(const ServiceArguments& arguments, const Json& reply, std::string (*text_of)(const Json&)) {
  arguments.json ? print_json(reply) : print(text_of(reply));
}

Json call(const ServiceArguments& arguments, const char* method, std::string_view rest, const Json& body = nullptr) {
  return RemoteNode(arguments.node).call(method, job_path(arguments.name, rest), body);
}

}  // namespace

void job_apply_command(const ServiceArguments& arguments) {
  Json submission = submission_of(arguments.file, arguments.variables);
  if (arguments.paused) submission["paused"] = true;
  report(arguments, RemoteNode(arguments.node).call("POST", "/api/v1/jobs", submission), applied_text);
}

void job_list_command(const ServiceArguments& arguments) {
  report(arguments, RemoteNode(arguments.node).get("/api/v1/jobs"), job_list_text);
}

void job_status_command(const ServiceArguments& arguments) {
  report(arguments, call(arguments, "GET", ""), job_status_text);
}

void job_show_command(const ServiceArguments& arguments) {
  report(arguments, call(arguments, "GET", "/definition"),
         [](const Json& definition) { return definition.at("text").get<std::string>(); });
}

void job_history_command(const ServiceArguments& arguments) {
  report(arguments, call(arguments, "GET", "/history"), history_text);
}

void job_action_command(const ServiceArguments& arguments, const std::string& action) {
  report(arguments, call(arguments, "POST", '/' + action), job_state_text);
}

void job_limit_command(const ServiceArguments& arguments) {
  Json limits = Json::object();
  if (arguments.rows_per_second) limits["rows_per_second"] = *arguments.rows_per_second;
  if (arguments.bytes_per_second) limits["bytes_per_second"] = *arguments.bytes_per_second;
  const Json job = limits.empty() ? call(arguments, "GET", "") : call(arguments, "PUT", "/limits", limits);
  report(arguments, job.at("limits"), [](const Json& set) { return limits_text(set) + '\n'; });
}

void job_delete_command(const ServiceArguments& arguments) {
  const Json reply = call(arguments, "DELETE", "");
  if (!arguments.json) print(arguments.name + ": deleted\n");
  report(arguments, reply, remains_text);
}

void job_logs_command(const ServiceArguments& arguments) {
  if (arguments.follow) catch_stop_signals();
  RemoteNode node(arguments.node);
  Json lines = node.get(job_path(arguments.name, fmt::format("/logs?limit={}", arguments.lines)));
  if (!arguments.follow) {
    report(arguments, lines, log_text);
    return;
  }
  int64_t after = 0;
  for (std::string trouble;; std::this_thread::sleep_for(250ms)) {
    if (!lines.empty()) after = lines.back().at("sequence");
    for (const Json& line : lines) print(arguments.json ? json_text(line) + '\n' : log_text(Json::array({line})));
    try {
      lines = node.get(job_path(arguments.name, fmt::format("/logs?after={}", after)));
      trouble.clear();
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient) throw;
      if (std::exchange(trouble, failure.cause()).empty()) log_warning(trouble + "; trying again");
      lines.clear();
    }
  }
}

}  // namespace millrace
