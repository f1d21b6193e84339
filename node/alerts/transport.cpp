#include "node/alerts/transport.h"

#include <curl/curl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <memory>
#include <random>

#include "model/failure.h"
#include "model/text.h"
#include "node/alerts/wording.h"

namespace millrace {
namespace {

using CurlList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

CurlList list_of(const std::vector<std::string>& items) {
  curl_slist* list = nullptr;
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  return {list, curl_slist_free_all};
}

class Transfer {
 public:
  Transfer(const std::string& url, const char* protocols, const std::filesystem::path& ca_file,
           const std::stop_token& stop) {
    constexpr long patience_seconds = 15;
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, protocols);
    set(CURLOPT_TIMEOUT, patience_seconds);
    set(CURLOPT_NOSIGNAL, 1L);
    if (!ca_file.empty()) {
      set(CURLOPT_CAINFO, ca_file.c_str());
      set(CURLOPT_CAPATH, nullptr);
    }
    set(CURLOPT_WRITEFUNCTION, +[](char*, size_t, size_t size, void*) { return size; });
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFODATA, &stop);
    set(
        CURLOPT_XFERINFOFUNCTION, +[](void* token, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return static_cast<const std::stop_token*>(token)->stop_requested() ? 1 : 0;
        });
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }
  [[nodiscard]] CURL* handle() const { return handle_.get(); }

  [[nodiscard]] CURLcode run() const { return curl_easy_perform(handle()); }
  [[nodiscard]] long status() const {
    long status = 0;
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

 private:
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

void post(const Contact& contact, const std::string& body, const std::stop_token& stop) {
  const CurlList headers = list_of({"Content-Type: application/json", "Expect:"});
  Transfer transfer(std::string(trimmed(contact.url.reveal())), "http,https", contact.ca_file, stop);
  transfer.set(CURLOPT_HTTPHEADER, headers.get());
  transfer.set(CURLOPT_USERAGENT, "Millrace");
  transfer.set(CURLOPT_POSTFIELDS, body.c_str());
  // The library's longer texts quote the URL, and a reply may.
  const CURLcode result = transfer.run();
  if (result == CURLE_OK && transfer.status() / 100 == 2) return;
  throw Failure(Fault::transient,
                result == CURLE_OK ? fmt::format("the webhook answered {}", transfer.status())
                                   : fmt::format("the webhook failed: {}", curl_easy_strerror(result)),
                "check the contact in the node's file");
}

CurlList mail_headers(const Contact& contact, std::span<const Notice> notices) {
  const int64_t now = milliseconds_now();
  const std::string& from = contact.server.from;
  return list_of({fmt::format("Date: {:%a, %d %b %Y %T} +0000", fmt::gmtime(now / 1000)), "From: " + from,
                  fmt::format("To: {}", fmt::join(contact.addresses, ",\r\n ")), "Subject: " + subject_of(notices),
                  fmt::format("Message-ID: <{}.{}{}>", now, std::random_device()(), from.substr(from.find('@'))),
                  "Auto-Submitted: auto-generated"});
}

void mail(const Contact& contact, std::span<const Notice> notices, const std::string& node,
          const std::stop_token& stop) {
  const MailServer& server = contact.server;
  const CurlList recipients = list_of(contact.addresses);
  const CurlList headers = mail_headers(contact, notices);
  std::string detail(CURL_ERROR_SIZE, '\0');
  Transfer transfer(server.url, "smtp,smtps", server.ca_file, stop);
  transfer.set(CURLOPT_ERRORBUFFER, detail.data());
  if (server.tls != TlsMode::disabled) transfer.set(CURLOPT_USE_SSL, long{CURLUSESSL_ALL});
  if (server.tls == TlsMode::required) {
    transfer.set(CURLOPT_SSL_VERIFYPEER, 0L);
    transfer.set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!server.username.empty()) {
    transfer.set(CURLOPT_USERNAME, server.username.c_str());
    transfer.set(CURLOPT_PASSWORD, server.password.reveal().c_str());
  }
  transfer.set(CURLOPT_MAIL_FROM, server.from.c_str());
  transfer.set(CURLOPT_MAIL_RCPT, recipients.get());
  // One address that has gone must not silence the others.
  transfer.set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  transfer.set(CURLOPT_HTTPHEADER, headers.get());
  const std::unique_ptr<curl_mime, decltype(&curl_mime_free)> message(curl_mime_init(transfer.handle()),
                                                                      curl_mime_free);
  curl_mimepart* const part = curl_mime_addpart(message.get());
  const std::string text = fmt::format("{}\nSent by the node {}.\n", body_of(notices), node);
  curl_mime_data(part, text.data(), text.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "base64");
  transfer.set(CURLOPT_MIMEPOST, message.get());
  const CURLcode result = transfer.run();
  if (result == CURLE_OK) return;
  throw Failure(Fault::transient,
                fmt::format("{} took no email: {}", server.url,
                            detail.front() == '\0' ? curl_easy_strerror(result) : detail.c_str()),
                "check alerts.smtp in the node's file");
}

}  // namespace

void send_notices(const Contact& contact, std::span<const Notice> notices, const std::string& node,
                  const std::stop_token& stop) {
  if (contact.addresses.empty()) {
    post(contact, webhook_body(notices, node), stop);
  } else {
    mail(contact, notices, node, stop);
  }
}

std::string scheme_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const bool valid = curl_url_set(parsed.get(), CURLUPART_URL, std::string(trimmed(url)).c_str(), 0) == CURLUE_OK;
  return valid ? lower_case(trimmed(url.substr(0, url.find(':')))) : "";
}

}  // namespace millrace
