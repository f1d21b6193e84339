#include "node/alerts/alert_options.h"

#include <algorithm>

#include "model/failure.h"
#include "node/alerts/transport.h"

namespace millrace {
namespace {

using enum OptionType;

std::vector<Option> contact_options() {
  return {
      {.name = "name", .help = "What jobs call it.", .required = true},
      {"webhook", secret, "", "The URL to post JSON to."},
      {"webhook_file", path, "", "A file with that URL, read again for each message."},
      {"ca_file", path, "", "The authority to trust for the webhook, in place of the system's."},
      {"email", list, "", "Addresses to write to, through `alerts.smtp`."},
  };
}

/// A bare address cannot add to a header or to a command.
void require_address(const Settings& block, std::string_view option, const std::string& address) {
  const size_t at = address.find('@');
  const auto is_plain = [](char letter) {
    return letter > ' ' && letter < '\x7f' && std::string_view("<>,;:\"\\()").find(letter) == std::string_view::npos;
  };
  if (at == 0 || at == std::string::npos || at + 1 == address.size() || !std::ranges::all_of(address, is_plain)) {
    block.reject(option, address + " is not an email address", "write it like ops@example.com, one to an item");
  }
}

/// A file that cannot be read is better found now than at the first alert.
Password read_secret(const Settings& block, const std::string& option) {
  const std::string file = option + "_file";
  if (block.has(option) && block.has(file)) block.reject(file, option + " is set too", "remove one of them");
  Password value{block.text(option), block.path(file)};
  try {
    (void)value.reveal();
  } catch (const Failure& failure) {
    block.reject(file, failure.cause(), failure.remedy());
  }
  return value;
}

MailServer read_mail_server(const Settings& node) {
  for (const std::string option : {"alerts.smtp.url", "alerts.smtp.from"}) {
    if (!node.has(option)) node.reject(option, "email needs " + option, "set it");
  }
  const std::string mode = node.text("alerts.smtp.tls.mode");
  MailServer server{.url = node.text("alerts.smtp.url"),
                    .ca_file = node.path("alerts.smtp.tls.ca_file"),
                    .username = node.text("alerts.smtp.username"),
                    .password = read_secret(node, "alerts.smtp.password"),
                    .from = node.text("alerts.smtp.from")};
  if (mode != "verify_identity") server.tls = mode == "required" ? TlsMode::required : TlsMode::disabled;
  const std::string scheme = scheme_of(server.url);
  if ((scheme != "smtp" && scheme != "smtps") || server.url.find('@') != std::string::npos) {
    node.reject("alerts.smtp.url", "alerts.smtp.url is not a mail server's address alone",
                "write smtp://HOST:587 or smtps://HOST:465");
  }
  if (scheme == "smtps" && server.tls == TlsMode::disabled) {
    node.reject("alerts.smtp.tls.mode", "smtps:// always uses TLS", "write smtp://, or remove the mode");
  }
  if (server.username.empty() != server.password.reveal().empty()) {
    node.reject("alerts.smtp.username", "a login needs a username and a password", "set both, or neither");
  }
  require_address(node, "alerts.smtp.from", server.from);
  return server;
}

Contact read_contact(const Settings& block, const Settings& node) {
  Contact contact{block.text("name"), read_secret(block, "webhook"), block.path("ca_file"), block.list("email")};
  const bool is_webhook = block.has("webhook") || block.has("webhook_file");
  if (contact.name.empty()) block.reject("name", "a contact's name is empty", "give it one");
  if (is_webhook == !contact.addresses.empty()) {
    block.reject("name", "the contact " + contact.name + " needs either a webhook or email",
                 "set one of webhook, webhook_file and email");
  }
  if (is_webhook) {
    const std::string scheme = scheme_of(contact.url.reveal());
    if (scheme != "http" && scheme != "https") {
      block.reject("webhook", "the webhook of " + contact.name + " is not a URL", "start it with https://");
    }
    return contact;
  }
  if (block.has("ca_file")) block.reject("ca_file", "ca_file is for a webhook", "set alerts.smtp.tls.ca_file");
  for (const std::string& address : contact.addresses) require_address(block, "email", address);
  contact.server = read_mail_server(node);
  return contact;
}

}  // namespace

std::vector<Option> alert_options() {
  return {
      {.name = "alerts.contacts", .type = blocks, .help = "Who is told of alerts.", .members = contact_options()},
      {"alerts.failure", boolean, "true", "Alert when a job has failed, keeps retrying, or is on no node."},
      {"alerts.lag", duration, "5m", "Alert when a job is further behind than this. 0 for never."},
      {"alerts.headroom", duration, "6h", "Alert when the source keeps a job's position for less. 0 for never."},
      {"alerts.comparison", boolean, "true", "Alert when a job's last comparison found differences or failed."},
      {"alerts.failing_for", duration, "1m", "How long a job may retry, or be on no node, before that is a failure."},
      {"alerts.calm_for", duration, "1m", "How long all must be well before an alert is resolved."},
      {"alerts.gather_for", duration, "5s", "How long a notice waits for others to share its message."},
      {"alerts.spacing", duration, "1m", "The least time between two messages to one contact."},
      {"alerts.smtp.url", text, "", "`smtp://HOST:587` for STARTTLS, or `smtps://HOST:465`."},
      {"alerts.smtp.from", text, "", "The sender's address."},
      {"alerts.smtp.username", text, "", "For a server that needs a login."},
      {"alerts.smtp.password", secret, "", "Its password."},
      {"alerts.smtp.password_file", path, "", "A file with that password, read again for each message."},
      {.name = "alerts.smtp.tls.mode",
       .type = choice,
       .fallback = "verify_identity",
       .help = "`required` encrypts, but trusts any certificate.",
       .choices = {"disabled", "required", "verify_identity"}},
      {"alerts.smtp.tls.ca_file", path, "", "The authority to trust, in place of the system's."},
  };
}

AlertSettings read_alert_settings(const Settings& node) {
  const auto milliseconds = [&](std::string_view name) { return node.duration(name).count(); };
  const auto seconds = [&](std::string_view name) { return static_cast<double>(milliseconds(name)) / 1000; };
  AlertSettings settings{{node.boolean("alerts.failure"), seconds("alerts.lag"), seconds("alerts.headroom"),
                          node.boolean("alerts.comparison")},
                         {milliseconds("alerts.failing_for"), milliseconds("alerts.calm_for"),
                          milliseconds("alerts.gather_for"), milliseconds("alerts.spacing")}};
  for (const Settings& block : node.blocks("alerts.contacts")) {
    const Contact& contact = settings.contacts.emplace_back(read_contact(block, node));
    if (std::ranges::count(settings.rules.contacts, contact.name) > 0) {
      block.reject("name", "two contacts are called " + contact.name, "rename one");
    }
    settings.rules.contacts.push_back(contact.name);
  }
  return settings;
}

}  // namespace millrace
