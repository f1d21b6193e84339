#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "config/option.h"
#include "config/settings.h"
#include "model/credentials.h"
#include "node/alerts/alert.h"

namespace millrace {

struct MailServer {
  /// "smtp://HOST:PORT" or "smtps://HOST:PORT"
  std::string url;
  TlsMode tls = TlsMode::verify_identity;
  std::filesystem::path ca_file;
  std::string username;
  Password password;
  std::string from;
};

struct Contact {
  std::string name;
  /// A webhook's, which is a secret.
  Password url;
  std::filesystem::path ca_file;
  /// Empty for a webhook.
  std::vector<std::string> addresses;
  MailServer server;
};

/// All in milliseconds.
struct AlertTimes {
  /// How long a job may retry, or be on no node, before that is a failure.
  int64_t failing_for = 0;
  /// How long all must be well before an alert is resolved.
  int64_t calm_for = 0;
  /// How long a notice waits for others to share its message.
  int64_t gather_for = 0;
  /// Between two messages to one contact.
  int64_t spacing = 0;
};

struct AlertSettings {
  AlertRules rules;
  AlertTimes times;
  std::vector<Contact> contacts;
};

/// Those of a node's file.
std::vector<Option> alert_options();

/// Throws a usage Failure.
AlertSettings read_alert_settings(const Settings& node);

}  // namespace millrace
