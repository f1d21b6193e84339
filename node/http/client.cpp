#include "node/http/client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <memory>

namespace millrace {
namespace {

constexpr std::chrono::milliseconds connect_patience{3000};

size_t append_to(const char* bytes, size_t /*one*/, size_t count, std::string* body) {
  body->append(bytes, count);
  return count;
}

int gives_up(const std::function<bool()>* keep_waiting, curl_off_t /*total*/, curl_off_t /*received*/,
             curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return (*keep_waiting)() ? 0 : 1;
}

std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> header_list(const HttpRequest& request,
                                                                        const std::string& token) {
  HttpFields fields = request.headers;
  // A forwarded request brings those of its first connection.
  for (const char* name : {"host", "content-length", "transfer-encoding", "connection", "cookie", "accept-encoding"})
    fields.erase(name);
  fields["authorization"] = "Bearer " + token;
  fields["content-type"] = "application/json";
  fields["expect"] = "";
  curl_slist* list = nullptr;
  for (const auto& [name, value] : fields) list = curl_slist_append(list, fmt::format("{}: {}", name, value).c_str());
  return {list, curl_slist_free_all};
}

}  // namespace

HttpResponse NodeClient::send(const HttpRequest& request, std::chrono::milliseconds patience,
                              std::function<bool()> keep_waiting) const {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> call(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(call.get(), option, value); };
  const auto headers = header_list(request, token);
  const std::string whole_url = url.substr(0, url.find_last_not_of('/') + 1) + request.target;
  std::array<char, CURL_ERROR_SIZE> error{};
  HttpResponse response;
  set(CURLOPT_URL, whole_url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_PATH_AS_IS, 1L);
  // A proxy named in the environment would see the token.
  set(CURLOPT_PROXY, "");
  set(CURLOPT_CUSTOMREQUEST, request.method == "HEAD" ? "GET" : request.method.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  if (!request.body.empty()) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
  }
  if (!ca_file.empty()) {
    set(CURLOPT_CAINFO, ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_CONNECTTIMEOUT_MS, connect_patience.count());
  set(CURLOPT_TIMEOUT_MS, patience.count());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, gives_up);
  set(CURLOPT_XFERINFODATA, &keep_waiting);
  set(CURLOPT_ERRORBUFFER, error.data());
  set(CURLOPT_WRITEFUNCTION, append_to);
  set(CURLOPT_WRITEDATA, &response.body);
  if (const CURLcode code = curl_easy_perform(call.get()); code != CURLE_OK) {
    const char* const detail = error[0] == '\0' ? curl_easy_strerror(code) : error.data();
    throw Failure(Fault::transient,
                  fmt::format("the node at {} does not answer: {}", url,
                              code == CURLE_ABORTED_BY_CALLBACK ? "it has fallen silent" : detail),
                  "check that it runs, its address, and that its certificate is trusted");
  }
  long status = 0;
  const char* type = nullptr;
  curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(call.get(), CURLINFO_CONTENT_TYPE, &type);
  response.status = static_cast<int>(status);
  response.content_type = type == nullptr ? "" : type;
  return response;
}

}  // namespace millrace
