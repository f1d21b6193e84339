#include "node/definitions/data_sources.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <nlohmann/json.hpp>

#include "codecs/text/unicode.h"
#include "node/definitions/document_json.h"
#include "node/definitions/kept_secrets.h"
#include "node/definitions/server_access.h"
#include "node/http/message.h"

namespace millrace {
namespace {

constexpr std::string_view prefix = "connections/";

std::string key_of(const std::string& name) {
  return std::string(prefix) + name;
}

/// What the sealed secrets are bound to.
std::string context_of(const Json& record) {
  return json_text({prefix, record.at("name"), record.at("kind"), record.at("options")});
}

Json shown(Json record) {
  record.erase("sealed");
  return record;
}

}  // namespace

void require_name(std::string_view what, const std::string& name) {
  static const RE2 fitting(R"([^/\p{Cc}]{1,64})");
  if (is_valid_utf8(name) && RE2::FullMatch(name, fitting) && name != "." && name != "..") return;
  throw Failure(Fault::usage,
                fmt::format("a {}'s name must have 1 to 64 characters, with no / and no control character, and cannot "
                            "be . or ..",
                            what),
                "choose another name");
}

void require_room(std::string_view what, size_t bytes) {
  constexpr size_t other_members = 4096;
  if (bytes + other_members <= Records::most_value_bytes) return;
  throw Failure(Fault::usage,
                fmt::format("the {} is larger than the {} KiB that a node stores of one", what,
                            (Records::most_value_bytes - other_members) >> 10),
                "shorten it; a pattern can stand for many tables");
}

std::optional<Json> DataSources::find(const std::string& name) const {
  const std::optional<StoredRecord> stored = name.empty() ? std::nullopt : records_->get(key_of(name));
  return stored ? std::optional(decode_record(*stored)) : std::nullopt;
}

Json DataSources::list() const {
  Json all = Json::array();
  for (const StoredRecord& stored : records_->list(std::string(prefix))) all.push_back(shown(decode_record(stored)));
  return all;
}

DocumentBlock DataSources::opened(const Json& record) const {
  const BlockDeclaration& declaration = connection_declaration(record.at("kind").get<std::string>());
  const JobOrigin origin{.name = "the data source " + record.at("name").get<std::string>()};
  JsonBlocks json;
  DocumentBlock block = read_block(declaration, json.block(record.at("options"), declaration, 0), origin);
  if (custody_->clustered()) Custody::refuse_kept_secrets(std::array{&block}, origin);
  Custody::put_secrets(std::array{&block}, custody_->open(record.value("sealed", ""), context_of(record)));
  return block;
}

void DataSources::read(const std::string& name, const Json& given,
                       const std::function<void(DocumentBlock&, const JobOrigin&)>& use) const {
  const BlockDeclaration& declaration = connection_declaration(given.value("kind", ""));
  const JobOrigin origin = custody_->confinement().origin(std::string(JsonBlocks::origin_name));
  const auto stored = [&] {
    const std::optional<Json> record = find(name);
    return record ? std::vector{opened(*record)} : std::vector<DocumentBlock>();
  };
  JsonBlocks json;
  json.naming_blocks([&] {
    const Json options = given.value("options", Json::object());
    DocumentBlock block =
        read_block(declaration, json.block(options, declaration, json.line_for("data source")), origin);
    custody_->tidy(std::array{&block}, origin);
    restore_kept_secrets(block, {.stored = stored}, origin);
    use(block, origin);
  });
}

Json DataSources::save(const std::string& name, const Json& given) const {
  require_name("data source", name);
  Json record;
  read(name, given, [&](DocumentBlock& block, const JobOrigin& origin) {
    DocumentBlock resolved = block;
    const Custody::Secrets secrets = custody_->take_secrets(std::array{&block}, origin);
    if (custody_->resolve_for_a_check(std::array{&resolved}, origin, false)) {
      ServerBlock(*resolved.declaration, settings_of(resolved, origin)).check_options();
    }
    record = {{"name", name}, {"kind", given.at("kind")}, {"options", options_json(block)}};
    record["sealed"] = custody_->seal(secrets, context_of(record));
  });
  record["updated_at"] = milliseconds_now();
  std::string value = encode_record(record);
  require_room("data source", value.size());
  records_->commit({.writes = {{.key = key_of(name), .value = std::move(value)}}});
  return shown(std::move(record));
}

void DataSources::remove(const std::string& name) const {
  if (!records_->get(key_of(name))) throw HttpRefusal(404, fmt::format("there is no data source '{}'", name));
  records_->commit({.writes = {{.key = key_of(name)}}});
}

ServerBlock DataSources::trial(const std::string& name, const Json& given) const {
  std::optional<ServerBlock> server;
  read(name, given, [&](DocumentBlock& block, const JobOrigin& origin) {
    custody_->resolve(std::array{&block}, origin);
    server.emplace(*block.declaration, settings_of(block, origin)).check_options();
  });
  return *server;
}

Json DataSources::options_of(const Json& block, const BlockDeclaration& plugin,
                             std::optional<DocumentBlock>& saved) const {
  Json own = block.value("options", Json::object());
  const std::string name = block.value("connection", Json()).is_null() ? "" : block["connection"].get<std::string>();
  if (name.empty() || !own.is_object()) return own;
  const std::optional<Json> record = find(name);
  if (!record) throw Failure(Fault::usage, fmt::format("there is no data source '{}'", name), "save it first");
  if (record->at("kind") != std::string(connection_kind_of(plugin))) {
    throw Failure(Fault::usage, fmt::format("the data source '{}' does not suit {}", name, plugin.name),
                  "choose one of the plugin's kind");
  }
  saved = opened(*record);
  Json options = record->at("options");
  if (own.contains("password")) options.erase("password_file");
  if (own.contains("password_file")) options.erase("password");
  if (options.contains("kafka.config") && own.value("kafka.config", Json()).is_object()) {
    options["kafka.config"].update(own["kafka.config"]);
    own.erase("kafka.config");
  }
  options.update(own);
  return options;
}

}  // namespace millrace
