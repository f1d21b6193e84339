#include "node/definitions/secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "config/hocon/deferred.h"
#include "config/words.h"
#include "connectors/kafka/client/client_properties.h"
#include "connectors/kafka/client/jaas.h"
#include "connectors/kafka/client/property_rules.h"
#include "connectors/mysql/options/address.h"
#include "connectors/server_block.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t nowhere = std::string_view::npos;
/// Stands for a variable while the text around it is judged.
constexpr char mask = '\1';

std::string masked(std::string_view text, bool takes_defaults) {
  std::string whole;
  for (const TextPiece& piece : pieces_of(text)) {
    if (piece.kind == TextPiece::Kind::literal) {
      whole += piece.text;
    } else {
      whole += takes_defaults && piece.fallback ? masked(*piece.fallback, true) : std::string(1, mask);
    }
  }
  return whole;
}

bool has_literal(std::string_view text) {
  return text.find_first_not_of(mask) != nowhere;
}

std::string_view after(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return at == nowhere ? std::string_view() : text.substr(at + 1);
}

size_t scheme_size(std::string_view address) {
  constexpr std::array<std::string_view, 6> schemes = {"jdbc:mysql://", "jdbc:mariadb://", "mysql://",
                                                       "mariadb://",    "http://",         "https://"};
  const auto* found = std::ranges::find_if(schemes, [&](std::string_view one) { return address.starts_with(one); });
  return found == schemes.end() ? 0 : found->size();
}

bool address_has_secret(std::string_view address) {
  // On the web a token may stand for the user, or in a parameter of any name.
  const bool is_web = address.starts_with("http://") || address.starts_with("https://");
  address.remove_prefix(scheme_size(address));
  const std::string_view login = address.substr(0, address.rfind('@') == nowhere ? 0 : address.rfind('@'));
  if (has_literal(is_web && login.find(':') == nowhere ? login : after(login, ':'))) return true;
  return std::ranges::any_of(split(after(address, '?'), '&'), [&](std::string_view parameter) {
    return (is_web || names_a_secret(parameter.substr(0, parameter.find('=')))) && has_literal(after(parameter, '='));
  });
}

bool header_has_secret(std::string_view value) {
  if (value.starts_with("Bearer ") || value.starts_with("Basic ")) value = after(value, ' ');
  return has_literal(value);
}

bool headers_have_secret(std::string_view headers) {
  return std::ranges::any_of(split(headers, ','), [](std::string_view header) {
    return header_has_secret(trimmed(header.find(':') == nowhere ? header : after(header, ':')));
  });
}

bool shows_secret(Secrecy secrecy, std::string_view text) {
  if (secrecy == Secrecy::address) return address_has_secret(text);
  if (secrecy == Secrecy::header) return header_has_secret(text);
  if (secrecy == Secrecy::headers) return headers_have_secret(text);
  const auto login = secrecy == Secrecy::jaas ? parse_jaas_login(text) : std::nullopt;
  return has_literal(login ? login->password : text);
}

Secrecy secrecy_of_property(std::string_view key) {
  const auto spelling = other_spellings().find(key);
  const std::string_view name = spelling == other_spellings().end() ? key : spelling->second;
  if (name == "sasl.jaas.config") return Secrecy::jaas;
  if (name.ends_with(".url")) return Secrecy::address;
  const bool secret = names_a_secret(name) || is_secret_property(name) || name.ends_with("user.info");
  return secret ? Secrecy::whole : Secrecy::none;
}

/// A header of any other name may carry a token.
Secrecy secrecy_of_header(std::string_view key) {
  const std::string name = lower_case(key);
  return name == "content-type" || name == "accept" || name == "user-agent" ? Secrecy::none : Secrecy::header;
}

/// The address without its password, if that leaves it the same in all else.
std::optional<std::pair<std::string, std::string>> split_password(const std::string& text) {
  const size_t at = text.rfind('@');
  const size_t colon = text.find(':', scheme_size(text));
  if (has_deferred(text) || at == nowhere || colon > at) return std::nullopt;
  try {
    std::string rest = text.substr(0, colon) + text.substr(at);
    const MysqlAddress whole = parse_address(text);
    const MysqlAddress left = parse_address(rest);
    const bool same = left.hosts == whole.hosts && left.user == whole.user && left.database == whole.database &&
                      left.parameters == whole.parameters;
    if (!same || has_deferred(whole.password)) return std::nullopt;
    return std::pair(std::move(rest), whole.password);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

bool mentions_kept_secret(std::string_view text) {
  return has_deferred(text) && std::ranges::any_of(pieces_of(text), [](const TextPiece& piece) {
           return piece.kind != TextPiece::Kind::literal &&
                  (piece.text == kept_secret_name || mentions_kept_secret(piece.fallback.value_or("")));
         });
}

void check_placing(const DocumentOption& set, const JobOrigin& origin) {
  const bool kept_whole = set.text == kept_secret() && secrecy_of(*set.option, set.key) != Secrecy::none;
  if ((!kept_whole && mentions_kept_secret(set.text)) || std::ranges::any_of(set.items, mentions_kept_secret)) {
    origin.reject(set.line, fmt::format("'{}' cannot take a kept secret", set.option->name),
                  "leave it as the whole value of the option that it was given for");
  }
  const std::string_view name = set.option->name;
  if ((name == "hostname" || name == "bootstrap.servers") && set.text.find('@') != nowhere) {
    origin.reject(set.line, fmt::format("{} holds a login", name), "move it to username and password");
  }
}

}  // namespace

Secrecy secrecy_of(const Option& option, std::string_view key) {
  if (option.name == "kafka.config" || option.name == "properties") return secrecy_of_property(key);
  if (option.name == "headers" && option.type == OptionType::map) return secrecy_of_header(key);
  if (option.type != OptionType::secret) return Secrecy::none;
  if (option.name == "dsn" || option.name.ends_with("url")) return Secrecy::address;
  return option.name == "grpc.headers" ? Secrecy::headers : Secrecy::whole;
}

bool holds_secret(const DocumentOption& set) {
  const Secrecy secrecy = secrecy_of(*set.option, set.key);
  if (secrecy == Secrecy::none) return false;
  if (set.text.find(mask) != nowhere) return true;
  return shows_secret(secrecy, masked(set.text, false)) || shows_secret(secrecy, masked(set.text, true));
}

void tidy_secrets(DocumentBlock& block, const JobOrigin& origin) {
  block.for_each_option([&](const DocumentOption& set) { check_placing(set, origin); });
  if (server_kind_of(*block.declaration) != "mysql") return;
  for (const std::string_view name : {"url", "dsn"}) {
    const DocumentOption* address = block.find(name);
    const auto parts = address == nullptr ? std::nullopt : split_password(address->text);
    // An optional password gives way to the address's when its variable is not set.
    const auto variable = lone_variable(block.text("password"));
    if (!parts || (variable && variable->kind == TextPiece::Kind::optional)) continue;
    const LineNumber line = address->line;
    const bool has_own = block.find("password") != nullptr && block.text("password") != kept_secret();
    block.set(name, parts->first, line);
    if (!has_own && block.find("password_file") == nullptr && !parts->second.empty()) {
      block.set("password", parts->second, line);
    }
  }
}

}  // namespace millrace
