#include "connectors/vitess/options/vitess_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <climits>

#include "config/connection_options.h"
#include "connectors/capture_options.h"
#include "connectors/debezium_options.h"
#include "connectors/spread/divisible.h"
#include "connectors/vitess/client/statuses.h"
#include "connectors/vitess/options/table_options.h"
#include "model/text.h"

namespace millrace::vitess {
namespace {

constexpr std::string_view vgtid_option = "startup.specific-offset.vgtid";

std::vector<Option> endpoint_options() {
  return {
      {.name = "hostname", .help = "The host of a vtgate.", .required = true},
      {.name = "port",
       .type = OptionType::integer,
       .fallback = "15991",
       .help = "Its gRPC port.",
       .least = 1,
       .most = 65535},
      {.name = "username",
       .help = "For a vtgate with `--grpc-auth-mode static`.",
       .aliases = {"debezium.database.user"}},
      {.name = "keepalive.interval.ms",
       .type = OptionType::integer,
       .help = "How often to ping a quiet connection. Unset, only the stream's heartbeats keep it alive.",
       .aliases = {"debezium.vitess.keepalive.interval.ms"},
       .least = 1},
      {.name = "grpc.headers",
       .type = OptionType::secret,
       .help = "Headers for every call, as `name:value,name:value`.",
       .aliases = {"debezium.vitess.grpc.headers"}},
      {.name = "grpc.max-inbound-message-size",
       .type = OptionType::size,
       .fallback = "4194304",
       .help = "The largest response to accept. Vitess never splits the rows of one binlog event.",
       .aliases = {"debezium.vitess.grpc.max_inbound_message_size"},
       .least = 1,
       .most = INT_MAX},
  };
}

std::vector<Option> stream_options() {
  return {
      {.name = "keyspace", .help = "The keyspace to read.", .required = true},
      {.name = "shard",
       .type = OptionType::list,
       .help = "Only these shards, and those that they are split into.",
       .aliases = {"debezium.vitess.shard"}},
      {.name = "tablet-type",
       .type = OptionType::choice,
       .fallback = "MASTER",
       .help = "The tablets to read from. `PRIMARY` is `MASTER`.",
       .aliases = {"debezium.vitess.tablet.type"},
       .choices = {"MASTER", "PRIMARY", "REPLICA", "RDONLY"}},
      {.name = "startup.mode",
       .type = OptionType::choice,
       .fallback = "latest",
       .help = "Where the job's first run starts. `initial` copies the existing rows and streams; `snapshot-only` ends "
               "after the copy.",
       .choices = {"latest", "specific", "initial", "snapshot-only"}},
      {.name = vgtid_option, .help = "For `specific`: the VGTID to start after, as JSON."},
      {.name = "stop.mode",
       .type = OptionType::choice,
       .fallback = "never",
       .help = "`latest` ends the run where the shards were when it started, or after the copy if that is later.",
       .choices = {"never", "latest"}},
      {.name = "stop-on-reshard",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "Ends the run at a reshard's cut-over. The next run goes on with the new shards.",
       .aliases = {"debezium.vitess.stop_on_reshard"}},
      {.name = "unlogged_cascades",
       .type = OptionType::choice,
       .fallback = "stop",
       .help = "`accept` lets the job run although a foreign key can change captured rows without logging that.",
       .choices = {"stop", "accept"}},
      {.name = "metalake_type",
       .type = OptionType::choice,
       .fallback = "gravitino",
       .help = "What `metadata_table_id` is looked up in.",
       .choices = {"gravitino"}},
      {.name = "metalake_url",
       .type = OptionType::secret,
       .help = "Where Gravitino lists the catalogs: `http://HOST:8090/api/metalakes/NAME/catalogs/`."},
  };
}

std::vector<std::pair<std::string, std::string>> read_headers(const Settings& settings) {
  std::vector<std::pair<std::string, std::string>> headers;
  const std::string text = settings.text("grpc.headers");
  for (const std::string_view header : split(text, ',')) {
    if (trimmed(header).empty()) continue;
    const size_t colon = header.find(':');
    const auto& [name, value] =
        headers.emplace_back(lower_case(trimmed(header.substr(0, colon))), trimmed(header.substr(colon + 1)));
    if (colon == std::string_view::npos || !RE2::FullMatch(name, "[0-9a-z_.-]+") || !fits_a_header(value)) {
      settings.reject("grpc.headers", "grpc.headers is malformed", "write name:value,name:value in printable ASCII");
    }
  }
  return headers;
}

Start read_start(const Settings& settings) {
  const auto named = [](std::string_view mode) {
    if (mode == "initial") return Start::initial;
    if (mode == "snapshot-only" || mode == "initial_only") return Start::snapshot_only;
    return mode == "specific" ? Start::specific : Start::latest;
  };
  const Start own = named(settings.text("startup.mode"));
  if ((own == Start::specific) != settings.has(vgtid_option)) {
    settings.reject(own == Start::specific ? "startup.mode" : vgtid_option,
                    fmt::format("startup.mode = specific and {} go together", vgtid_option), "set both or neither");
  }
  if (!settings.has("debezium.snapshot.mode")) return own;
  const Start debezium = named(settings.text("debezium.snapshot.mode"));
  if (!settings.has("startup.mode")) return debezium;
  if (debezium != std::min(own, Start::latest)) {
    settings.reject("debezium.snapshot.mode", "debezium.snapshot.mode contradicts startup.mode", "keep one");
  }
  return own;
}

TabletType read_tablet_type(const Settings& settings) {
  const std::string type = settings.text("tablet-type");
  if (type == "REPLICA") return TabletType::replica;
  return type == "RDONLY" ? TabletType::rdonly : TabletType::primary;
}

bool looks_up_tables(const Selection& selection) {
  return std::ranges::any_of(selection.declared, [](const auto& table) { return !table.second.metadata_id.empty(); });
}

}  // namespace

std::vector<Option> source_options() {
  std::vector<Option> debezium = debezium_options();
  for (Option& option : debezium) {
    if (option.name == "debezium.snapshot.mode") {
      option.help = "Instead of `startup.mode`. `initial_only` is `snapshot-only`, and the other three are `latest`.";
    } else if (option.name.starts_with("debezium.database.")) {
      option = {.name = option.name, .help = "A job reads one keyspace.", .support = Support::refused};
    }
  }
  std::vector<Option> password = password_options();
  password.front().aliases.emplace_back("debezium.database.password");
  return joined({endpoint_options(), password, tls_options("disabled"), stream_options(), table_options(),
                 capture_options(), debezium});
}

Endpoint read_endpoint(const Settings& settings) {
  Endpoint endpoint{.address = host_and_port(settings.text("hostname"), settings.integer("port")),
                    .username = settings.text("username"),
                    .password = read_password(settings),
                    .tls = read_tls(settings),
                    .headers = read_headers(settings),
                    .largest_message = static_cast<int>(settings.integer("grpc.max-inbound-message-size"))};
  if (!fits_a_header(endpoint.username)) settings.reject("username", "username must be printable ASCII");
  if (endpoint.username.empty() && (!endpoint.password.literal.empty() || !endpoint.password.file.empty())) {
    settings.reject("username", "a password is set without a username", "add username");
  }
  if (endpoint.tls.mode == TlsMode::preferred) {
    settings.reject("tls.mode", "tls.mode = preferred is not supported: gRPC cannot ask whether a server has TLS",
                    "choose disabled, required, verify_ca or verify_identity");
  }
  // SeaTunnel's default, the largest number, stands for never.
  if (settings.has("keepalive.interval.ms") && settings.integer("keepalive.interval.ms") < INT_MAX) {
    endpoint.keepalive = std::chrono::milliseconds(settings.integer("keepalive.interval.ms"));
  }
  return endpoint;
}

Config read_options(const Settings& settings, const JobFile& job) {
  Config config{.endpoint = read_endpoint(settings),
                .keyspace = settings.text("keyspace"),
                .shards = settings.list("shard"),
                .tablet_type = read_tablet_type(settings),
                .selection = read_selection(settings, settings.text("keyspace")),
                .metalake_url = settings.text("metalake_url"),
                .start = read_start(settings),
                .bounded = job.bounded || settings.text("stop.mode") == "latest",
                .stop_on_reshard = settings.boolean("stop-on-reshard"),
                .accept_unlogged_cascades = settings.text("unlogged_cascades") == "accept"};
  config.hidden_keys = HiddenKeys(job);
  config.is_part = is_part(job);
  if (config.is_part) config.shards = {job.part};
  if (job.parallelism > 0) config.copiers = job.parallelism;
  if (looks_up_tables(config.selection) && !RE2::PartialMatch(config.metalake_url, "^https?://")) {
    settings.reject("metalake_url", "metadata_table_id needs the address of Gravitino",
                    "set metalake_url = \"http://HOST:8090/api/metalakes/NAME/catalogs/\"");
  }
  try {
    if (config.start == Start::specific) config.start_at = parse_vgtid(settings.text(vgtid_option), config.keyspace);
  } catch (const Failure& failure) {
    settings.reject(vgtid_option, failure.cause(), failure.remedy());
  }
  for (const PluginBlock& sink : job.sinks) config.feeds_mysql.push_back(sink.declaration->name == "Jdbc");
  return config;
}

void note_idle_options(const Settings& settings, JobFile& job) {
  if (looks_up_tables(read_selection(settings, settings.text("keyspace")))) return;
  job.note_no_effect(settings, "metalake_url", "No schema block has a metadata_table_id.");
}

}  // namespace millrace::vitess
