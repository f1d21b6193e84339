#include "node/cluster/cluster_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <deque>

#include "config/connection_options.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view etcd_group = "etcd.";

struct Address {
  std::string scheme;
  std::string host;
  /// With its colon; may be empty.
  std::string port;
};

Address read_address(const Settings& node, std::string_view option, std::string_view text) {
  static const RE2 shape(R"((?:(https?)://)?(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{1,5})?/?)");
  Address address;
  if (!RE2::FullMatch(std::string(trimmed(text)), shape, &address.scheme, &address.host, &address.port) ||
      (!address.port.empty() && parse_number<uint16_t>(address.port.substr(1)).value_or(0) == 0)) {
    node.reject(option, fmt::format("'{}' has something that is not an address", option),
                "write HOST:PORT or https://HOST:PORT");
  }
  return address;
}

/// The options of any connection, under `etcd`.
std::vector<Option> connection_options() {
  static std::deque<std::string> names;
  std::vector<Option> options = joined({password_options(), tls_options("disabled")});
  for (Option& option : options) option.name = names.emplace_back(fmt::format("{}{}", etcd_group, option.name));
  return options;
}

etcd::Access read_access(const Settings& node) {
  etcd::Access access{.tls = read_tls(node, etcd_group),
                      .username = node.text("etcd.username"),
                      .password = read_password(node, etcd_group)};
  if (access.tls.mode == TlsMode::preferred) {
    node.reject("etcd.tls.mode", "a port of etcd has TLS or has not, so 'preferred' cannot be", "choose another mode");
  }
  if (access.username.empty() == (node.has("etcd.password") || node.has("etcd.password_file"))) {
    node.reject("etcd.username", "'etcd.username' and its password go together", "set both or neither");
  }
  std::vector<Address> addresses;
  for (const std::string& list : node.list("etcd.endpoints")) {
    for (const std::string_view text : split(list, ','))
      addresses.push_back(read_address(node, "etcd.endpoints", text));
  }
  if (addresses.empty()) node.reject("etcd.endpoints", "'etcd.endpoints' is empty", "name etcd, or remove the option");
  if (addresses.front().scheme == "https" && !node.has("etcd.tls.mode")) access.tls.mode = TlsMode::verify_identity;
  for (const auto& [scheme, host, port] : addresses) {
    if (!scheme.empty() && (scheme == "http") != (access.tls.mode == TlsMode::disabled)) {
      node.reject("etcd.endpoints",
                  fmt::format("the endpoint {}://{} does not fit the others, or etcd.tls", scheme, host),
                  "use TLS for all endpoints or for none");
    }
    access.endpoints.push_back(host + (port.empty() ? ":2379" : port));
  }
  return access;
}

std::string read_advertise(const Settings& node) {
  if (!node.has("advertise")) {
    if (RE2::PartialMatch(node.text("listen"), R"(^(0\.0\.0\.0|\[::\]|):\d+$)")) {
      node.reject("listen", "'listen' names no host by which the other nodes could reach this one",
                  "set advertise, such as \"https://a.example.com:7070\"");
    }
    return {};
  }
  auto [scheme, host, port] = read_address(node, "advertise", node.text("advertise"));
  if (scheme.empty()) {
    scheme = node.has("tls.cert_file") ? "https" : "http";
    if (port.empty()) node.reject("advertise", "'advertise' has no port", "write HOST:PORT, or a URL");
  }
  return fmt::format("{}://{}{}", scheme, host, port);
}

}  // namespace

std::vector<Option> cluster_options() {
  static const std::vector<Option> options = joined(
      {{{.name = "advertise",
         .help = "In a cluster, where the other nodes reach this one: a URL, or `HOST:PORT`. The default is `listen`."},
        {.name = "tls.ca_file",
         .type = OptionType::path,
         .help =
             "In a cluster, the authorities that may sign the other nodes' certificates. The default is the system's."},
        {.name = "etcd.endpoints",
         .type = OptionType::list,
         .help = "Makes the node one of a cluster. Each is `HOST:PORT` or a URL; `https://` turns TLS on."},
        {.name = "etcd.prefix", .fallback = "/millrace", .help = "Nodes with the same prefix form one cluster."},
        {.name = "etcd.lease",
         .type = OptionType::duration,
         .fallback = "5s",
         .help = "How long the node may be silent before others take its jobs. Rounded up to seconds.",
         .least = 1000,
         .most = 600'000},
        {.name = "etcd.username", .help = "A user of etcd who may read and write the keys under `etcd.prefix`."}},
       connection_options()});
  return options;
}

bool is_clustered(const Settings& node) {
  if (node.has("etcd.endpoints")) return !read_cluster_options(node).etcd.endpoints.empty();
  for (const Option& option : cluster_options()) {
    if (!node.has(option.name)) continue;
    node.reject(option.name, fmt::format("'{}' is only for a node of a cluster", option.name),
                "set etcd.endpoints too, or remove it");
  }
  return false;
}

ClusterOptions read_cluster_options(const Settings& node) {
  const std::string prefix = node.text("etcd.prefix");
  return {.etcd = read_access(node),
          .prefix = prefix.ends_with('/') ? prefix : prefix + '/',
          .lease = std::chrono::ceil<std::chrono::seconds>(node.duration("etcd.lease")),
          .advertise = read_advertise(node),
          .ca_file = node.path("tls.ca_file")};
}

}  // namespace millrace
