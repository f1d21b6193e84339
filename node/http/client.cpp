#include "node/http/client.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "connectors/transfer.h"

namespace millrace {
namespace {

std::vector<std::string> headers_of(const HttpRequest& request, const std::string& token) {
  HttpFields fields = request.headers;
  // A forwarded request brings those of its first connection.
  for (const char* name :
       {"host", "content-length", "transfer-encoding", "connection", "cookie", "accept-encoding", "expect"})
    fields.erase(name);
  fields["authorization"] = "Bearer " + token;
  fields["content-type"] = "application/json";
  std::vector<std::string> headers;
  headers.reserve(fields.size());
  for (const auto& [name, value] : fields) headers.push_back(fmt::format("{}: {}", name, value));
  return headers;
}

}  // namespace

HttpResponse NodeClient::send(const HttpRequest& request, std::chrono::milliseconds patience,
                              std::function<bool()> keep_waiting) const {
  Transfer transfer({.url = url.substr(0, url.find_last_not_of('/') + 1) + request.target,
                     .tls = {TlsMode::verify_identity, ca_file},
                     .patience = patience,
                     .connect_patience = std::chrono::seconds(3),
                     // A proxy named in the environment would see the token.
                     .uses_proxy = false,
                     .keep_waiting = std::move(keep_waiting)});
  Transfer::Reply reply = transfer.send(Transfer::Request{.method = request.method == "HEAD" ? "GET" : request.method,
                                                          .headers = headers_of(request, token),
                                                          .body = request.body});
  if (!reply.trouble.empty()) {
    throw Failure(
        Fault::transient,
        fmt::format("the node at {} does not answer: {}", url, reply.abandoned ? "it has fallen silent" : reply.detail),
        "check that it runs, its address, and that its certificate is trusted");
  }
  HttpResponse response;
  response.status = reply.status;
  response.content_type = std::move(reply.content_type);
  response.body = std::move(reply.body);
  return response;
}

}  // namespace millrace
