#include "config/import/topic_routes.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

namespace millrace {
namespace {

constexpr const char* database_placeholder = "${database_name}";
constexpr const char* table_placeholder = "${table_name}";

}  // namespace

std::optional<std::string> routed_topic(const std::string& topic, const std::string& database,
                                        const std::string& expression, std::string_view replacement) {
  const RE2 whole("^(?:" + expression + ")$", RE2::Quiet);
  if (!whole.ok() || replacement.find_first_of("\\{") != std::string_view::npos) return std::nullopt;
  const std::string rewrite = absl::StrReplaceAll(std::string(replacement), {{"$", "\\"}});
  // Routes made-up names of two unlike forms, and looks for them in the outcome.
  const auto probe = [&](const std::string& some_database, const std::string& table) -> std::optional<std::string> {
    std::string name = absl::StrReplaceAll(
        topic, {{database_placeholder, database.empty() ? some_database : database}, {table_placeholder, table}});
    if (!RE2::Replace(&name, whole, rewrite)) return std::nullopt;
    return absl::StrReplaceAll(name, {{table, table_placeholder}, {some_database, database_placeholder}});
  };
  const std::optional<std::string> outcome = probe("qxd", "qxt");
  return outcome == probe("Z9_some_database_07", "Z9_some_table_07") ? outcome : std::nullopt;
}

}  // namespace millrace
