#include "node/alerts/wording.h"

#include <fmt/core.h>

#include <absl/strings/str_replace.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/log_format.h"

namespace millrace {
namespace {

std::string_view status_of(const Notice& notice) {
  return notice.firing ? "firing" : "resolved";
}

std::string line_of(const Notice& notice, size_t most_bytes) {
  return printable(fmt::format("{}: {} of {}: {}{}", status_of(notice), notice.kind, notice.job,
                               notice.firing ? "" : "it was: ", notice.detail),
                   most_bytes) +
         '\n';
}

/// A chat would make links and mentions of a table's name or a value.
std::string without_markup(const std::string& text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u200b"}});
}

}  // namespace

std::string subject_of(std::span<const Notice> notices) {
  if (notices.size() == 1) {
    std::string job = notices.front().job.substr(0, 200);
    std::ranges::replace_if(job, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return fmt::format("[Millrace] {}: {} of {}", status_of(notices.front()), notices.front().kind, job);
  }
  const auto firing = static_cast<size_t>(std::ranges::count_if(notices, &Notice::firing));
  return fmt::format("[Millrace] {} firing, {} resolved", firing, notices.size() - firing);
}

std::string body_of(std::span<const Notice> notices) {
  std::string text;
  for (const Notice& notice : notices) text += line_of(notice, SIZE_MAX);
  return text;
}

std::string webhook_body(std::span<const Notice> notices, const std::string& node) {
  // Chats cut or refuse long messages.
  constexpr size_t most_lines = 10;
  constexpr size_t longest_line = 350;
  std::string text = subject_of(notices) + '\n';
  for (const Notice& notice : notices.first(std::min(notices.size(), most_lines))) {
    text += line_of(notice, longest_line);
  }
  if (notices.size() > most_lines) text += fmt::format("and {} more\n", notices.size() - most_lines);
  Json alerts = Json::array();
  for (const Notice& notice : notices) {
    alerts.push_back({{"job", notice.job},
                      {"kind", notice.kind},
                      {"status", status_of(notice)},
                      {"since_at", notice.since_at},
                      {"detail", notice.detail}});
  }
  return json_text({{"text", without_markup(text)}, {"node", node}, {"alerts", std::move(alerts)}});
}

}  // namespace millrace
