#include "node/definitions/server_access.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/declaring.h"
#include "config/hocon/deferred.h"
#include "config/words.h"
#include "connectors/job.h"
#include "connectors/mysql/options/address.h"
#include "model/failure.h"
#include "node/definitions/secrets.h"

namespace millrace {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Names names) {
  return std::ranges::find(names, name) != names.end();
}

bool decides_the_place(const DocumentOption& set) {
  const std::string_view name = set.option->name;
  if (name == "kafka.config") {
    const Secrecy secrecy = secrecy_of(*set.option, set.key);
    const Names topics = {"ssl", "sasl", "security", "https", "broker.address", "client.dns"};
    return (secrecy == Secrecy::none || secrecy == Secrecy::address) &&
           std::ranges::any_of(topics, [&](std::string_view one) { return set.key.find(one) != std::string::npos; });
  }
  return is_under(name, "tls") ||
         is_one_of(name, {"hostname", "port", "url", "dsn", "properties", "bootstrap.servers", "sasl_mechanism"});
}

/// A MySQL address less its user and database, which may change without the password going elsewhere.
std::string servers_of(const std::string& address) {
  if (has_deferred(address)) return address;
  try {
    const MysqlAddress parsed = parse_address(address);
    std::string text;
    for (const HostAndPort& host : parsed.hosts) text += fmt::format("{} {}\n", host.host, host.port.value_or(0));
    for (const auto& [name, value] : parsed.parameters) text += fmt::format("{}={:?}\n", name, value);
    return "parsed\n" + text;
  } catch (const Failure&) {
    return "unparsed\n" + address;
  }
}

std::map<std::string, std::string> place_of(const DocumentBlock& block, const DocumentBlock& stored) {
  std::map<std::string, std::string> place;
  for (const DocumentOption& set : block.options) {
    if (!decides_the_place(set)) continue;
    const std::string_view name = set.option->name;
    const DocumentOption* value = set.text == kept_secret() ? stored.find(name, set.key) : &set;
    const std::string& text = value == nullptr ? set.text : value->text;
    // Left unset, tls.mode follows the certificates.
    const bool is_default = text == set.option->fallback && set.key.empty() && block.find("tls.cert_file") == nullptr;
    const bool is_mysql_address = (name == "url" || name == "dsn") && server_kind_of(*block.declaration) == "mysql";
    if (!is_default) place[set.name()] = is_mysql_address ? servers_of(text) : text;
  }
  return place;
}

std::map<const BlockDeclaration*, BlockDeclaration> access_declarations() {
  std::map<const BlockDeclaration*, BlockDeclaration> all;
  for (const auto& plugins : {job_grammar().sources, job_grammar().sinks}) {
    for (const BlockDeclaration* plugin : plugins) {
      BlockDeclaration& access = all[plugin] = *plugin;
      std::erase_if(access.options, [](const Option& option) { return !is_access_option(option.name); });
    }
  }
  return all;
}

}  // namespace

bool is_access_option(std::string_view name) {
  return is_under(name, "tls") || is_under(name, "grpc") ||
         is_one_of(name, {"hostname", "port", "url", "dsn", "username", "password", "password_file", "properties",
                          "connect.timeout.ms", "read.timeout", "keepalive.interval.ms", "bootstrap.servers",
                          "kafka.config", "sasl_mechanism"});
}

std::string_view connection_kind_of(const BlockDeclaration& block) {
  return declares(block, "dsn") ? "" : server_kind_of(block);
}

const BlockDeclaration& access_declaration(const BlockDeclaration& plugin) {
  static const std::map<const BlockDeclaration*, BlockDeclaration> all = access_declarations();
  return all.at(&plugin);
}

const BlockDeclaration& connection_declaration(std::string_view kind) {
  for (const BlockDeclaration* source : job_grammar().sources) {
    if (!kind.empty() && connection_kind_of(*source) == kind) return access_declaration(*source);
  }
  throw Failure(Fault::usage, "the kind of a data source must be " + alternatives(connection_kinds), "choose one");
}

bool goes_to_the_same_place(const DocumentBlock& block, const DocumentBlock& stored) {
  return server_kind_of(*block.declaration) == server_kind_of(*stored.declaration) &&
         place_of(block, stored) == place_of(stored, stored);
}

}  // namespace millrace
