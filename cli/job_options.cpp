#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/job_commands.h"
#include "cli/usage/footers.h"

namespace millrace {

void add_node_options(CLI::App& command, NodeArguments& arguments) {
  const std::string group = "Options for reaching a node";
  command
      .add_option("--node", arguments.url,
                  "Any node of the service, or several with commas between (default: $MILLRACE_NODE, or "
                  "http://127.0.0.1:7070)")
      ->type_name("URL")
      ->group(group);
  command
      .add_option("--token-file", arguments.token_file,
                  "Holds its token (default: $MILLRACE_TOKEN_FILE, the token in $MILLRACE_TOKEN, or state/token)")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--tls-ca", arguments.ca_file, "Trust the certificates in this file (default: $MILLRACE_TLS_CA)")
      ->type_name("FILE")
      ->group(group);
  command.add_flag("--allow-plain-http", arguments.plain_http, "Send the token unencrypted beyond this machine")
      ->group(group);
}

void add_job_commands(CLI::App& app) {
  const auto arguments = std::make_shared<ServiceArguments>();
  CLI::App* job = app.add_subcommand("job", "Manage the jobs of a node or a cluster")->require_subcommand(1);
  add_node_options(*job, arguments->node);
  using Command = std::function<void(const ServiceArguments&)>;
  const auto add = [&](const char* name, const char* help, const Command& run) {
    CLI::App* command = job->add_subcommand(name, help);
    add_node_options(*command, arguments->node);
    command->add_flag("--json", arguments->json, "Report as JSON");
    return command->callback([arguments, run] { run(*arguments); });
  };
  const auto add_named = [&](const char* name, const char* help, const Command& run) {
    CLI::App* command = add(name, help, run);
    command->add_option("NAME", arguments->name, "The job's name")->required();
    return command;
  };
  const auto add_action = [&](const char* name, const char* help) {
    add_named(name, help, [name](const ServiceArguments& given) { job_action_command(given, name); });
  };

  CLI::App* apply = add("apply", "Create a job from a file, or change the one of its name", job_apply_command);
  apply->add_option("FILE", arguments->file, "The job file; the node resolves its ${NAME} and its paths")
      ->required()
      ->type_name("FILE");
  apply->footer(footers::job_apply);
  apply->add_option("-i,--variable", arguments->variables, "A value for ${NAME} that is sent along; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  apply->add_flag("--paused", arguments->paused, "Leave the job paused");
  add("list", "List the jobs", job_list_command);
  add_named("status", "Print how a job stands", job_status_command);
  add_named("show", "Print a job's file, without its secrets", job_show_command);
  add_named("history", "List the changes of a job's file", job_history_command);

  CLI::App* logs = add_named("logs", "Print a job's newest log lines", job_logs_command);
  logs->add_flag("-f,--follow", arguments->follow, "Go on printing; with --json, an object a line");
  logs->add_option("-n,--lines", arguments->lines, "Start with this many, at most 1000")
      ->capture_default_str()
      ->check(CLI::Range(1, 1000).description(""))
      ->type_name("N");
  add_named("wait", "Return once a job has delivered all that its source holds now", job_wait_command)
      ->footer(footers::job_wait)
      ->add_option("--timeout", arguments->timeout_seconds, "Fail after this long")
      ->check(CLI::Range(0.0, 1e8).description(""))
      ->type_name("SECONDS");

  add_action("pause", "Stop a job after the commit in hand");
  add_action("resume", "Run a paused, failed or finished job");
  CLI::App* limit = add_named("limit", "Print or change a job's rate limits, without a restart", job_limit_command);
  const CLI::Validator rate = CLI::Range(int64_t{0}, INT64_MAX).description("");
  limit->add_option("--rows", arguments->rows_per_second, "Rows a second; 0 for no limit")->check(rate)->type_name("N");
  limit->add_option("--bytes", arguments->bytes_per_second, "Bytes a second; 0 for no limit")
      ->check(rate)
      ->type_name("N");
  add_action("terminate", "Stop a job for good");
  add_named("delete", "Stop a job, forget it, and say what stays in its sinks", job_delete_command);
  job->footer(footers::job);
}

}  // namespace millrace
