#include "connectors/mysql/options/address.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "connectors/url.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr auto npos = std::string_view::npos;

/// The text before and after position `at`, or all of it and nothing.
std::pair<std::string_view, std::string_view> cut(std::string_view text, size_t at) {
  if (at == npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

/// Of a name, or of an IP address with its zone.
bool is_host_letter(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view(".-_:%").find(c) != npos;
}

HostAndPort parse_host(std::string_view text) {
  // An IPv6 address without brackets has no port.
  const bool bare_ipv6 = !text.starts_with('[') && std::ranges::count(text, ':') > 1;
  const size_t colon = bare_ipv6 ? npos : text.find(':', text.starts_with('[') ? text.find(']') : 0);
  auto [host, port] = cut(text, colon);
  host = without_brackets(host);
  const auto number = parse_number<uint16_t>(port);
  if (host.empty() || !std::ranges::all_of(host, is_host_letter) || (colon != npos && number.value_or(0) == 0)) {
    throw Failure(Fault::usage, "a host or its port is malformed",
                  "write host or host:port, with commas between several");
  }
  return {std::string(host), number};
}

void read_path(std::string_view path, MysqlAddress& address) {
  const auto [database, query] = cut(path, path.find('?'));
  address.database = url_unescaped(database);
  for (const std::string_view parameter : split(query, '&')) {
    const auto [name, value] = cut(parameter, parameter.find('='));
    if (!name.empty()) address.parameters[std::string(name)] = url_unescaped(value);
  }
}

MysqlAddress parse_url(std::string_view text) {
  const bool jdbc = text.starts_with("jdbc:");
  if (jdbc) text.remove_prefix(5);
  const size_t scheme_end = text.find("://");
  const std::string_view scheme = text.substr(0, scheme_end);
  if (scheme_end == npos || (scheme != "mysql" && scheme != "mariadb")) {
    throw Failure(Fault::usage, "this is not a MySQL URL", "write jdbc:mysql://host:port/");
  }
  text.remove_prefix(scheme_end + 3);
  MysqlAddress address;
  if (const size_t at = text.substr(0, jdbc ? text.find('?') : npos).rfind('@'); at != npos) {
    const auto [user, password] = cut(text.substr(0, at), text.substr(0, at).find(':'));
    address.user = url_unescaped(user);
    address.password = url_unescaped(password);
    text.remove_prefix(at + 1);
  }
  const size_t hosts_end = std::min(text.find_first_of("/?"), text.size());
  address.hosts = parse_hosts(text.substr(0, hosts_end));
  text.remove_prefix(hosts_end);
  read_path(text.substr(text.starts_with('/') ? 1 : 0), address);
  return address;
}

MysqlAddress parse_go_dsn(std::string_view text) {
  // As in the Go driver, the last slash and the last @ before it count, so a password needs no escapes.
  const auto [server, path] = cut(text, text.ends_with(')') ? npos : text.rfind('/'));
  std::string_view network = server;
  MysqlAddress address;
  if (const size_t at = server.rfind('@'); at != npos) {
    const auto [user, password] = cut(server.substr(0, at), server.substr(0, at).find(':'));
    address.user = user;
    address.password = password;
    network = server.substr(at + 1);
  }
  if (network.empty() || network == "tcp" || network == "tcp()") network = "tcp(127.0.0.1)";
  if (!network.starts_with("tcp(") || !network.ends_with(')')) {
    throw Failure(Fault::usage, "this is not a DSN for a TCP connection",
                  "write user:password@tcp(host:port)/database");
  }
  address.hosts = parse_hosts(network.substr(4, network.size() - 5));
  read_path(path, address);
  return address;
}

}  // namespace

std::vector<HostAndPort> parse_hosts(std::string_view text) {
  std::vector<HostAndPort> hosts;
  for (const std::string_view host : split(text, ',')) hosts.push_back(parse_host(trimmed(host)));
  return hosts;
}

MysqlAddress parse_address(std::string_view text) {
  const bool url = text.starts_with("jdbc:") || text.starts_with("mysql://") || text.starts_with("mariadb://");
  return url ? parse_url(text) : parse_go_dsn(text);
}

}  // namespace millrace
