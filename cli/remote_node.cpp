#include "cli/remote_node.h"

#include <fmt/core.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "codecs/text/unicode.h"
#include "config/job_limits.h"
#include "connectors/url.h"
#include "model/file.h"
#include "model/text.h"
#include "node/api/access.h"
#include "node/http/listen_settings.h"
#include "node/operations/replies.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

std::string from_environment(const char* name, const std::string& given = {}) {
  const char* const value = std::getenv(name);
  return !given.empty() || value == nullptr ? given : value;
}

/// Read by the parser that will send to it, so that both see the same host.
std::string checked_url(const std::string& text, bool plain_http) {
  const bool has_scheme = text.find("://") != std::string::npos;
  const std::optional<Url> url = Url::parse(has_scheme ? text : "https://" + text);
  // It is not repeated, since it may hold a password.
  if (!url || !url->is_web() || !(url->user + url->password + url->query + url->fragment).empty())
    throw Failure(Fault::usage, "that is not the URL of a node", "give --node one such as https://HOST:7070");
  const std::string& host = url->host;
  const bool is_near = is_loopback(std::string(without_brackets(host)));
  if (!has_scheme) return (is_near || plain_http ? "http://" : "https://") + text;
  if (url->scheme == "http" && !is_near && !plain_http) {
    throw Failure(Fault::usage, fmt::format("the token would go to {} unencrypted", host),
                  "use https; or, if the network is safe, add --allow-plain-http");
  }
  return text;
}

std::string token_for(const NodeArguments& arguments) {
  if (const std::string file = from_environment("MILLRACE_TOKEN_FILE", arguments.token_file); !file.empty())
    return read_token(file);
  if (const std::string token(trimmed(from_environment("MILLRACE_TOKEN"))); !token.empty()) return token;
  // Where a node whose file is in this folder makes its own.
  if (const char* const own = "state/token"; std::filesystem::exists(own)) return read_token(own);
  throw Failure(Fault::usage, "the node's token is not given",
                "give --token-file, or set MILLRACE_TOKEN_FILE; a node says where its token is when it starts");
}

}  // namespace

bool environment_names_a_node() {
  return !from_environment("MILLRACE_NODE").empty();
}

std::vector<std::string> node_urls(const std::string& list, bool plain_http) {
  std::vector<std::string> urls;
  for (const std::string_view url : split(list.empty() ? std::string_view("127.0.0.1:7070") : list, ','))
    urls.push_back(checked_url(std::string(trimmed(url)), plain_http));
  return urls;
}

RemoteNode::RemoteNode(const NodeArguments& arguments)
    : urls_(node_urls(from_environment("MILLRACE_NODE", arguments.url), arguments.plain_http)),
      client_{.token = token_for(arguments), .ca_file = from_environment("MILLRACE_TLS_CA", arguments.ca_file)} {
  if (!client_.ca_file.empty() && !std::filesystem::exists(client_.ca_file))
    throw Failure(Fault::usage, "there is no file " + client_.ca_file.string(), "give --tls-ca a file of certificates");
}

/// A call itself is never repeated at the next node, since it may have been carried out.
void RemoteNode::choose_node() {
  for (const std::string& url : urls_) {
    client_.url = url;
    try {
      if (&url == &urls_.back() || client_.send({.method = "GET", .target = "/api/v1/session"}, 3s).status < 500)
        return;
    } catch (const Failure&) {
      continue;
    }
  }
}

HttpResponse RemoteNode::send(const std::string& method, const std::string& target, const Json& body,
                              std::chrono::milliseconds patience) {
  if (client_.url.empty()) choose_node();
  try {
    return client_.send({.method = method, .target = target, .body = body.is_null() ? "" : json_text(body)}, patience);
  } catch (const Failure&) {
    client_.url.clear();
    throw;
  }
}

std::string RemoteNode::call_for_text(const std::string& method, const std::string& target, const Json& body,
                                      std::chrono::milliseconds patience) {
  HttpResponse response = send(method, target, body, patience);
  require_success(response);
  return std::move(response.body);
}

Json RemoteNode::call(const std::string& method, const std::string& target, const Json& body,
                      std::chrono::milliseconds patience) {
  return json_of(send(method, target, body, patience));
}

Json RemoteNode::get(const std::string& target) {
  return call("GET", target, nullptr);
}

Json submission_of(const std::filesystem::path& file, const std::vector<std::string>& variables) {
  const std::string text = read_text_file(file, most_job_file_bytes);
  if (!is_valid_utf8(text) ||
      !std::ranges::all_of(variables, [](const std::string& each) { return is_valid_utf8(each); }))
    throw Failure(Fault::usage, file.string() + ": the file, or a value of -i, is not UTF-8", "save it as UTF-8");
  return {{"text", text}, {"file_name", file.filename().string()}, {"variables", variables}};
}

}  // namespace millrace
