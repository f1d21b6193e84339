#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "codecs/text/json_text.h"
#include "codecs/text/unicode.h"
#include "config/import/imports.h"
#include "config/job_limits.h"
#include "config/origin.h"
#include "model/failure.h"
#include "model/file.h"
#include "model/text.h"

namespace millrace {
namespace {

using Block = JobDraft::Block;
using Names = std::initializer_list<std::string_view>;

bool is_any(std::string_view name, Names names) {
  return std::ranges::count(names, name) != 0;
}

/// A null node if there is none.
YAML::Node at(const YAML::Node& map, const char* name) {
  return map.IsMap() && map[name] ? map[name] : YAML::Node();
}

std::string scalar(const YAML::Node& node) {
  if (!node.IsScalar()) return "";
  if (is_valid_utf8(node.Scalar())) return node.Scalar();
  // yaml-cpp reads the escapes \_ and \N as single bytes.
  throw Failure(Fault::usage, fmt::format("an escape on line {} gives no valid UTF-8", node.Mark().line + 1),
                "write the character itself");
}

bool is_unset(const YAML::Node& node) {
  return node.IsScalar() ? node.Scalar().empty() : node.size() == 0;
}

std::vector<std::string> scalars(const YAML::Node& node) {
  if (!node.IsSequence()) return {scalar(node)};
  std::vector<std::string> items;
  for (const YAML::Node& item : node) items.push_back(scalar(item));
  return items;
}

/// Calls `use` with the name and value of each field that is set.
void for_each_field(const YAML::Node& map, const auto& use) {
  if (!map.IsMap()) return;
  for (const auto& field : map) {
    if (!is_unset(field.second)) use(scalar(field.first), field.second);
  }
}

/// Redpanda Connect spells variables as job files do, so those stay.
std::string with_variables(std::string_view text) {
  static const RE2 variable(R"((?s)(.*?)(\$\{[\w.]+(?::[^{}]*)?\}))");
  re2::StringPiece rest(text.data(), text.size());
  std::string pieces;
  std::string before;
  std::string reference;
  while (RE2::Consume(&rest, variable, &before, &reference)) {
    pieces += (before.empty() ? "" : hocon_text(before)) + json_string(reference);
  }
  return rest.empty() && !pieces.empty() ? pieces : pieces + hocon_text({rest.data(), rest.size()});
}

std::string list_of(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + with_variables(item);
  return '[' + list + ']';
}

/// The pattern of `${! this.NAME }` or `${! json("NAME") }`, which catches the name.
constexpr std::string_view column_reference = R"re(\$\{!\s*(?:this\.|json\(")(\w+)(?:"\))?\s*\})re";

class RedpandaImport {
 public:
  JobDraft run(const YAML::Node& pipeline) {
    const YAML::Node input = at(pipeline, "input");
    if (!at(input, "mysql_cdc").IsMap()) {
      throw Failure(Fault::usage, "it has no `input` with `mysql_cdc`", "give a pipeline that reads MySQL");
    }
    for_each_field(pipeline, [&](const std::string& name, const YAML::Node& value) {
      if (name == "pipeline") lose_processors("pipeline", at(value, "processors"));
      if (!is_any(name, {"input", "pipeline", "output"})) draft_.spare(name);
    });
    if (const std::string label = scalar(at(input, "label")); !label.empty()) draft_.env.set_text("job.name", label);
    lose_processors("input", at(input, "processors"));
    draft_.source.name = "mysql_cdc";
    for_each_field(input["mysql_cdc"],
                   [&](const std::string& name, const YAML::Node& value) { add_field(name, value); });
    add_output(at(pipeline, "output"), 0);
    if (draft_.sinks.empty()) add_sink("Console");
    draft_.note("The position in the pipeline's cache is not read. `millrace state set` can start the job there.");
    return std::move(draft_);
  }

 private:
  void lose_processors(const std::string& place, const YAML::Node& processors) {
    if (is_unset(processors)) return;
    draft_.lose(place + ".processors",
                "records are written unchanged, with any field that these hid; see the transforms");
  }

  std::string secret(const std::string& value, std::string_view variable, std::string_view meaning) {
    std::string name;
    return draft_.variable(RE2::FullMatch(value, R"(\$\{([\w.]+)(?::.*)?\})", &name) ? name : variable, meaning);
  }

  void add_dsn(const std::string& dsn) {
    Block& source = draft_.source;
    std::string user;
    std::string password;
    std::string address;
    if (RE2::FullMatch(dsn, R"(\$\{[\w.]+(?::[^{}]*)?\})")) {
      source.set("dsn", secret(dsn, "", "the source's DSN"));
    } else if (RE2::FullMatch(dsn, R"((?s)((?:\$\{[^}]*\}|[^:])*):(.*)(@.*))", &user, &password, &address)) {
      source.set("dsn", with_variables(user + address));
      if (!password.empty()) source.set("password", secret(password, "MYSQL_PASSWORD", "the source's password"));
    } else {
      source.set("dsn", with_variables(dsn));
    }
  }

  void add_field(const std::string& name, const YAML::Node& value) {
    if (name == "dsn") {
      add_dsn(scalar(value));
    } else if (name == "tables") {
      draft_.source.set(name, list_of(scalars(value)));
    } else if (is_any(name, {"checkpoint_cache", "checkpoint_key", "snapshot_max_batch_size", "stream_snapshot",
                             "auto_replay_nacks", "checkpoint_limit"})) {
      draft_.source.set(name, with_variables(scalar(value)));
    } else if (name == "batching") {
      for_each_field(value, [&](const std::string& part, const YAML::Node& rule) { add_batching(part, rule); });
    } else if (name == "tls") {
      add_tls(value, true, draft_.source);
    } else if (name == "flavor") {
      draft_.spare("mysql_cdc.flavor");
    } else {
      draft_.lose("mysql_cdc." + name, "Millrace has no such field");
    }
  }

  void add_batching(const std::string& name, const YAML::Node& value) {
    const std::string format =
        value.IsSequence() && value.size() == 1 ? scalar(at(at(value[0], "archive"), "format")) : "";
    if (is_any(name, {"count", "byte_size", "period", "check"})) {
      draft_.source.set("batching." + name, with_variables(scalar(value)));
    } else if (name == "processors" && is_any(format, {"json_array", "lines", "concatenate"})) {
      draft_.source.set("batching.processors", "[{ archive { format = " + format + " } }]");
    } else {
      draft_.lose("mysql_cdc.batching." + name, "only a single `archive` to json_array, lines or concatenate works");
    }
  }

  void add_tls(const YAML::Node& tls, bool enabled, Block& block) {
    if (!enabled && scalar(at(tls, "enabled")) != "true") return;
    const bool verifies = scalar(at(tls, "skip_cert_verify")) != "true";
    block.set("tls.mode", verifies ? "verify_identity" : "required");
    const auto add_file = [&](std::string_view option, const YAML::Node& path) {
      if (!is_unset(path)) block.set(option, with_variables(scalar(path)));
    };
    if (verifies) add_file("tls.ca_file", at(tls, "root_cas_file"));
    const YAML::Node certificates = at(tls, "client_certs");
    const YAML::Node own = certificates.IsSequence() && certificates.size() > 0 ? certificates[0] : YAML::Node();
    add_file("tls.cert_file", at(own, "cert_file"));
    add_file("tls.key_file", at(own, "key_file"));
    if (!is_unset(at(tls, "root_cas")) || !is_unset(at(own, "cert"))) {
      draft_.lose("tls",
                  "save its certificates as files, and name them in tls.ca_file, tls.cert_file and tls.key_file");
    }
  }

  Block& add_sink(std::string name) {
    if (draft_.sinks.size() == most_sinks) {
      throw Failure(Fault::usage, fmt::format("it is past the limit of {} outputs", most_sinks));
    }
    Block& sink = draft_.sinks.emplace_back(Block{std::move(name)});
    sink.set("format", "json");
    if (sink.name != "Kafka")
      draft_.note(sink.name + R"( writes each row with its metadata, as {"metadata":...,"row":...}.)");
    return sink;
  }

  void add_output(const YAML::Node& output, size_t depth) {
    // An alias can make an output hold itself.
    if (depth > most_nesting || ++outputs_ > most_sinks * most_nesting) {
      throw Failure(Fault::usage, "its outputs are nested too deeply, or are too many");
    }
    if (!output.IsMap()) return;
    for (const auto& field : output) {
      const std::string kind = scalar(field.first);
      if (kind == "processors") {
        lose_processors("output", field.second);
      } else if (kind == "stdout") {
        add_sink("Console");
      } else if (kind == "file" && scalar(at(field.second, "path")).find("${!") == std::string::npos) {
        add_sink("LocalFile").set("path", with_variables(scalar(at(field.second, "path"))));
      } else if (is_any(kind, {"kafka", "kafka_franz", "redpanda"})) {
        add_kafka(kind, field.second);
      } else if (kind == "http_client") {
        add_http(field.second);
      } else if (kind == "broker" && at(field.second, "outputs").IsSequence() &&
                 is_any(scalar(at(field.second, "pattern")), {"", "fan_out", "fan_out_sequential"})) {
        for (const YAML::Node& one : field.second["outputs"]) add_output(one, depth + 1);
      } else if (kind != "label") {
        draft_.lose("output." + kind, "it has no counterpart; `millrace reference` lists the sinks");
      }
    }
  }

  void add_topic(const std::string& place, std::string topic, Block& sink) {
    RE2::GlobalReplace(&topic, R"re(\$\{!\s*(?:@table|meta(?:data)?\("table"\))\s*\})re", "${table_name}");
    RE2::GlobalReplace(&topic, std::string(column_reference), R"(${\1})");
    if (topic.find("${!") == std::string::npos) {
      sink.set("topic", json_string(topic));
      return;
    }
    draft_.lose(place, "a topic can hold the table's name and columns, but no other expression");
    sink.set("topic", draft_.variable("KAFKA_TOPIC", "the topic"));
  }

  void add_login(const YAML::Node& sasl, Block& sink) {
    const YAML::Node login = sasl.IsSequence() ? sasl[0] : sasl;
    const std::string mechanism = scalar(at(login, "mechanism"));
    if (is_any(mechanism, {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"})) {
      sink.set("sasl_mechanism", mechanism);
      sink.set("username", with_variables(scalar(at(login, "user")) + scalar(at(login, "username"))));
      sink.set("password", secret(scalar(at(login, "password")), "KAFKA_PASSWORD", "the brokers' password"));
    } else if (!is_any(mechanism, {"", "none"})) {
      draft_.lose("sasl", "only PLAIN and SCRAM are carried over; see kafka.config for the others");
    }
  }

  void add_kafka_field(const std::string& place, const std::string& name, const YAML::Node& value, Block& sink) {
    std::string column;
    if (name == "topic") {
      add_topic(place, scalar(value), sink);
    } else if (name == "key" && RE2::FullMatch(scalar(value), std::string(column_reference), &column)) {
      sink.set("partition_key_fields", list_of({column}));
      draft_.note("A record's key is a JSON object with the column " + column + ", not its bare value.");
    } else if (name == "key") {
      draft_.lose(place, "records are keyed by their table's key, or by partition_key_fields");
    } else if (name == "tls") {
      add_tls(value, false, sink);
    } else if (name == "sasl") {
      add_login(value, sink);
    } else if (name == "compression" && is_any(scalar(value), {"none", "gzip", "snappy", "lz4", "zstd"})) {
      sink.set("kafka.config.compression.type", scalar(value));
    } else if (is_any(name, {"max_in_flight", "timeout", "ack_replicas", "idempotent_write", "max_retries", "backoff",
                             "target_version", "client_id", "retry_as_batch", "metadata_max_age"})) {
      draft_.spare(place);
    } else if (name != "addresses" && name != "seed_brokers") {
      draft_.lose(place, "the Kafka sink has no such field");
    }
  }

  void add_kafka(const std::string& kind, const YAML::Node& fields) {
    Block& sink = add_sink("Kafka");
    const std::string servers = absl::StrJoin(scalars(at(fields, kind == "kafka" ? "addresses" : "seed_brokers")), ",");
    sink.set("bootstrap.servers",
             servers.empty() ? draft_.variable("KAFKA_BOOTSTRAP_SERVERS", "the brokers") : with_variables(servers));
    sink.set("tombstones", "false");
    for_each_field(fields, [&](const std::string& name, const YAML::Node& value) {
      add_kafka_field(fmt::format("output.{}.{}", kind, name), name, value, sink);
    });
  }

  void add_http_field(const std::string& name, const YAML::Node& value, Block& sink) {
    const std::string place = "output.http_client." + name;
    if (name == "headers") {
      for_each_field(value, [&](const std::string& header, const YAML::Node& text) {
        const bool is_type =
            RE2::FullMatch(header, "(?i)content-type") && scalar(text).find("${!") == std::string::npos;
        sink.set("headers." + header, is_type ? with_variables(scalar(text))
                                              : secret(scalar(text), "HTTP_" + header, "the value of that header"));
      });
    } else if (name == "basic_auth") {
      if (scalar(at(value, "enabled")) != "true") return;
      sink.set("username", with_variables(scalar(at(value, "username"))));
      sink.set("password", secret(scalar(at(value, "password")), "HTTP_PASSWORD", "the receiver's password"));
    } else if (name == "tls") {
      add_tls(value, false, sink);
    } else if (is_any(name, {"verb", "timeout", "retry_period", "max_retry_backoff"})) {
      sink.set(name, with_variables(scalar(value)));
    } else if (is_any(name, {"max_in_flight", "retries", "backoff_on"})) {
      draft_.spare(place);
    } else if (name != "url") {
      draft_.lose(place, "the Http sink has no such field");
    }
  }

  void add_http(const YAML::Node& fields) {
    Block& sink = add_sink("Http");
    const std::string url = scalar(at(fields, "url"));
    if (url.find("${!") != std::string::npos) draft_.lose("output.http_client.url", "it cannot vary with the record");
    // Any part of it may be a secret.
    sink.set("url", secret(url, "HTTP_URL", "the receiver's URL"));
    sink.set("batch_size", "1");
    for_each_field(fields,
                   [&](const std::string& name, const YAML::Node& value) { add_http_field(name, value, sink); });
  }

  JobDraft draft_;
  size_t outputs_ = 0;
};

}  // namespace

JobDraft import_redpanda(const std::filesystem::path& pipeline) {
  const std::string text = read_text_file(pipeline, most_imported_bytes);
  JobOrigin{pipeline.string()}.require_utf8(text);
  try {
    return RedpandaImport().run(YAML::Load(text));
  } catch (const YAML::Exception& error) {
    throw Failure(Fault::usage, fmt::format("{}:{}: the YAML is malformed", pipeline.string(), error.mark.line + 1),
                  "correct it");
  } catch (const Failure& failure) {
    throw failure.at(pipeline.string());
  }
}

}  // namespace millrace
