#include "node/alerts/transport.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <random>
#include <utility>

#include "connectors/transfer.h"
#include "connectors/url.h"
#include "model/failure.h"
#include "model/text.h"
#include "node/alerts/wording.h"

namespace millrace {
namespace {

Transfer transfer_to(std::string_view url, TlsSettings tls, const std::stop_token& stop) {
  return Transfer({.url = std::string(url),
                   .tls = std::move(tls),
                   .patience = std::chrono::seconds(15),
                   .most_reply_bytes = 0,
                   .keep_waiting = [stop] { return !stop.stop_requested(); }});
}

void post(const Contact& contact, const std::string& body, const std::stop_token& stop) {
  const Transfer::Reply reply =
      transfer_to(trimmed(contact.url.reveal()), {TlsMode::verify_identity, contact.ca_file}, stop)
          .send(Transfer::Request{.method = "POST", .headers = {"Content-Type: application/json"}, .body = body});
  if (reply.trouble.empty() && reply.status / 100 == 2) return;
  throw Failure(Fault::transient,
                reply.trouble.empty() ? fmt::format("the webhook answered {}", reply.status)
                                      : "the webhook failed: " + reply.trouble,
                "check the contact in the node's file");
}

std::vector<std::string> mail_headers(const Contact& contact, std::span<const Notice> notices) {
  const int64_t now = milliseconds_now();
  const std::string& from = contact.server.from;
  return {fmt::format("Date: {:%a, %d %b %Y %T} +0000", fmt::gmtime(now / 1000)),
          "From: " + from,
          fmt::format("To: {}", fmt::join(contact.addresses, ",\r\n ")),
          "Subject: " + subject_of(notices),
          fmt::format("Message-ID: <{}.{}{}>", now, std::random_device()(), from.substr(from.find('@'))),
          "Auto-Submitted: auto-generated"};
}

void mail(const Contact& contact, std::span<const Notice> notices, const std::string& node,
          const std::stop_token& stop) {
  const MailServer& server = contact.server;
  const Transfer::Mail letter{.username = server.username,
                              .password = server.password.reveal(),
                              .from = server.from,
                              .recipients = contact.addresses,
                              .headers = mail_headers(contact, notices),
                              .text = fmt::format("{}\nSent by the node {}.\n", body_of(notices), node)};
  const Transfer::Reply reply = transfer_to(server.url, {server.tls, server.ca_file}, stop).send(letter);
  if (reply.trouble.empty()) return;
  throw Failure(Fault::transient, fmt::format("{} took no email: {}", server.url, reply.detail),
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
  return Url::parse(trimmed(url)).value_or(Url()).scheme;
}

}  // namespace millrace
