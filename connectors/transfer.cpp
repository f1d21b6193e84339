#include "connectors/transfer.h"

#include <curl/curl.h>

#include <array>
#include <utility>

namespace millrace {
namespace {

using CurlList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

CurlList list_of(const std::vector<std::string>& items, const char* first = nullptr) {
  curl_slist* list = first == nullptr ? nullptr : curl_slist_append(nullptr, first);
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  return {list, curl_slist_free_all};
}

struct KeptBody {
  std::string* text;
  size_t most_bytes;
};

size_t keep(const char* bytes, size_t /*one*/, size_t count, const KeptBody* body) {
  body->text->append(std::string_view(bytes, count).substr(0, body->most_bytes - body->text->size()));
  return count;
}

int gives_up(const std::function<bool()>* keep_waiting, curl_off_t /*total*/, curl_off_t /*received*/,
             curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return (*keep_waiting)() ? 0 : 1;
}

}  // namespace

Transfer::Transfer(Options options) : options_(std::move(options)), handle_(curl_easy_init(), curl_easy_cleanup) {}

template <typename Value>
void Transfer::set(int option, Value value) {
  curl_easy_setopt(handle_.get(), static_cast<CURLoption>(option), value);
}

void Transfer::begin(const char* protocols) {
  curl_easy_reset(handle_.get());
  set(CURLOPT_URL, options_.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, protocols);
  set(CURLOPT_PATH_AS_IS, 1L);
  if (!options_.uses_proxy) set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TIMEOUT_MS, options_.patience.count());
  set(CURLOPT_CONNECTTIMEOUT_MS, options_.connect_patience.count());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, gives_up);
  set(CURLOPT_XFERINFODATA, &options_.keep_waiting);

  const TlsSettings& tls = options_.tls;
  if (tls.mode == TlsMode::required) set(CURLOPT_SSL_VERIFYPEER, 0L);
  if (tls.mode == TlsMode::required || tls.mode == TlsMode::verify_ca) set(CURLOPT_SSL_VERIFYHOST, 0L);
  if (!tls.ca_file.empty()) {
    set(CURLOPT_CAINFO, tls.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (!tls.cert_file.empty()) {
    set(CURLOPT_SSLCERT, tls.cert_file.c_str());
    set(CURLOPT_SSLKEY, tls.key_file.c_str());
  }
}

Transfer::Reply Transfer::perform() {
  Reply reply;
  const KeptBody body{&reply.body, options_.most_reply_bytes};
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_WRITEFUNCTION, keep);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode result = curl_easy_perform(handle_.get());
  // Closing the connection may write there too.
  set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));
  if (result != CURLE_OK) {
    reply.trouble = curl_easy_strerror(result);
    reply.detail = detail[0] == '\0' ? reply.trouble : detail.data();
    reply.abandoned = result == CURLE_ABORTED_BY_CALLBACK;
  }
  long status = 0;
  const char* type = nullptr;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(handle_.get(), CURLINFO_CONTENT_TYPE, &type);
  curl_easy_getinfo(handle_.get(), CURLINFO_RETRY_AFTER, &retry_after);
  reply.status = static_cast<int>(status);
  reply.content_type = type == nullptr ? "" : type;
  reply.retry_after = std::chrono::seconds(retry_after);
  return reply;
}

Transfer::Reply Transfer::send(const Request& request) {
  // The library asks first for a large body unless it is told not to.
  const CurlList headers = list_of(request.headers, request.asks_first ? "Expect: 100-continue" : "Expect:");
  begin("http,https");
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_USERAGENT, "Millrace");
  set(CURLOPT_HTTPHEADER, headers.get());
  if (!request.body.empty()) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
  }
  return perform();
}

Transfer::Reply Transfer::connect() {
  begin("http,https");
  set(CURLOPT_CONNECT_ONLY, 1L);
  return perform();
}

Transfer::Reply Transfer::send(const Mail& mail) {
  const CurlList recipients = list_of(mail.recipients);
  const CurlList headers = list_of(mail.headers);
  begin("smtp,smtps");
  if (options_.tls.mode != TlsMode::disabled) set(CURLOPT_USE_SSL, long{CURLUSESSL_ALL});
  if (!mail.username.empty()) {
    set(CURLOPT_USERNAME, mail.username.c_str());
    set(CURLOPT_PASSWORD, mail.password.c_str());
  }
  set(CURLOPT_MAIL_FROM, mail.from.c_str());
  set(CURLOPT_MAIL_RCPT, recipients.get());
  set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  set(CURLOPT_HTTPHEADER, headers.get());
  const std::unique_ptr<curl_mime, decltype(&curl_mime_free)> message(curl_mime_init(handle_.get()), curl_mime_free);
  curl_mimepart* const part = curl_mime_addpart(message.get());
  curl_mime_data(part, mail.text.data(), mail.text.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "base64");
  set(CURLOPT_MIMEPOST, message.get());
  return perform();
}

}  // namespace millrace
