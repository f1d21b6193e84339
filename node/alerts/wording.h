#pragma once

#include <span>
#include <string>

#include "node/alerts/alert.h"

namespace millrace {

/// One line of ASCII.
std::string subject_of(std::span<const Notice> notices);
/// A line for each notice.
std::string body_of(std::span<const Notice> notices);
/// JSON whose `text` suits a chat, and whose `alerts` suit a program.
std::string webhook_body(std::span<const Notice> notices, const std::string& node);

}  // namespace millrace
