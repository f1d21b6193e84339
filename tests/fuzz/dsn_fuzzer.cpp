// Connection strings, and the other short texts in options. Input: a text, then a password.

#include <fmt/core.h>

#include "connectors/kafka/client/jaas.h"
#include "connectors/kafka/topic_template.h"
#include "connectors/mysql/options/address.h"
#include "tests/fuzz/support/fuzzing.h"

namespace millrace {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char byte : text) encoded += fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  return encoded;
}

std::string url_of(const MysqlAddress& address) {
  std::string url = fmt::format("mysql://{}:{}@", percent_encoded(address.user), percent_encoded(address.password));
  for (const HostAndPort& host : address.hosts) {
    url += fmt::format("[{}]{},", host.host, host.port ? fmt::format(":{}", *host.port) : "");
  }
  url.back() = '/';
  return url + percent_encoded(address.database);
}

void require_spelled_again(std::string_view text) {
  const MysqlAddress address = parse_address(text);
  const std::string url = url_of(address);
  require_same(url_of(unrefused("an address reads back", url, [&] { return parse_address(url); })), url,
               "an address reads back the same");
}

void require_password_kept(std::string_view password) {
  for (const std::string& text :
       {fmt::format("u:{}@tcp(h:1)/d", password), fmt::format("mysql://u:{}@h:1/d", percent_encoded(password))}) {
    const MysqlAddress address = unrefused("any password can be written", text, [&] { return parse_address(text); });
    require_same(address.password, password, "a password reads back");
    require(address.hosts == std::vector<HostAndPort>{{"h", 1}}, "a password names no host", text);
  }
}

}  // namespace

void fuzz(FuzzInput& input) {
  const ExactCopy copy(input.piece());
  const std::string_view text = copy.view();
  succeeds([&] { require_spelled_again(text); });
  require_password_kept(input.piece());
  parse_jaas_login(text);
  if (!text.empty()) require(is_legal_topic(legal_topic(std::string(text))), "any name makes a legal topic", text);
  static_cast<void>(TopicTemplate(text).pieces_for({"d", "t"}));
}

}  // namespace millrace
