#pragma once

#include <cstdint>
#include <string_view>

#include "config/document/job_document.h"

// Where a job's secrets can be.

namespace millrace {

enum class Secrecy : uint8_t {
  none,
  whole,    ///< Any literal text is the secret.
  address,  ///< A URL or DSN, which may have a login in it.
  jaas,     ///< A JAAS line, which has a password in it.
  header,   ///< The value of one HTTP header.
  headers,  ///< `name:value,name:value`
};

Secrecy secrecy_of(const Option& option, std::string_view key = {});

/// Whether the value has a secret written in it, as opposed to a variable for one.
bool holds_secret(const DocumentOption& set);

/// Moves a password that is written in MySQL's `url` or `dsn` to `password`, so that the address can be shown. Rejects
/// a login in a host's name, and a kept secret anywhere but as the whole of an option that can hold one.
void tidy_secrets(DocumentBlock& block, const JobOrigin& origin);

}  // namespace millrace
