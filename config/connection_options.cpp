#include "config/connection_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace millrace {
namespace {

/// In the order of TlsMode.
constexpr std::array<std::string_view, 5> tls_modes = {"disabled", "preferred", "required", "verify_ca",
                                                       "verify_identity"};

TlsMode read_tls_mode(const Settings& settings, const std::string& tls) {
  if (!settings.has(tls + "mode") && settings.has(tls + "ca_file")) return TlsMode::verify_identity;
  const std::string mode = settings.text(tls + "mode");
  if (!settings.has(tls + "mode") && settings.has(tls + "cert_file") && (mode == "disabled" || mode == "preferred")) {
    return TlsMode::required;
  }
  if (mode.empty()) return TlsMode::preferred;
  return static_cast<TlsMode>(std::ranges::find(tls_modes, mode) - tls_modes.begin());
}

}  // namespace

std::vector<Option> tls_options(std::string_view default_mode) {
  return {
      {.name = "tls.mode",
       .type = OptionType::choice,
       .fallback = default_mode,
       .help = "`preferred` encrypts if the server can, and `required` always. `verify_ca` also checks the server's "
               "certificate, and `verify_identity` its host name too. Left unset, `tls.ca_file` makes it "
               "`verify_identity`, and `tls.cert_file` at least `required`.",
       .choices = {tls_modes.begin(), tls_modes.end()}},
      {.name = "tls.ca_file",
       .type = OptionType::path,
       .help = "The PEM certificates of the authorities that may sign the server's."},
      {.name = "tls.cert_file", .type = OptionType::path, .help = "A PEM certificate to present to the server."},
      {.name = "tls.key_file", .type = OptionType::path, .help = "The PEM private key of `tls.cert_file`."},
  };
}

TlsSettings read_tls(const Settings& settings, std::string_view group) {
  const std::string name = fmt::format("{}tls.", group);
  TlsSettings tls{.mode = read_tls_mode(settings, name),
                  .ca_file = settings.path(name + "ca_file"),
                  .cert_file = settings.path(name + "cert_file"),
                  .key_file = settings.path(name + "key_file")};
  if (!tls.ca_file.empty() && tls.mode < TlsMode::verify_ca) {
    settings.reject(name + "ca_file",
                    fmt::format("'{0}ca_file' is set, but '{0}mode = {1}' checks no certificate", name,
                                settings.text(name + "mode")),
                    fmt::format("set {0}mode to verify_identity or verify_ca, or remove {0}ca_file", name));
  }
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    settings.reject(name + (tls.cert_file.empty() ? "key_file" : "cert_file"),
                    fmt::format("'{0}cert_file' and '{0}key_file' go together", name), "set both or neither");
  }
  if (!tls.cert_file.empty() && tls.mode == TlsMode::disabled) {
    settings.reject(name + "cert_file", fmt::format("'{0}cert_file' is set, but '{0}mode' is disabled", name),
                    fmt::format("choose another {0}mode, or remove {0}cert_file and {0}key_file", name));
  }
  return tls;
}

std::vector<Option> password_options() {
  return {
      {.name = "password",
       .type = OptionType::secret,
       .help = "The user's password. Write `${NAME}` to take it from the environment."},
      {.name = "password_file",
       .type = OptionType::path,
       .help = "A file that holds the password, in place of `password`. It is read again for every connection."},
  };
}

Password read_password(const Settings& settings, std::string_view group) {
  const std::string name = fmt::format("{}password", group);
  Password password{.literal = settings.text(name), .file = settings.path(name + "_file")};
  if (!password.literal.empty() && !password.file.empty()) {
    settings.reject(name + "_file", fmt::format("both '{0}' and '{0}_file' are set", name), "keep one of them");
  }
  return password;
}

}  // namespace millrace
