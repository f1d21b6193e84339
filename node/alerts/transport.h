#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "node/alerts/alert_options.h"

namespace millrace {

/// Sends one message, and waits only seconds. Throws a transient Failure, which names no part of a webhook's URL.
void send_notices(const Contact& contact, std::span<const Notice> notices, const std::string& node,
                  const std::stop_token& stop = {});

/// In lower case; empty if `url` is none.
std::string scheme_of(const std::string& url);

}  // namespace millrace
