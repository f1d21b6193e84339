#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/drain.h"
#include "cli/import.h"
#include "cli/job_commands.h"
#include "cli/node.h"
#include "cli/usage/footers.h"
#include "cli/usage/guidance.h"
#include "cli/verify.h"
#include "config/reference.h"
#include "model/log_format.h"
#include "node/node_file.h"

/// jemalloc's settings: a thread of its own returns memory that has lain unused for a fifth of a second.
extern "C" const char* const malloc_conf =
    "background_thread:true,max_background_threads:1,narenas:4,dirty_decay_ms:200,tcache_max:4096";

namespace millrace {
namespace {

/// Everything that a command line can say. The parser fills it, and then calls the command.
struct Arguments {
  JobArguments job;
  ListenSettings listen;
  TailArguments tail;
  ImportArguments import;
  PositionChoice position;
  std::string sink;
  std::string from_sink;
  std::vector<std::string> tables;
  VerifyArguments verify;
  std::filesystem::path reverse;
  std::filesystem::path node_file;
  bool json = false;
  Agreement agreement = Agreement::equal;
};

CLI::App* add_job_command(CLI::App& parent, const std::string& name, const std::string& help, JobArguments& job) {
  CLI::App* command = parent.add_subcommand(name, help);
  command->add_option("JOB,-c,--config", job.file, "The job file; with --node, the job's name")
      ->required()
      ->type_name("FILE|NAME");
  command->add_option("-i,--variable", job.variables, "A value for ${NAME} in the job file; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  command->add_option("--state-dir", job.state_dir, "The job's state (default: .millrace/<job.name> beside its file)")
      ->type_name("DIR");
  add_node_options(*command, job.node);
  return command;
}

void add_sink_option(CLI::App& command, std::string& sink) {
  command.add_option("--sink", sink, "Only this sink, as `state show` names it")->type_name("SINK");
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App* run = add_job_command(app, "run", "Pre-check a job, then run it from where it stopped", arguments.job);
  run->footer(footers::run);
  // They are taken only to say what to use instead.
  for (const char* name : {"--node", "--token-file", "--tls-ca", "--allow-plain-http"})
    run->get_option(name)->group("");
  run->get_option("JOB")->description("The job file")->type_name("FILE");
  ListenSettings& listen = arguments.listen;
  auto* address =
      run->add_option("--listen", listen.address, "Serve /metrics, /healthz and /readyz")->type_name("HOST:PORT");
  auto* cert =
      run->add_option("--tls-cert", listen.cert_file, "Serve those over TLS, with this certificate")->needs(address);
  auto* key = run->add_option("--tls-key", listen.key_file, "The certificate's key")->needs(cert)->type_name("FILE");
  cert->needs(key)->type_name("FILE");
  run->add_flag("--behind-proxy", listen.behind_proxy, "A proxy provides TLS, so --listen may go beyond loopback")
      ->needs(address);
  run->add_option_function<std::string>(
         "--log-format",
         [](const std::string& format) { set_log_format(format == "json" ? LogFormat::json : LogFormat::text); },
         "How to write log lines")
      ->type_name("FORMAT")
      ->default_str("text")
      ->check(CLI::IsMember({"text", "json"}));
  run->callback([&] { run_command(arguments.job, listen); });
}

void add_tail(CLI::App& app, TailArguments& arguments) {
  CLI::App* tail = app.add_subcommand("tail", "Print a server's changes from now on, with no job file");
  tail->footer(footers::tail);
  tail->add_option("DSN", arguments.dsn,
                   "user:password@tcp(host:port)/database, or mysql://user:password@host:port/database")
      ->required();
  tail->add_option("TABLE", arguments.tables,
                   "table or database.table (default: all of the database, or of the server)");
  const auto pass_on = [&](const std::string& flag, const std::string& option, const std::string& help) {
    return tail->add_option_function<std::string>(
        flag, [&arguments, option](const std::string& value) { arguments.options.push_back({option, value}); }, help);
  };
  pass_on("--password-file", "password_file", "Read the password from this file")->type_name("FILE");
  pass_on("--tls-mode", "tls.mode", "How far to insist on TLS")
      ->type_name("MODE:{disabled,preferred,required,verify_ca,verify_identity}");
  pass_on("--tls-ca", "tls.ca_file", "Trust the certificates in this file")->type_name("FILE");
  tail->callback([&] { tail_command(arguments); });
}

void add_check(CLI::App& app, Arguments& arguments) {
  CLI::App* check = add_job_command(app, "check", "Run a job's pre-check alone; writes nothing", arguments.job);
  check->footer(footers::check);
  check->add_flag("--json", arguments.json, "Report as JSON");
  check->callback([&] { check_command(arguments.job, arguments.json); });
}

void add_state(CLI::App& app, Arguments& arguments) {
  CLI::App* state = app.add_subcommand("state", "Read or move a job's position")->require_subcommand(1);
  CLI::App* show =
      add_job_command(*state, "show", "Print each sink's position; works beside a running job", arguments.job);
  show->add_flag("--json", arguments.json, "Report as JSON");
  show->callback([&] { state_show_command(arguments.job, arguments.json); });

  CLI::App* set =
      add_job_command(*state, "set", "Move a job's position, or accept its sinks as they now are", arguments.job);
  set->footer(footers::state_set);
  PositionChoice& position = arguments.position;
  auto* gtid = set->add_option("--gtid,--vgtid", position.gtids, "Go on after this GTID set, or this VGTID of Vitess")
                   ->type_name("SET");
  auto* file =
      set->add_option("--file", position.file, "Go on in this binlog file")->excludes(gtid)->type_name("BINLOG");
  set->add_option("--pos", position.offset, "At this offset, between two transactions (default: its start)")
      ->needs(file)
      ->type_name("N");
  set->add_option("--timestamp", position.timestamp, "Go on from this time, in milliseconds since 1970")
      ->excludes(gtid, file)
      ->type_name("MS");
  set->add_option("--offsets", position.offsets, "Go on at these Kafka offsets")
      ->excludes("--gtid", "--file", "--timestamp")
      ->type_name("TOPIC-PARTITION=OFFSET,...");
  set->add_option("--from", arguments.from_sink, "Go on where this sink, which may have left the job, stopped")
      ->excludes("--gtid", "--file", "--timestamp", "--offsets")
      ->type_name("SINK");
  set->callback([&] {
    if (arguments.from_sink.empty()) {
      state_set_command(arguments.job, arguments.sink, position);
    } else {
      state_take_over_command(arguments.job, arguments.sink, arguments.from_sink);
    }
  });

  CLI::App* reset =
      add_job_command(*state, "reset", "Forget the position, so that startup.mode applies again", arguments.job);
  reset->callback([&] { state_reset_command(arguments.job, arguments.sink); });
  for (CLI::App* command : {set, reset}) add_sink_option(*command, arguments.sink);
  state->footer(footers::state);
}

void add_dead_letters(CLI::App& app, Arguments& arguments) {
  add_job_command(app, "skip", "Turn the one thing that stopped a job into a dead letter", arguments.job)
      ->footer(footers::skip)
      ->callback([&] { skip_command(arguments.job); });
  CLI::App* list =
      add_job_command(app, "dead-letters", "List what a job has set aside, whole, with the cause", arguments.job);
  list->add_flag("--json", arguments.json, "Report as JSON");
  list->callback([&] { dead_letters_command(arguments.job, arguments.json); });
}

void add_resnapshot(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_job_command(app, "resnapshot", "Have a job copy its tables again", arguments.job);
  command->add_option("--tables", arguments.tables, "Only these tables, keeping the position")
      ->delimiter(',')
      ->type_name("DB.TABLE,...");
  add_sink_option(*command, arguments.sink);
  command->footer(footers::resnapshot);
  command->callback([&] { resnapshot_command(arguments.job, arguments.sink, arguments.tables); });
}

void add_verify(CLI::App& app, Arguments& arguments) {
  VerifyArguments& verify = arguments.verify;
  VerifyOptions& options = verify.choice.options;
  CLI::App* command =
      add_job_command(app, "verify", "Compare a MySQL target with the source, also under writes", arguments.job);
  command->footer(footers::verify);
  command->add_option("--tables", options.tables, "Only these tables")->delimiter(',')->type_name("DB.TABLE,...");
  command->add_flag("--repair", options.repair, "Mend the rows that differ; the job may be running");
  command->add_option("--origin", verify.origin, "For a job that reads Kafka: the job that fills its topics")
      ->type_name("FILE|NAME");
  command->add_option("--origin-sink", verify.choice.origin_sink, "Its Kafka sink, if it has several")
      ->needs("--origin")
      ->type_name("SINK");
  add_sink_option(*command, verify.choice.sink);
  command->add_option("--wait", verify.wait_seconds, "A job this long at rest counts as stopped")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 86400.0).description(""))
      ->type_name("SECONDS");
  command->add_flag("--json", verify.json, "Report as JSON");
  command->callback([&] { arguments.agreement = verify_command(arguments.job, verify); });

  CLI::App* cutover = add_job_command(app, "cutover", "End a migration, once the source is read-only", arguments.job);
  cutover->add_option("--reverse", arguments.reverse, "Set the start of this job, from the target back to the source")
      ->type_name("FILE|NAME");
  cutover->footer(footers::cutover);
  cutover->callback([&] { arguments.agreement = cutover_command(arguments.job, verify, arguments.reverse); });

  for (CLI::App* each : {command, cutover}) {
    each->add_option("--threads", options.threads, "Compare on this many connections")
        ->capture_default_str()
        ->check(CLI::Range(1, 64).description(""))
        ->type_name("N");
    each->add_option("--rate", options.rows_per_second, "Read no more rows a second (default: the job's read_limit)")
        ->check(CLI::Range(int64_t{1}, int64_t{1'000'000'000}).description(""))
        ->type_name("ROWS");
    each->add_option("--list", options.most_listed, "List up to this many rows of each table")
        ->capture_default_str()
        ->check(CLI::NonNegativeNumber.description(""))
        ->type_name("N");
  }
}

int exit_status_of(Agreement agreement) {
  if (agreement == Agreement::differs) return 4;
  return agreement == Agreement::not_compared ? 1 : 0;
}

void add_import(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("import", "Print the job file for another product's configuration");
  ImportArguments& import = arguments.import;
  command->add_option("PRODUCT", import.product, "Whose file it is")
      ->required()
      ->check(CLI::IsMember({"debezium", "redpanda"}));
  command->add_option("FILE", import.file, "Debezium's connector, or Redpanda Connect's pipeline")
      ->required()
      ->type_name("FILE");
  command->footer(footers::import);
  command->add_option("--offsets", import.offsets, "Start at the offset that a stopped Debezium has stored here")
      ->type_name("FILE");
  command->callback([&] { import_command(import); });
}

void add_node(CLI::App& app, std::filesystem::path& file) {
  CLI::App* node = app.add_subcommand("node", "Run many jobs as a service, with an API and a web console");
  node->require_subcommand(0, 1)->add_option("NODE", file, "The node's file")->type_name("FILE");
  node->callback([node, &file] {
    if (!node->get_subcommands().empty()) return;
    if (file.empty()) throw CLI::RequiredError("NODE");
    node_command(file);
  });

  const auto arguments = std::make_shared<DrainArguments>();
  CLI::App* drain = node->add_subcommand("drain", "Hand a node's jobs to the others of its cluster");
  drain->add_option("ID", arguments->id, "The node to drain (default: the one that --node names)");
  drain->add_flag("--undo", arguments->undo, "Let it take jobs again, as a restart does");
  drain->add_flag("--json", arguments->json, "Report as JSON");
  add_node_options(*drain, arguments->node);
  drain->footer(footers::drain)->callback([arguments] { drain_command(*arguments); });
  node->footer(footers::node);
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Replicate MySQL, Vitess and Kafka to MySQL, Kafka and files, exactly once", "millrace");
  set_up_help(app);
  app.require_subcommand(1);
  Arguments arguments;
  // A command takes its heading and its footer from its parent, as they are when it is added.
  app.group("Replicating");
  add_run(app, arguments);
  add_check(app, arguments);
  add_tail(app, arguments.tail);
  add_verify(app, arguments);
  add_import(app, arguments);
  app.group("Mending");
  add_state(app, arguments);
  add_resnapshot(app, arguments);
  add_dead_letters(app, arguments);
  app.group("As a service");
  add_node(app, arguments.node_file);
  add_job_commands(app);
  app.group("Looking up");
  app.add_subcommand("reference", "Print every option of job and node files, in Markdown")->callback([] {
    print(reference_page(job_grammar()) + node_reference());
  });
  add_help_commands(app);
  app.footer(footers::program);
  parse_and_run(app, argc, argv);
  return exit_status_of(arguments.agreement);
}

}  // namespace
}  // namespace millrace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit is then an error that the writer can report.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  int status = 0;
  try {
    status = millrace::run_command_line(argc, argv);
  } catch (const std::exception&) {
    status = millrace::report_failure(millrace::Failure::current());
  }
  (void)std::fflush(stdout);
  // CAF's threads cannot be joined, and one that is still ending uses what exit handlers free, such as OpenSSL's.
  std::_Exit(status);
}
