#pragma once

#include <string_view>
#include <vector>

#include "config/option.h"
#include "config/settings.h"
#include "model/credentials.h"

namespace millrace {

/// `tls.mode`, `tls.ca_file`, `tls.cert_file` and `tls.key_file`.
std::vector<Option> tls_options(std::string_view default_mode);
/// Rejects settings that contradict each other. A `ca_file` without a mode means `verify_identity`. `group`
/// stands before each name.
TlsSettings read_tls(const Settings& settings, std::string_view group = {});

/// `password` and `password_file`.
std::vector<Option> password_options();
Password read_password(const Settings& settings, std::string_view group = {});

}  // namespace millrace
