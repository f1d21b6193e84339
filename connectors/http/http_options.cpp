#include "connectors/http/http_options.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "config/connection_options.h"
#include "config/declaring.h"
#include "connectors/sink_options.h"
#include "connectors/url.h"
#include "model/failure.h"
#include "model/text.h"
#include "state/digest.h"

namespace millrace {
namespace {

constexpr int64_t day_in_milliseconds = 86'400'000;

Option time_option(std::string_view name, std::string_view fallback, std::string_view help,
                   std::vector<std::string_view> aliases = {}, int64_t least = 1) {
  return {name, OptionType::duration, fallback, help, std::move(aliases), {}, least, day_in_milliseconds};
}

std::vector<Option> request_options() {
  return {
      {.name = "url",
       .type = OptionType::secret,
       .help = "Where the requests go. It starts with `https://` or `http://`.",
       .required = true},
      {.name = "headers",
       .type = OptionType::map,
       .help = "Sent with each request. A `Content-Type` replaces the sink's own."},
      {.name = "array_mode",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "With `true`, a request's body is a JSON array of records. Otherwise it has one record a line."},
      {.name = "batch_size",
       .type = OptionType::integer,
       .fallback = "10000",
       .help = "The most records in a request. None waits for others to fill it.",
       .least = 1},
      {.name = "batch_bytes",
       .type = OptionType::size,
       .fallback = "1MiB",
       .help = "The most bytes in a request's body. A larger record goes alone.",
       .least = 1,
       .most = int64_t{1} << 30},
      {.name = "method",
       .type = OptionType::choice,
       .fallback = "POST",
       .help = "The requests' method.",
       .aliases = {"verb"},
       .choices = {"POST", "PUT", "PATCH"}},
      time_option("request_interval_ms", "0", "The least time from one answer to the next request.", {}, 0),
  };
}

std::vector<Option> login_options() {
  return {
      {.name = "bearer_token", .type = OptionType::secret, .help = "Sent as `Authorization: Bearer`."},
      {.name = "bearer_token_file",
       .type = OptionType::path,
       .help = "A file that holds the token, in place of `bearer_token`. It is read again for every request."},
      {.name = "username", .help = "The user for Basic authentication."},
  };
}

std::vector<Option> retry_options() {
  return {
      time_option("connect_timeout_ms", "12s", "How long connecting may take."),
      time_option("timeout", "60s", "How long a request may take, to the end of its answer.", {"socket_timeout_ms"}),
      {.name = "retry",
       .type = OptionType::integer,
       .help = "How often a request is tried again before the job fails. Unset: without end.",
       .aliases = {"retries"}},
      time_option("retry_backoff_multiplier_ms", "100ms",
                  "The wait before the first retry. Each further one doubles it.", {"retry_period"}),
      time_option("retry_backoff_max_ms", "10s", "The longest wait, unless `Retry-After` asks for more.",
                  {"max_retry_backoff"}),
  };
}

std::vector<Option> peer_options() {
  constexpr std::string_view no_signing = "The sink fetches and signs no tokens; keep one in `bearer_token_file`.";
  return {
      foreign_option("multi_table_sink_replica", "One writer posts every table, in order."),
      refused_option("params", "A query belongs in `url`."),
      refused_option("max_in_flight", "Requests go one at a time, which keeps their order."),
      refused_option("drop_on", "Nothing is dropped; `on_error = dead_letter` keeps what the receiver refuses."),
      refused_option("successful_on", "Only a 2xx status acknowledges a request."),
      refused_option("backoff_on", "The statuses that are tried again are fixed, and include 429."),
      refused_option("basic_auth", "The login is `username` and `password`."),
      refused_option("proxy_url", "The variables `https_proxy` and `http_proxy` name a proxy."),
      refused_option("oauth", no_signing),
      refused_option("oauth2", no_signing),
      refused_option("jwt", no_signing),
  };
}

/// A line end would begin another header.
bool fits_in_a_header(std::string_view value) {
  return std::ranges::none_of(value, [](unsigned char c) { return c != '\t' && std::iscntrl(c) != 0; });
}

bool is_header_name(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  });
}

void check_header(const MapEntry& header) {
  constexpr std::array<std::string_view, 8> own = {
      "host",   "content-length",   "transfer-encoding", "connection",
      "expect", "content-encoding", "idempotency-key",   "millrace-stream"};
  const auto reject = [&](std::string_view what, std::string remedy) {
    throw Failure(Fault::usage, fmt::format("the header {} {}", header.key, what), std::move(remedy)).at(header.place);
  };
  if (!is_header_name(header.key)) {
    throw Failure(Fault::usage, "a header's name has a character that HTTP forbids", "write Name = \"value\"")
        .at(header.place);
  }
  if (std::ranges::count(own, lower_case(header.key)) > 0) reject("is the sink's own", "remove it");
  if (trimmed(header.value).empty()) reject("is empty", "give it a value, or remove it");
  if (!fits_in_a_header(trimmed(header.value))) reject("has a line end or a control character", "remove that");
  if (header.value.find("${") != std::string::npos) {
    reject("has a ${...} in it that has no value", "set that variable; a header cannot vary with the record");
  }
}

/// Returns how many of them are logins.
int read_headers(const Settings& settings, HttpConfig& config) {
  int logins = 0;
  for (const MapEntry& header : settings.map("headers")) {
    check_header(header);
    const std::string name = lower_case(header.key);
    const std::string value(trimmed(header.value));
    if (name == "content-type") {
      config.content_type = value;
      continue;
    }
    logins += name == "authorization" ? 1 : 0;
    config.headers.push_back(fmt::format("{}: {}", header.key, value));
    config.secrets.push_back(value);
  }
  return logins;
}

void read_login(const Settings& settings, const Url& url, int logins_in_headers, HttpConfig& config) {
  config.username = settings.text("username");
  config.password = read_password(settings);
  config.bearer_token = {.literal = settings.text("bearer_token"), .file = settings.path("bearer_token_file")};
  const bool is_in_url = !url.user.empty() || !url.password.empty();
  int logins = logins_in_headers + (is_in_url ? 1 : 0);
  for (const std::string_view name : {"username", "bearer_token", "bearer_token_file"}) logins += settings.has(name);
  if (logins > 1) {
    settings.reject("url", "the sink has several logins",
                    "keep one of username, bearer_token, bearer_token_file, an Authorization header and one in url");
  }
  if (config.username.empty() && (settings.has("password") || settings.has("password_file"))) {
    settings.reject("username", "a password needs a 'username'", "add it; or, for a token, use bearer_token");
  }
  if (config.username.find(':') != std::string::npos) {
    settings.reject("username", "Basic authentication allows no colon in 'username'", "put the password in password");
  }
  if (settings.has("bearer_token")) {
    const std::string_view token = trimmed(config.bearer_token.literal);
    if (token.empty() || !fits_in_a_header(token)) {
      settings.reject("bearer_token", "'bearer_token' is not one line of text", "give the token alone");
    }
  }
  if (!is_in_url) return;
  config.username = url_unescaped(url.user);
  config.password.literal = url_unescaped(url.password);
}

TlsSettings read_web_tls(const Settings& settings, const Url& url) {
  TlsSettings tls = read_tls(settings);
  if (url.scheme == "https") {
    if (tls.mode >= TlsMode::required) return tls;
    settings.reject("tls.mode", "an https:// URL always uses TLS", "remove tls.mode, or write http://");
  }
  for (const std::string_view name : {"tls.mode", "tls.ca_file", "tls.cert_file"}) {
    if (!settings.has(name) || tls.mode == TlsMode::disabled) continue;
    settings.reject(name, fmt::format("'{}' is set, but an http:// URL has no TLS", name), "write https://");
  }
  return {.mode = TlsMode::disabled};
}

/// A path may be a webhook's secret. The query is left out, so that a token in it can change.
std::string public_name_of(const Url& url) {
  const std::string server = url.port.empty() ? url.host : url.host + ':' + url.port;
  return url.path == "/" ? server : fmt::format("{} [path {}]", server, digest(url.path).substr(0, 6));
}

}  // namespace

std::vector<Option> http_options() {
  return joined({request_options(), login_options(), password_options(), tls_options("verify_identity"),
                 retry_options(), record_sink_options(), peer_options()});
}

HttpConfig read_http_options(const Settings& settings, const JobFile& job) {
  const std::string address = settings.text("url");
  const std::optional<Url> url = Url::parse(address);
  if (!url || !(address.starts_with("http://") || address.starts_with("https://"))) {
    settings.reject("url", "'url' is not a web address",
                    "write https://HOST/PATH, with %20 for a space, and likewise for other special characters");
  }
  if (job.archives && settings.has("array_mode")) {
    settings.reject("array_mode", "the source's `archive` already says how records are joined", "keep one of them");
  }
  HttpConfig config{.url = address,
                    .public_name = public_name_of(*url),
                    .method = settings.text("method"),
                    .secrets = {url->path, url->query, url_unescaped(url->path), url_unescaped(url->query)},
                    .tls = read_web_tls(settings, *url),
                    .array_mode = settings.boolean("array_mode"),
                    .batch_size = static_cast<size_t>(settings.integer("batch_size")),
                    .batch_bytes = static_cast<size_t>(settings.integer("batch_bytes")),
                    .request_interval = settings.duration("request_interval_ms"),
                    .connect_timeout = settings.duration("connect_timeout_ms"),
                    .timeout = settings.duration("timeout"),
                    .first_backoff = settings.duration("retry_backoff_multiplier_ms"),
                    .longest_backoff = settings.duration("retry_backoff_max_ms")};
  if (settings.has("retry")) config.retries = settings.integer("retry");
  read_login(settings, *url, read_headers(settings, config), config);
  return config;
}

std::string authorization_of(const HttpConfig& config) {
  if (!config.username.empty() || !config.password.literal.empty()) {
    return "Basic " + absl::Base64Escape(config.username + ':' + config.password.reveal());
  }
  const std::string token(trimmed(config.bearer_token.reveal()));
  if (!config.bearer_token.file.empty() && (token.empty() || !fits_in_a_header(token))) {
    throw Failure(Fault::environment, config.bearer_token.file.string() + " does not hold one line of text",
                  "put the token alone in it");
  }
  return token.empty() ? "" : "Bearer " + token;
}

}  // namespace millrace
